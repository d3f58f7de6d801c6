import { describe, expect, test } from "vitest";
import { labelsieve } from "../support/cli.js";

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
  const { status, stdout } = labelsieve(["demo"]);

  test("catches most flipped labels, and shows records, votes and rules", () => {
    expect(status).toBe(0);
    expect(Number(/Precision ([\d.]+)%/.exec(stdout)[1])).toBeGreaterThan(90);
    expect(Number(/Recall ([\d.]+)%/.exec(stdout)[1])).toBeGreaterThan(90);
    expect(stdout).toMatch(/white +\d+ of \d+ say red/);
    expect(stdout).toMatch(/auto .* in force\n[\s\S]*majority [\s\S]* worse\n/);
  });
});
