import { argmax, range, sum } from "../core/arrays.js";
import { createRandom, shuffle } from "../core/random.js";
import { type Dataset, takeDataset, UNKNOWN } from "../data/batch.js";
import { BINS, type Binning, binOf, fitBinning } from "./binning.js";
import type { Scorer } from "./types.js";

/** A feature that the pool relies on, and how its training values were spread. */
export interface WatchedFeature extends Binning {
  feature: number;
  /** How far the pool's answers moved, from 0 to 1, when this feature alone was spoilt. */
  importance: number;
  /** Strata × `BINS`: training rows by stratum and bin. */
  counts: Float32Array;
}

/** The training features' distribution, as far as it matters to the pool. Its size does not grow with the table. */
export interface Baseline {
  /** The training rows of each stratum that were counted. */
  stratumRows: Float32Array;
  /** Most important first. */
  watched: WatchedFeature[];
  /** The importance of all the minor features together. In an embedding it is large, though no one number matters. */
  minorImportance: number;
}

/** Rows are compared with their like: those with the same predicted class, whose label agrees with it or does not. */
export function stratumOf(predicted: number, label: number): number {
  return 2 * predicted + +(label !== predicted);
}

const COUNTED_ROWS = 20_000;
const COUNTED_CELLS = 5_000_000;
const PROBED_ROWS = 128;
const PROBED_FEATURES = 40;
const WATCHED_FEATURES = 24;
const LEAST_IMPORTANCE = 0.01;
const MAJOR_IMPORTANCE = 0.05;

export function isMinor({ importance }: WatchedFeature): boolean {
  return importance < MAJOR_IMPORTANCE;
}

/**
 * Finds the features that the pool relies on, by spoiling each in turn on a few rows, and records how they are spread.
 * `heldOut` is rows × classes: each row's posterior from models that never saw it.
 */
export async function measureBaseline(data: Dataset, scorer: Scorer, heldOut: Float32Array): Promise<Baseline> {
  const { classCount, levels, y } = data;
  const order = shuffle(range(data.rows), createRandom("baseline"));
  const counted = order.slice(0, Math.min(COUNTED_ROWS, COUNTED_CELLS / levels.length)).sort();
  const strata = counted.map((row) => stratumOf(argmax(heldOut, row * classCount, classCount), y[row]));
  const stratumRows = new Float32Array(2 * classCount);
  for (const stratum of strata) stratumRows[stratum]++;

  const countFeature = (feature: number): WatchedFeature => {
    const values = new Float32Array(counted.length).map((_, at) => data.x[counted[at] * levels.length + feature]);
    const binning = fitBinning(values, levels[feature]);
    const counts = new Float32Array(stratumRows.length * BINS);
    for (let at = 0; at < values.length; at++) counts[strata[at] * BINS + binOf(binning, values[at])]++;
    return { feature, importance: 0, counts, ...binning };
  };
  const associations = Array.from(levels, (_, feature) => association(countFeature(feature).counts, stratumRows));
  const likeliest = range(levels.length).sort((first, second) => associations[second] - associations[first]);
  const candidates = Array.from(likeliest.subarray(0, PROBED_FEATURES), countFeature);

  const effectOf = await createProbe(takeDataset(data, order.subarray(0, PROBED_ROWS)), scorer);
  for (const watched of candidates) {
    for (const value of spoiltValues(data, counted, watched.feature)) {
      watched.importance = Math.max(watched.importance, await effectOf([watched.feature], value));
    }
  }
  const major = new Set(candidates.filter((watched) => !isMinor(watched)).map(({ feature }) => feature));
  const minorImportance = await effectOf(
    likeliest.filter((feature) => !major.has(feature)),
    Number.NaN,
  );
  const watched = candidates
    .filter(({ importance }) => importance >= LEAST_IMPORTANCE || minorImportance >= MAJOR_IMPORTANCE)
    .sort((first, second) => second.importance - first.importance);
  return { stratumRows, watched: watched.slice(0, WATCHED_FEATURES), minorImportance };
}

/** Pearson's chi-squared between bin and stratum, up to a constant. It chooses which features of a wide table to probe. */
function association(counts: Float32Array, stratumRows: Float32Array): number {
  const binRows = new Float64Array(BINS);
  for (let at = 0; at < counts.length; at++) binRows[at % BINS] += counts[at];
  let total = 0;
  for (let at = 0; at < counts.length; at++) {
    if (counts[at] > 0) total += counts[at] ** 2 / (binRows[at % BINS] * stratumRows[Math.floor(at / BINS)]);
  }
  return total;
}

/**
 * Gives how far the pool's answers on these rows move, from 0 to 1, when some features are set to one value. It is
 * Breiman's permutation importance ("Random forests", 2001), but with the values that a broken feed would send.
 */
async function createProbe(probed: Dataset, scorer: Scorer) {
  const before = (await scorer.score(probed)).posterior;
  return async (features: Iterable<number>, value: number): Promise<number> => {
    const x = probed.x.slice();
    for (const feature of features) for (let at = feature; at < x.length; at += probed.levels.length) x[at] = value;
    const { posterior } = await scorer.score({ ...probed, x });
    return sum(posterior.map((chance, at) => Math.abs(chance - before[at]))) / (2 * probed.rows);
  };
}

/** A gap, and values far below and far above those of the listed rows; or an unknown category. */
function spoiltValues({ levels, x }: Dataset, rows: Int32Array, feature: number): number[] {
  if (levels[feature] > 0) return [UNKNOWN];
  let largest = 0;
  for (const row of rows) largest = Math.max(largest, Math.abs(x[row * levels.length + feature]) || 0);
  const far = Math.min(1e30, 10 * (largest || 1));
  return [Number.NaN, -far, far];
}
