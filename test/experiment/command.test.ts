import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { beforeAll, expect, test, vi } from "vitest";
import { blobs, saveCsv } from "../support/blobs.js";
import { ENTRY, labelsieve, scratch } from "../support/cli.js";

const path = scratch();
const easyRows = blobs(
  [
    ["common", 200],
    ["scarce", 120],
  ],
  { gap: 8 },
);
for (const row of [0, 1, 2]) easyRows[row].label = "scarce";
for (const row of [10, 11]) easyRows[row].x = "";
const easy = saveCsv(path("easy.csv"), easyRows);
const hard = saveCsv(
  path("hard.csv"),
  blobs(
    [
      ["common", 200],
      ["scarce", 120],
    ],
    { gap: 1.2 },
  ),
);

const SMALL = ["--label", "label", "--members", "knn,c45,naive-bayes", "--injections", 2];
const call = (out, ...args) => ["experiment", easy, hard, ...SMALL, "--out", path(out), ...args];
const outputOf = (out, name = "results.csv") => readFileSync(path(out, name), "utf8");

let summary: ReturnType<typeof JSON.parse>;
beforeAll(() => {
  summary = JSON.parse(labelsieve(call("whole", "--repeats", 6, "--workers", 2, "--json")).stdout);
});

test("results.csv has a row of means for each table, imbalance, level, ratio and rule", () => {
  const [head, ...lines] = outputOf("whole").trimEnd().split("\n");
  expect(head).toBe("dataset,imbalance,level,ratio,rule,precision,recall,f1");
  expect(new Set(lines.map((line) => line.split(",", 5).join())).size).toBe(2 * 3 * 4 * 3 * 4);
  expect(lines).toContain("easy,20:80,0.15,9:1,votes:2,1.000000,1.000000,1.000000");
  expect(lines).toContainEqual(expect.stringMatching(/^hard,50:50,0\.10,1:9,auto(,0\.\d{6}){3}$/));
});

test("rows with gaps go, and so do the rows that every member gets wrong", () => {
  expect(summary.tables[0]).toMatchObject({ rows: 320, incomplete: 2, cleaned: 3, minority: 120, majority: 195 });
});

test("the paper's finding shows: under imbalance, minority noise is harder to find and wants a lower threshold", () => {
  // The small tables' 15 minority test rows are too few to show it.
  const large = saveCsv(
    path("large.csv"),
    blobs(
      [
        ["common", 4000],
        ["scarce", 1000],
      ],
      { gap: 1.2 },
    ),
  );
  const factors = ["--imbalances", "20:80", "--levels", 0.15, "--ratios", "9:1,1:9", "--cleaning-folds", 0];
  const { stdout } = labelsieve([
    "experiment",
    large,
    ...SMALL,
    ...factors,
    "--repeats",
    2,
    "--out",
    path("large"),
    "--json",
  ]);
  const {
    conditions: [inMinority, inMajority],
    majority,
  } = JSON.parse(stdout);
  expect(inMinority.grades[majority].f1).toBeLessThan(inMajority.grades[majority].f1);
  expect(inMinority.bestThreshold).toBeLessThan(inMajority.bestThreshold);
});

test("one worker, killed and then resumed with more repeats, gives what two workers gave in one go", async () => {
  const child = spawn(process.execPath, [ENTRY, ...call("resumed", "--repeats", 1000, "--workers", 1).map(String)]);
  const exited = once(child, "exit");
  const hasSplits = () => expect(outputOf("resumed", "progress.jsonl")).toMatch(/"grades".*\n/);
  await vi.waitFor(hasSplits, { timeout: 100_000, interval: 5 }).finally(() => child.kill("SIGKILL"));
  await exited;
  expect(existsSync(path("resumed", "results.csv"))).toBe(false);
  expect(labelsieve(call("resumed", "--repeats", 4, "--workers", 1)).stderr).toMatch(/Took \d+ finished split/);
  expect(labelsieve(call("resumed", "--repeats", 6, "--workers", 1)).stderr).toMatch(/Took (2[4-9]|3\d) finished/);
  for (const name of ["results.csv", "summary.json", "report.html"]) {
    expect(outputOf("resumed", name)).toBe(outputOf("whole", name));
  }
});

test("another seed takes nothing from the earlier run, and gives other results", () => {
  const run = (seed) => labelsieve(call("seeds", "--repeats", 1, "--imbalances", "30:70", "--seed", seed, "--json"));
  const [first, second] = [run(1), run(2)];
  expect(second.stderr).toBe("");
  expect(JSON.parse(second.stdout).overall).not.toEqual(JSON.parse(first.stdout).overall);
});

test("four classes, the default pool, another noise model and another rule; impossible noise is left out aloud", () => {
  const four = saveCsv(path("four.csv"), blobs([..."abcd"].map((label, at) => [label, 60 + 40 * at])));
  const factors = ["--imbalances", "as-given", "--levels", "10%,0.6", "--ratios", "9:1", "--noise", "ncar"];
  const pool = ["--members", "default", "--rule", "budget:10%", "--repeats", 1, "--cleaning-folds", 0];
  const { stderr } = labelsieve(["experiment", four, "--label", "label", ...factors, ...pool, "--out", path("four")]);
  expect(stderr).toMatch(/four at as-given: noise 9:1 at 0.6 is left out: it needs \d+ wrong labels in the minority/);
  expect(outputOf("four")).toMatch(/^four,as-given,0\.10,9:1,budget:10%,(0\.9|1\.0)/m);
  expect(outputOf("four")).toMatch(/^four,as-given,0\.60,ncar,votes:3,(0\.9|1\.0)/m);
});

test.each([
  [[easy], 'Two tables are named "easy"'],
  [["--imbalances", "1:99"], "has 2 minority rows at the imbalance 1:99"],
  [["--rule", "votes:9"], "fewer than 9"],
  [["--out", easy], "Cannot write to the folder"],
])("%j is refused with its cause", (args, message) => {
  const { status, stderr } = labelsieve(call("refused", "--repeats", 1, ...args));
  expect([status, stderr]).toEqual([2, expect.stringContaining(message)]);
});
