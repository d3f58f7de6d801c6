import { range, tally } from "../../core/arrays.js";
import { createRandom, shuffle } from "../../core/random.js";
import { type Dataset, takeDataset } from "../../data/batch.js";
import { referenceSize, sampleByClass } from "../../pool/reference.js";
import type { CleanData } from "../clean-data.js";
import { number } from "../parameters.js";
import type { Fitting, LabelledRows } from "../parts.js";

/** A number for each row, which selections turn into weights or ranks. */
export interface Measure {
  /** NaN for a row that lacks a value. */
  of(rows: LabelledRows): Float64Array;
  /** Clean rows whose numbers are distributed as unseen records' are, to calibrate a stream on. */
  unseen: Dataset;
}

export const HOLDOUT = number(
  "On a stream, the share of the reference kept from the learner to calibrate the rate; 0 uses all of it for both",
  { words: "a number from 0 to 0.9", holds: (value) => value >= 0 && value <= 0.9 },
  0.5,
);

/** The share that is really held out: batch mode needs no calibration. */
export function heldShare({ mode }: Fitting, holdout: number): number {
  return mode === "stream" ? holdout : 0;
}

/** Rows to learn from, bounded whatever the table's size, and rows to calibrate on. No seed changes the split. */
export function splitForLearning(clean: CleanData, share: number, mostRows: number): [Dataset, Dataset] {
  const { data } = clean;
  const inputs = data.levels.reduce((width, levels) => width + Math.max(1, levels), data.classCount);
  const bounded = (rows: Dataset) => sampleByClass(rows, Math.min(mostRows, referenceSize(inputs)), "learning");
  if (share === 0) return [bounded(data), data];
  const toHold = tally(data.y, data.classCount).map((count) => count * share);
  const isHeld = new Uint8Array(data.rows);
  for (const row of shuffle(range(data.rows), createRandom("holdout"))) isHeld[row] = Number(toHold[data.y[row]]-- > 0);
  const side = (held: number) =>
    takeDataset(
      data,
      range(data.rows).filter((row) => isHeld[row] === held),
    );
  return [bounded(side(0)), side(1)];
}

/** A measure that computes its numbers for `unseen` once, however many seeds ask. */
export function measure(unseen: Dataset, of: Measure["of"]): Measure {
  let known: Float64Array | undefined;
  const ofUnseen = () => {
    known ??= of(unseen);
    return known;
  };
  return { unseen, of: (rows) => (rows === unseen ? ofUnseen() : of(rows)) };
}

/** How many rows of the whole data each row of a sample stands for: samples hold more than their share of rare classes. */
export function rowMasses(clean: CleanData, sample: Dataset): Float64Array {
  const counts = tally(sample.y, sample.classCount);
  return Float64Array.from(sample.y, (label) => clean.classCounts[label] / counts[label]);
}

export function hasGap({ x, levels }: LabelledRows, row: number): boolean {
  for (let at = row * levels.length, end = at + levels.length; at < end; at++) if (Number.isNaN(x[at])) return true;
  return false;
}

/** Calls `numberOf` for each labelled row with no gap, and gives NaN for the rest. */
export function perCompleteRow(rows: LabelledRows, numberOf: (row: number) => number): Float64Array {
  return new Float64Array(rows.rows).map((_, row) =>
    rows.y[row] < 0 || hasGap(rows, row) ? Number.NaN : numberOf(row),
  );
}
