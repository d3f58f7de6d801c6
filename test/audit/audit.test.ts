import { describe, expect, test } from "vitest";
import { auditTable } from "../../src/audit/audit.js";
import { Outcome } from "../../src/core/outcomes.js";
import { tableOfRows } from "../../src/data/table.js";
import { blobs } from "../support/blobs.js";

const audit = (rows, options = {}) => auditTable(tableOfRows(rows), { label: "label", threads: 1, ...options });
const twoClasses = (rows, options?) =>
  blobs(
    [..."ab"].map((label) => [label, rows]),
    options,
  );

test("finds planted wrong labels, and counts them by class, confusion and annotator", async () => {
  const isPlanted = (row) => row < 200 && row % 8 === 0;
  const rows = twoClasses(200).map((cells, row) => ({
    ...cells,
    key: `k${row + 1}`,
    who: row % 2 ? "careful" : "hasty",
    label: isPlanted(row) ? "b" : cells.label,
  }));
  const { summary } = await audit(rows, { id: "key", annotator: "who" });
  expect(summary).toMatchObject({ rows: 400, flagged: 25, passed: 375, hasSkill: true, notices: [] });
  expect(Math.abs(summary.estimatedWrong - 25)).toBeLessThan(5);
  expect(summary.classes).toMatchObject([
    { label: "b", rows: 225, flagged: 25 },
    { label: "a", rows: 175, flagged: 0 },
  ]);
  expect(summary.confusions).toEqual([{ given: "b", suggested: "a", rows: 25 }]);
  expect(summary.annotators).toMatchObject([
    { name: "hasty", rows: 200, flagged: 25 },
    { name: "careful", rows: 200, flagged: 0 },
  ]);
  const scores = summary.suspects.map(({ score }) => score);
  expect(scores).toHaveLength(20);
  expect(scores).toEqual(scores.toSorted((a, b) => b - a));
  for (const { row, id } of summary.suspects) expect([isPlanted(row - 1), id]).toEqual([true, `k${row}`]);
});

test("conflicting duplicates are rows with equal features, not rows of one group", async () => {
  const rows = twoClasses(60).map((cells, row) => ({ ...cells, site: `s${row % 30}` }));
  rows.push({ ...rows[0], label: "b" }, rows[0], rows[1], { ...rows[70], label: "a" }, { ...rows[2], label: null });
  const { summary } = await audit(rows, { group: "site" });
  expect(summary.conflicts).toMatchObject({ sets: 2, rows: 5 });
  expect(summary.conflicts.largest[0]).toEqual({
    rows: 3,
    firstRows: [1, 121, 122],
    labels: [
      { label: "a", rows: 2 },
      { label: "b", rows: 1 },
    ],
  });
});

describe("hard cases", () => {
  test("a class of two rows gets one notice with its count, and is unjudged", async () => {
    const { summary } = await audit(
      blobs([
        ["a", 100],
        ["b", 100],
        ["c", 2],
      ]),
    );
    expect(summary.notices).toEqual([expect.stringContaining('"c" (2 rows)')]);
    expect(summary).toMatchObject({ unjudged: 2, reasons: { "rare-class": 2 } });
  });

  const fraud = blobs(
    [
      ["ok", 4950],
      ["fraud", 50],
    ],
    { gap: 1 },
  );

  test("auto leaves a small, overlapping class alone", async () => {
    const { summary } = await audit(fraud);
    expect(summary.classes.find(({ label }) => label === "fraud").flagged).toBeLessThanOrEqual(5);
  });

  test("a rule that flags most of a class says so", async () => {
    const { summary } = await audit(fraud, { rule: "majority", members: "naive-bayes,c45,knn" });
    expect(summary.notices).toEqual([expect.stringMatching(/flags most of the class "fraud"/)]);
  });

  test("features that are pure noise: no skill, and no flags", async () => {
    const { summary } = await audit(twoClasses(200, { gap: 0 }));
    expect(summary).toMatchObject({ hasSkill: false, flagged: 0, notices: [expect.stringContaining("no skill")] });
  });

  test("a wrong row copied five times cannot vouch for itself", async () => {
    const rows = twoClasses(150);
    const wrong = { ...rows.pop(), label: "a" };
    const { verdicts } = await audit([...rows, ...Array(5).fill(wrong)]);
    expect([...verdicts.outcomes.subarray(-5)]).toEqual(Array(5).fill(Outcome.flagged));
  });

  test("a missing label is rejected by position, and a row with no features is unjudged", async () => {
    const rows = twoClasses(50);
    rows[6].label = null;
    rows[9] = { x: null, y: null, z: null, label: "a" };
    const { summary, verdicts } = await audit(rows);
    expect(summary).toMatchObject({ rejected: 1, unjudged: 1, firstRejected: [{ row: 7, reason: "missing-label" }] });
    expect(summary.classes.map(({ label }) => label).sort()).toEqual(["a", "b"]);
    expect(summary.notices.filter((text) => text.includes("row 7"))).toHaveLength(1);
    expect(verdicts.scores.includes(Number.NaN)).toBe(false);
  });
});
