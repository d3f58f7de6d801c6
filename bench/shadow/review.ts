/** Review on tables that people labelled, through the commands. The column `true_class` stands in for the reviewers. */

import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Measured } from "../../src/pipeline/review/measure.js";
import { ENTRY } from "../../test/support/paths.js";

type Row = Record<string, unknown>;

export interface ReviewCheck {
  truePrecision: number;
  trueRecall: number;
  /** One for each seed of the sample. */
  measured: { precision: Measured; recall: Measured }[];
}

const rowsOf = (text: string): Row[] =>
  text
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
const isWrong = (row: Row) => String(row.class) !== String(row.true_class);

/** Audits the table, then for each seed draws a sheet with a tenth of the passed rows, fills it in and reads it back. */
export function checkReview(table: string, seeds: number): ReviewCheck {
  const folder = mkdtempSync(join(tmpdir(), "labelsieve-"));
  const [judged, sheet] = [join(folder, "judged.jsonl"), join(folder, "sheet.jsonl")];
  const labelsieve = (...call: string[]) =>
    execFileSync(process.execPath, [ENTRY, ...call], { encoding: "utf8", maxBuffer: 2 ** 30, stdio: "pipe" });
  try {
    labelsieve("audit", table, "--label", "class", "--ignore", "true_class,annotator", "--out", judged);
    const rows = rowsOf(readFileSync(judged, "utf8"));
    const [flagged, passed] = ["flagged", "passed"].map((outcome) =>
      rows.filter((row) => row.sieve_outcome === outcome),
    );
    const caught = flagged.filter(isWrong).length;
    const measured = Array.from({ length: seeds }, (_, seed) => {
      const drawn = rowsOf(labelsieve("review", judged, "--draw", "10%", "--seed", String(seed)));
      writeFileSync(sheet, drawn.map((row) => JSON.stringify({ ...row, sieve_answer: row.true_class })).join("\n"));
      return JSON.parse(labelsieve("review", sheet, "--label", "class", "--json"));
    });
    return {
      truePrecision: caught / flagged.length,
      trueRecall: caught / (caught + passed.filter(isWrong).length),
      measured,
    };
  } finally {
    rmSync(folder, { recursive: true });
  }
}
