import { spawnSync } from "node:child_process";
import { existsSync, openSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { beforeAll, expect, test } from "vitest";
import { save, train } from "../../src/index.js";
import { ENTRY, labelsieve, scratch } from "../support/cli.js";
import { blobs, csvOf, flipped, rowsOfCsv } from "../support/streams.js";

const path = scratch();
const rows = flipped(blobs({ rows: 30_000, seed: 3 }), 0.1);
const filter = (args, options = {}) => labelsieve(["filter", "--pool", path("model.pool"), ...args], options);
let judged = "";

beforeAll(async () => {
  await save(await train(blobs({ rows: 400 }), { label: "label", threads: 1 }), path("model.pool"));
  writeFileSync(path("in.csv"), `${csvOf(rows)}1,2,3,4,,false\n,,,,a,false\n1,2,3,4,typo,false\n`);
  judged = filter([path("in.csv")]).stdout;
});

test("keeps every row and cell, adds the verdict columns, and its summary has the output's counts", () => {
  const { status, stdout, stderr } = filter([path("in.csv"), "--out", path("out.csv"), "--json"]);
  expect(status).toBe(0);
  const output = readFileSync(path("out.csv"), "utf8");
  expect(output === judged).toBe(true);
  const given = output.replace(/(,[^,\n]*){5}$/gm, "");
  expect(given === readFileSync(path("in.csv"), "utf8")).toBe(true);
  expect(output).toMatch(/^.*,sieve_outcome,sieve_score,sieve_suggested,sieve_votes,sieve_reason\n/);
  const written = rowsOfCsv(output);
  const count = (outcome) => written.filter((row) => row.sieve_outcome === outcome).length;
  expect(JSON.parse(stdout)).toMatchObject({
    rows: 30_003,
    passed: count("passed"),
    flagged: count("flagged"),
    unjudged: 1,
    rejected: 1,
  });
  expect(written.slice(-3).map((row) => row.sieve_reason)).toEqual(["missing-label", "no-features", "unknown-label"]);
  expect(stderr).toContain("Rejected 1 row: row 30,001");
});

test("reads standard input, and keeps the summary out of the rows", () => {
  const { stdout, stderr } = filter([], { input: readFileSync(path("in.csv")) });
  expect(stdout === judged).toBe(true);
  expect(stderr).toContain("Read 30,003 rows under the rule auto");
});

test("--keep passed leaves out the flagged and rejected rows only", () => {
  const kept = judged.split("\n").filter((line) => !/,(flagged|rejected),/.test(line));
  expect(filter([path("in.csv"), "--keep", "passed"]).stdout === kept.join("\n")).toBe(true);
});

test("a vote rule's flags follow from the votes written", () => {
  const written = rowsOfCsv(filter([path("in.csv"), "--rule", "votes:3"]).stdout).slice(0, -3);
  expect(written.every((row) => row.sieve_votes >= 3 === (row.sieve_outcome === "flagged"))).toBe(true);
});

test("a shadow test is reported and changes no row", () => {
  const { stdout, stderr } = filter([path("in.csv"), "--arm", "consensus", "--noise", "ncar:0.2"]);
  expect(stdout === judged).toBe(true);
  expect(stderr).toMatch(/Under ncar:0.2[\s\S]*consensus/);
});

test("a reader that stops early is no failure", () => {
  const command = 'set -o pipefail; "$0" "$1" filter "$2" --pool "$3" | head -n 2';
  const { status, stdout, stderr } = spawnSync(
    "bash",
    ["-c", command, process.execPath, ENTRY, path("in.csv"), path("model.pool")],
    { encoding: "utf8" },
  );
  expect([status, stdout.split("\n").length]).toEqual([0, 3]);
  expect(stderr).not.toContain("EPIPE");
});

test("a rescaled feature is named as the cause of drift", () => {
  const input = csvOf(rows.slice(0, 2000).map((row) => ({ ...row, x0: row.x0 * 1000 })));
  expect(filter([], { input }).stderr).toContain('Features drifted from the training data ("x0")');
});

test.runIf(existsSync("/dev/full"))("a full disk is a failure, said once", () => {
  for (const args of [["filter", path("in.csv"), "--pool", path("model.pool")], ["--help"]]) {
    const { status, stderr } = labelsieve(args, { stdio: ["ignore", openSync("/dev/full", "w"), "pipe"] });
    expect([status, stderr.match(/ENOSPC/g).length]).toEqual([1, 1]);
  }
});

test("a table with a header alone gives a header", () => {
  const { status, stdout } = filter([], { input: "x0,x1,x2,x3,label\n" });
  expect([status, stdout]).toEqual([
    0,
    "x0,x1,x2,x3,label,sieve_outcome,sieve_score,sieve_suggested,sieve_votes,sieve_reason\n",
  ]);
});

test.each([
  ["a missing feature column", "x0,x_1,x2,x3,label\n1,2,3,4,a\n", [], 'column "x1". Did you mean "x_1"?'],
  ["a missing label column", "x0,x1,x2,x3\n1,2,3,4\n", [], '"label"'],
  ["a mistyped rule", "", ["--rule", "concensus"], 'Did you mean "consensus"?'],
  ["a rule that does not suit the pool", "", ["--rule", "votes:c=2"], 'no class "c"'],
])("%s is named, with exit code 2, no stack trace and no file", (_, input, args, cause) => {
  const { status, stderr } = filter(["--out", path("refused.csv"), ...args], { input });
  expect([status, stderr.includes("    at ")]).toEqual([2, false]);
  expect(stderr).toContain(cause);
  expect(readdirSync(path()).filter((name) => name.includes("refused"))).toEqual([]);
});

test.each(["in.csv", "model.pool"])("does not overwrite %s", (name) => {
  const before = readFileSync(path(name));
  expect(filter([path("in.csv"), "--out", path(name)]).status).toBe(2);
  expect(readFileSync(path(name)).equals(before)).toBe(true);
});

test.each([
  ["cut short", (bytes) => bytes.subarray(0, bytes.length >> 1)],
  ["from a newer version", (bytes) => bytes.with("labelsieve pool\n".length, 3)],
  ["damaged", (bytes) => bytes.with(2000, bytes[2000] ^ 1)],
])("a pool that is %s is refused as that", (cause, spoil) => {
  writeFileSync(path("bad.pool"), spoil(readFileSync(path("model.pool"))));
  const { status, stderr } = labelsieve([
    "filter",
    path("in.csv"),
    "--pool",
    path("bad.pool"),
    "--out",
    path("no.csv"),
  ]);
  expect([status, existsSync(path("no.csv"))]).toEqual([2, false]);
  expect(stderr).toContain(cause);
});
