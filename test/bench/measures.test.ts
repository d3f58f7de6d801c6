import { readFileSync, writeFileSync } from "node:fs";
import { pathToFileURL } from "node:url";
import { expect, test } from "vitest";
import { averagePrecision, gradeFlags, recallAtPrecision } from "../../bench/common/grades.js";
import { compare, race } from "../../bench/common/race.js";
import { writeReport } from "../../bench/common/report.js";
import { scratch } from "../support/cli.js";

const path = scratch();

test("a ranking is graded at each distinct score, so the order of ties does not count", () => {
  const scores = [0.9, 0.5, 0.5, 0.2, 0.1];
  for (const wrong of [
    [1, 1, 0, 0, 1],
    [1, 0, 1, 0, 1],
  ]) {
    expect(averagePrecision(scores, wrong)).toBeCloseTo((1 + 2 / 3 + 3 / 5) / 3);
    expect(recallAtPrecision(scores, wrong, 0.9)).toBeCloseTo(1 / 3);
    expect(recallAtPrecision(scores, wrong, 0.6)).toBe(1);
  }
  expect(gradeFlags([1, 1, 0, 0], [1, 0, 1, 1])).toEqual({ precision: 0.5, recall: 1 / 3, f1: 0.4 });
});

test("contenders take turns", async () => {
  let turn = 0;
  expect(await race({ a: () => turn++, b: async () => turn++ }, { rounds: 2 })).toEqual({ a: [0, 2], b: [1, 3] });
});

test("a goal needs the geometric mean, and no table below 1x", () => {
  const holds = (...peers) =>
    compare(
      { name: "job", unit: "seconds", least: 2, aim: 4 },
      peers.map((peer) => ({ table: "table", ours: [1], peer: [peer] })),
    ).goals.map((goal) => goal.holds);
  expect(holds(1, 9)).toEqual([true, false]);
  expect(holds(1, 3.5)).toEqual([false, false]);
  expect(holds(0.9, 100)).toEqual([false, false]);
});

test("a job rewrites its own part of a page, and no other", () => {
  const page = pathToFileURL(path("page.md"));
  const other = "<!-- generated: b -->\nkept\n<!-- end -->\n";
  writeFileSync(page, `<!-- generated: a -->\nold\n<!-- end -->\n${other}`);
  writeReport(page, "a", { tables: [{ title: "Title", head: ["x"], rows: [["1"]] }], goals: [] }, "Machine");
  expect(readFileSync(page, "utf8")).toBe(
    `<!-- generated: a -->\n\nTitle:\n\n| x |\n|---|\n| 1 |\n\n<sub>Machine</sub>\n\n<!-- end -->\n${other}`,
  );
});
