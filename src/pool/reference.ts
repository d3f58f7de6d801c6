import { clamp, range, tally } from "../core/arrays.js";
import { createRandom, shuffle } from "../core/random.js";
import { type Dataset, takeDataset } from "../data/batch.js";

const MOST_ROWS = 4_000;
const FEWEST_ROWS = 100;
/** One megabyte of features. */
const MOST_CELLS = 2 ** 18;

/**
 * The training rows that a pool keeps, so that noise can be fitted without the training file. Wide tables keep fewer
 * rows. Rare classes are over-represented: the true class sizes are the pool's `classCounts`.
 */
export function sampleReference(data: Dataset, seed: string | number): Dataset {
  return { ...sampleByClass(data, referenceSize(data.levels.length), seed), carried: new Float64Array(0) };
}

/** How many rows of this width make a reference. */
export function referenceSize(width: number): number {
  return clamp(Math.floor(MOST_CELLS / width), FEWEST_ROWS, MOST_ROWS);
}

/** About `size` rows, in their first order: each class in proportion, but with two rows at least if it has them. */
export function sampleByClass(data: Dataset, size: number, seed: string | number): Dataset {
  if (data.rows <= size) return data;
  const wanted = tally(data.y, data.classCount).map((count) => Math.max(2, Math.round((count * size) / data.rows)));
  const rows = shuffle(range(data.rows), createRandom(`${seed}/reference`)).filter((row) => wanted[data.y[row]]-- > 0);
  return takeDataset(data, rows.sort());
}
