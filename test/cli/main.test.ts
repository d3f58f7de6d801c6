import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { labelsieve, scratch } from "../support/cli.js";
import { blobs, csvOf } from "../support/streams.js";

const path = scratch();
const table = scratch()("small.csv");
const commands = [...labelsieve(["--help"]).stdout.matchAll(/^ {2}(?!help)([a-z]+) /gm)].map(([, name]) => name);

test("--help lists the commands", () => {
  expect(commands).toEqual(expect.arrayContaining(["demo", "train", "run", "filter", "audit"]));
});

test.each(commands)("%s --help has an example", (name) => {
  const { status, stdout } = labelsieve([name, "--help"]);
  expect(status).toBe(0);
  expect(stdout).toMatch(new RegExp(`Examples?:[\\s\\S]*labelsieve ${name}`));
});

test("a mistyped command exits 2 and offers the nearest", () => {
  const { status, stderr } = labelsieve(["filtr"]);
  expect([status, stderr.includes("Did you mean filter?")]).toEqual([2, true]);
});

describe("demo", () => {
  writeFileSync(path("history.csv"), "mine");
  const { status, stdout, stderr } = labelsieve(["demo", "--save", path()]);

  test("--save writes its files, but never over one that exists", () => {
    expect(readdirSync(path()).sort()).toEqual(["history.csv", "incoming.csv", "model.pool"]);
    expect(readFileSync(path("history.csv"), "utf8")).toBe("mine");
    expect(stderr).toContain("history.csv exists");
  });

  test("catches most flipped labels, and shows records, votes and rules", () => {
    expect(status).toBe(0);
    expect(Number(/Precision ([\d.]+)%/.exec(stdout)[1])).toBeGreaterThan(90);
    expect(Number(/Recall ([\d.]+)%/.exec(stdout)[1])).toBeGreaterThan(90);
    expect(stdout).toMatch(/white +\d+ of \d+ say red/);
    expect(stdout).toMatch(/auto .* in force\n[\s\S]*majority [\s\S]* worse\n/);
  });
});

describe("start-up loads only the packages that it uses", () => {
  /** Node's own log of the modules that it imports or requires. */
  const packagesOf = (...args) => {
    const { stderr } = labelsieve(args, { env: { ...process.env, NODE_DEBUG: "esm,module" } });
    return [...new Set([...stderr.matchAll(/node_modules\/((?:@[\w-]+\/)?[\w-]+)\//g)].map(([, name]) => name))];
  };

  test.each(commands)("%s --help", (name) => {
    expect(packagesOf(name, "--help").sort()).toEqual(["commander", "fastest-levenshtein"]);
  });

  test("a small audit", () => {
    writeFileSync(table, csvOf(blobs({ rows: 60 })));
    const loaded = packagesOf("audit", table, "--label", "label");
    expect(loaded).toContain("papaparse");
    expect(loaded.join()).not.toMatch(/rxjs|zod|kafkajs|ml-|cephes|plot|hyparquet|tinypool|cli-progress/);
  });
});
