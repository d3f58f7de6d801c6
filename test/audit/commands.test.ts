import { existsSync, readdirSync, readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { blobs, saveCsv } from "../support/blobs.js";
import { labelsieve, scratch } from "../support/cli.js";

const path = scratch();
const rows = blobs([
  ["a", 120],
  ["b", 120],
  ["rare\u001b[2J", 2],
]).map((cells, row) => ({
  serial: row + 1,
  ...cells,
  label: row === 3 ? "" : row % 20 === 5 ? "b" : cells.label,
}));
const file = saveCsv(path("rows.csv"), rows);
const audit = (...args) => labelsieve(["audit", file, "--label", "label", ...args]);
const linesOf = (text) => text.trimEnd().split("\n");

describe("audit", () => {
  test("keeps every row as given, and its summary has the output's counts", () => {
    const summary = JSON.parse(audit("--out", path("out.csv"), "--json").stdout);
    const [given, written] = [file, path("out.csv")].map((name) => linesOf(readFileSync(name, "utf8")));
    expect(written.map((line) => line.split(",").slice(0, 5).join()).slice(1)).toEqual(given.slice(1));
    for (const outcome of ["passed", "flagged", "unjudged", "rejected"]) {
      expect(summary[outcome]).toBeGreaterThan(0);
      expect(written.filter((line) => line.split(",")[5] === outcome)).toHaveLength(summary[outcome]);
    }
  });

  test("in a pipe the kept rows go to standard output, and the summary to standard error", () => {
    const input = readFileSync(file);
    const { stdout, stderr } = labelsieve(["audit", "-", "--label", "label", "--keep", "passed"], { input });
    expect(stderr).toContain("233 passed, 6 flagged, 2 unjudged, 1 rejected");
    expect(stderr).toMatch(/Left out "serial"/);
    expect(stderr).not.toContain("\u001b");
    expect(linesOf(stdout)).toHaveLength(1 + 233 + 2);
  });

  test.each([
    [["--rule", "majorty"], 'Did you mean "majority"'],
    [["--rule", "votes:99"], "fewer than 99"],
    [["--members", "papr"], 'Did you mean "paper"'],
    [["--report", file], "would overwrite the input"],
    [["--report", path("no/folder.html")], "there is no folder"],
    [["--report", path("refused.csv")], "its own file"],
  ])("%j is refused, and leaves no file", (args, message) => {
    const { status, stderr } = audit("--out", path("refused.csv"), ...args);
    expect([status, stderr]).toEqual([2, expect.stringContaining(message)]);
    expect(readdirSync(path()).filter((name) => name.includes("refused"))).toEqual([]);
  });
});

describe("train and inspect", () => {
  const train = (...args) => labelsieve(["train", file, "--label", "label", ...args]);

  test("train gives each member's held-out accuracy, and each notice once", () => {
    const { stdout, stderr } = train("--out", path("three.pool"), "--members", "knn,c45,naive-bayes", "--json");
    const { members } = JSON.parse(stdout);
    expect(members.map(({ name }) => name)).toEqual(["knn", "c45", "naive-bayes"]);
    for (const { accuracy } of members) expect(accuracy > 0.85 && accuracy < 0.99).toBe(true);
    expect(linesOf(stderr)).toEqual(
      [/"serial"/, /row 4/, /rare.*\(2 rows\)/].map((text) => expect.stringMatching(text)),
    );
  });

  test("what inspect says of a vote threshold is what audit flags with it", () => {
    expect(train("--out", path("model.pool")).stdout).toMatch(
      /An estimated [1-5]\.\d% of the training labels are wrong/,
    );
    const { votes, features, confusions } = JSON.parse(labelsieve(["inspect", path("model.pool"), "--json"]).stdout);
    expect(features.map(({ name }) => name)).toEqual(["x", "y", "z"]);
    expect(confusions[0]).toMatchObject({ given: "b", actual: "a" });
    expect(votes[1].flagged).toBe(JSON.parse(audit("--rule", "votes:2", "--json").stdout).flagged);
    const { stdout } = labelsieve(["inspect", path("model.pool")]);
    expect(stdout).toMatch(new RegExp(`votes:2 +${votes[1].flagged} `));
    expect(stdout).not.toContain("\u001b");
  });

  test("train never replaces its input, and names a mistyped label", () => {
    expect(train("--out", file).stderr).toContain("would overwrite the input");
    const { status, stderr } = labelsieve(["train", file, "--label", "lable", "--out", path("none.pool")]);
    expect([status, existsSync(path("none.pool"))]).toEqual([2, false]);
    expect(stderr).toContain('Did you mean "label"');
  });
});
