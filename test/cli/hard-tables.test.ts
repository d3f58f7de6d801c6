import { readFileSync, writeFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { createRandom, shuffle } from "../../src/core/random.js";
import { audit, filter, InputError, train } from "../../src/index.js";
import { scratch } from "../support/cli.js";
import { blobs, csvOf, f1Of, flipped, rowsOfCsv } from "../support/streams.js";

// Tables that break label cleaners, each from a CSV file through train and filter, and through audit.

const path = scratch();
const SETTINGS = { label: "label", threads: 1 };
let files = 0;

function saved(rows) {
  const file = path(`${files++}.csv`);
  writeFileSync(file, csvOf(rows));
  return file;
}

async function trained(rows, settings = {}) {
  const notices = [];
  const pool = await train(saved(rows), { ...SETTINGS, ...settings, onNotice: (text) => notices.push(text) });
  return { pool, notices };
}

async function filtered(rows, pool, rule = "auto") {
  const out = path(`${files++}.csv`);
  const summary = await filter(saved(rows), pool, { out, rule });
  const written = rowsOfCsv(readFileSync(out, "utf8"));
  const verdicts = written.map((row) => ({
    outcome: row.sieve_outcome,
    reason: row.sieve_reason || "none",
    score: Number(row.sieve_score),
    suggested: row.sieve_suggested,
  }));
  return { summary, verdicts, written };
}

async function audited(rows, settings = {}) {
  const { summary, verdictAt } = await audit(saved(rows), { ...SETTINGS, ...settings });
  return { summary, verdicts: rows.map((_, row) => verdictAt(row)) };
}

const isFlagged = ({ outcome }) => outcome === "flagged";
const f1 = ({ verdicts }, rows) =>
  f1Of(
    verdicts.map(isFlagged),
    rows.map((row) => row.sieve_changed),
  );
const byLabel = (rows) => rows.toSorted((first, second) => first.label.localeCompare(second.label));
const ofClass = (label, { verdicts }, rows) => verdicts.filter((_, at) => rows[at].label === label);

/** `make(seed)` gives a table. Filter judges a second draw with a pool trained on the first. */
const WAYS = {
  async filter(make, rule = "auto") {
    const { pool, notices } = await trained(make(1));
    const rows = make(2);
    const result = await filtered(rows, pool, rule);
    return { ...result, rows, trainingNotices: notices };
  },
  async audit(make, rule = "auto") {
    const rows = make(1);
    const result = await audited(rows, { rule });
    return { ...result, rows, trainingNotices: result.summary.notices };
  },
};

describe.each(Object.entries(WAYS))("through %s", (_, judge) => {
  test("a class of two rows is named once, and unjudged", async () => {
    const result = await judge((seed) => [
      ...blobs({ rows: 200, seed }),
      ...blobs({ rows: 2, shares: [0, 0, 1], seed: -seed }),
    ]);
    expect(result.summary.notices.filter((text) => text.includes('"c" (2 rows)'))).toHaveLength(1);
    expect(ofClass("c", result, result.rows).map(({ reason }) => reason)).toEqual(["rare-class", "rare-class"]);
    expect(result.summary.unjudged).toBe(2);
  });

  test("auto spares a 1% class that overlaps the other", async () => {
    const names = ["ok", "fraud"];
    const result = await judge((seed) =>
      shuffle(
        [
          ...blobs({ rows: 4950, shares: [1], names, gap: 1.5, seed }),
          ...blobs({ rows: 50, shares: [0, 1], names, gap: 1.5, seed: -seed }),
        ],
        createRandom(seed),
      ),
    );
    expect(ofClass("fraud", result, result.rows).filter(isFlagged).length).toBeLessThanOrEqual(5);
  });

  test("a rule that flags most of a class says so", async () => {
    const { summary } = await judge((seed) => blobs({ rows: 600, shares: [0.93, 0.07], gap: 0.7, seed }), "majority");
    expect(summary.notices.join()).toContain('majority flags most of the class "b"');
  });

  test("features that are pure noise give no skill and no flags", async () => {
    const { summary } = await judge((seed) => blobs({ rows: 400, gap: 0, seed }));
    expect(summary.notices.join()).toContain("no skill");
    expect([summary.flagged, summary.unjudged]).toEqual([0, 400]);
  });

  test("labels are names, whatever they look like", async () => {
    const names = ["-1", "true", "007", "__proto__"];
    const { verdicts, summary } = await judge((seed) =>
      flipped(blobs({ rows: 400, shares: [0.25, 0.25, 0.25, 0.25], names, gap: 5, seed }), 0.1),
    );
    expect(new Set(summary.classes.map(({ label }) => label))).toEqual(new Set(names));
    expect(new Set(verdicts.filter(isFlagged).map(({ suggested }) => suggested))).toEqual(new Set(names));
  });

  test("empty and null labels are rejected by position, and make no class", async () => {
    const labels = { 6: "", 9: "null" };
    const { summary, verdicts } = await judge((seed) =>
      blobs({ rows: 200, seed }).map((row, at) => ({ ...row, label: labels[at] ?? row.label })),
    );
    expect([verdicts[6].reason, verdicts[9].reason, summary.rejected]).toEqual(["missing-label", "missing-label", 2]);
    expect(summary.classes.map(({ label }) => label).sort()).toEqual(["a", "b"]);
    expect(summary.notices.join()).toContain("row 7");
  });

  test("rows with gaps, NaN and Infinity are scored from what is there, and an empty row is unjudged", async () => {
    const result = await judge((seed) =>
      flipped(blobs({ rows: 600, gap: 4, seed }), 0.1).map((row, at) => {
        const cells = { ...row, flag: ["true", "false", ""][at % 3], word: ["x", "", "y", "z"][at % 4] };
        if (at === 0) return { ...cells, x0: "", x1: "", x2: "", x3: "", flag: "", word: "" };
        return at % 5 ? cells : { ...cells, [`x${at % 4}`]: ["", "NaN", "Infinity", "-Infinity"][(at / 5) % 4] };
      }),
    );
    expect([result.verdicts[0].reason, result.summary.unjudged]).toEqual(["no-features", 1]);
    expect(result.verdicts.every(({ score }) => score >= 0 && score <= 1)).toBe(true);
    expect(f1(result, result.rows)).toBeGreaterThan(0.88);
  });

  test("an id, free text and a copy of the label are left out of a sorted file, with a notice", async () => {
    const result = await judge((seed) =>
      byLabel(flipped(blobs({ rows: 500, gap: 4, seed }), 0.1)).map((row, at) => ({
        id: at + 1,
        note: `call about order ${at * 7919} on line ${at}`,
        copy: `is ${row.label}`,
        ...row,
      })),
    );
    for (const name of ["id", "note", "copy"])
      expect(result.trainingNotices.join("\n")).toMatch(new RegExp(`Left out.*"${name}".*--use`));
    expect(f1(result, result.rows)).toBeGreaterThan(0.88);
  });

  test.each([
    ["three rows", (seed) => blobs({ rows: 3, seed }), /rows|class/],
    ["one class", (seed) => blobs({ rows: 50, shares: [1], seed }), /one class|only/],
    [
      "constant features",
      (seed) => blobs({ rows: 50, seed }).map(({ label }) => ({ x0: 1, label })),
      /No column can be a feature/,
    ],
    [
      "a class for every row",
      (seed) => blobs({ rows: 3000, seed }).map((row, at) => ({ ...row, label: `c${at}` })),
      /classes|distinct/,
    ],
  ])("%s: refused with the cause", async (_, make, cause) => {
    const error = await judge(make).catch((thrown) => thrown);
    expect(error).toBeInstanceOf(InputError);
    expect(error.message).toMatch(cause);
  });
});

describe("through audit alone", () => {
  const rows = flipped(blobs({ rows: 800, gap: 2.5 }), 0.1);

  test("a sorted file is judged as well as a shuffled one", async () => {
    expect(f1(await audited(byLabel(rows)), byLabel(rows))).toBeGreaterThan(f1(await audited(rows), rows) - 0.03);
  });

  test("five copies of a wrong row do not vouch for each other", async () => {
    const wrong = { x0: 3.2, x1: -0.3, x2: 0.1, x3: 0.2, label: "b" };
    const { verdicts } = await audited([...rows, ...Array(5).fill(wrong)]);
    expect(verdicts.slice(-5).map(isFlagged)).toEqual(Array(5).fill(true));
  });
});

describe("through filter alone", async () => {
  const withWord = (rows) => rows.map((row, at) => ({ ...row, word: "xyz"[at % 3] }));
  const { pool } = await trained(withWord(flipped(blobs({ rows: 800, gap: 2.5 }), 0.05)));
  const rows = withWord(flipped(blobs({ rows: 4000, gap: 2.5, seed: 2 }), 0.1));
  const shuffled = await filtered(rows, pool);

  test("a sorted file, and one class alone, are judged as well as a shuffled file", async () => {
    const sorted = await filtered(byLabel(rows), pool);
    expect(f1(sorted, byLabel(rows))).toBeGreaterThan(f1(shuffled, rows) - 0.02);
    expect(sorted.summary.drift.rows).toBe(0);
    const oneClass = rows.filter(({ label }) => label === "b");
    expect(f1(await filtered(oneClass, pool), oneClass)).toBeGreaterThan(
      f1({ verdicts: ofClass("b", shuffled, rows) }, oneClass) - 0.02,
    );
  });

  test("columns are matched by name, among extra ones and old verdicts", async () => {
    const reordered = shuffled.written.map((row) =>
      Object.fromEntries([["extra", 1], ...Object.entries(row).reverse()]),
    );
    expect((await filtered(reordered, pool)).verdicts).toEqual(shuffled.verdicts);
  });

  test("a stray label is flagged, and one that keeps arriving is a new class with a notice", async () => {
    const labelAt = (at) => (at === 3 ? "stray" : at % 10 === 0 ? "fresh" : undefined);
    const { verdicts, summary } = await filtered(
      rows.slice(0, 500).map((row, at) => ({ ...row, label: labelAt(at) ?? row.label })),
      pool,
    );
    expect([verdicts[3].reason, verdicts[490].reason]).toEqual(["unknown-label", "new-class"]);
    expect(summary.notices.join()).toContain('A new class keeps arriving ("fresh")');
  });

  test("an unseen category is scored and counted", async () => {
    const { summary } = await filtered(
      rows.slice(0, 100).map((row, at) => (at < 7 ? { ...row, word: "new" } : row)),
      pool,
    );
    expect([summary.unknownCategories, summary.unjudged]).toEqual([[{ column: "word", cells: 7 }], 0]);
  });

  test("JSON 1 and CSV 1 are one class", async () => {
    const numbered = (await trained(blobs({ rows: 200, names: [1, 2], gap: 6 }))).pool;
    const summary = await filter(blobs({ rows: 50, names: [1, 2], gap: 6, seed: 2 }), numbered, {
      out: path("numbers.jsonl"),
    });
    expect(summary.passed).toBe(50);
  });
});
