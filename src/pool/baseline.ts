import { argmax, range } from "../core/arrays.js";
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

  const probed = takeDataset(data, order.subarray(0, PROBED_ROWS));
  const { posterior } = await scorer.score(probed);
  for (const watched of candidates) watched.importance = await importanceOf(watched.feature, probed, posterior, scorer);
  const watched = candidates
    .filter(({ importance }) => importance >= LEAST_IMPORTANCE)
    .sort((first, second) => second.importance - first.importance);
  return { stratumRows, watched: watched.slice(0, WATCHED_FEATURES) };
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

/** Like Breiman's permutation importance ("Random forests", 2001), but with the values that a broken feed would send. */
async function importanceOf(feature: number, probed: Dataset, before: Float32Array, scorer: Scorer): Promise<number> {
  let importance = 0;
  for (const value of spoiltValues(probed, feature)) {
    const x = probed.x.slice();
    for (let at = feature; at < x.length; at += probed.levels.length) x[at] = value;
    const { posterior } = await scorer.score({ ...probed, x });
    let moved = 0;
    for (let at = 0; at < posterior.length; at++) moved += Math.abs(posterior[at] - before[at]);
    importance = Math.max(importance, moved / (2 * probed.rows));
  }
  return importance;
}

/** A gap, and values far below and far above the others; or an unknown category. */
function spoiltValues({ levels, x }: Dataset, feature: number): number[] {
  if (levels[feature] > 0) return [UNKNOWN];
  let largest = 0;
  for (let at = feature; at < x.length; at += levels.length) largest = Math.max(largest, Math.abs(x[at]) || 0);
  const far = Math.min(1e30, 10 * (largest || 1));
  return [Number.NaN, -far, far];
}
