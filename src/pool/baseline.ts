import { range, tally } from "../core/arrays.js";
import { createRandom, shuffle } from "../core/random.js";
import { type Dataset, takeDataset, UNKNOWN } from "../data/batch.js";
import { BINS, type Binning, binOf, fitBinning } from "./binning.js";
import type { Scorer } from "./types.js";

/** A feature that the pool relies on, and how its training values were spread. */
export interface WatchedFeature extends Binning {
  feature: number;
  /** The largest share of the pool's predictions that changed when this feature alone was spoilt. */
  importance: number;
  /** Classes × `BINS`: training rows by given class and bin. */
  counts: Float32Array;
}

/** The training features' distribution, as far as it matters to the pool. Its size does not grow with the table. */
export interface Baseline {
  /** The rows of each class behind `counts`. */
  classRows: Int32Array;
  /** Most important first. */
  watched: WatchedFeature[];
}

const COUNTED_ROWS = 20_000;
const COUNTED_CELLS = 20_000_000;
const PROBED_ROWS = 128;
const PROBED_FEATURES = 40;
const WATCHED_FEATURES = 24;

/** Measures which features the pool relies on, by spoiling each in turn on a few rows, and records how they are spread. */
export async function measureBaseline(data: Dataset, scorer: Scorer): Promise<Baseline> {
  const order = shuffle(range(data.rows), createRandom("baseline"));
  const counted = takeDataset(data, order.subarray(0, Math.min(COUNTED_ROWS, COUNTED_CELLS / data.levels.length)));
  const probed = takeDataset(data, order.subarray(0, PROBED_ROWS));
  const classRows = tally(counted.y, data.classCount);
  const candidates = Array.from(data.levels, (_, feature) => countFeature(counted, feature))
    .map((watched) => ({ watched, association: association(watched.counts, classRows) }))
    .sort((first, second) => second.association - first.association)
    .slice(0, PROBED_FEATURES)
    .map(({ watched }) => watched);
  const { posterior } = await scorer.score(probed);
  for (const watched of candidates) watched.importance = await importanceOf(watched, probed, posterior, scorer);
  candidates.sort((first, second) => second.importance - first.importance);
  return { classRows, watched: candidates.filter(({ importance }) => importance > 0).slice(0, WATCHED_FEATURES) };
}

function countFeature(data: Dataset, feature: number): WatchedFeature {
  const values = columnOf(data, feature);
  const binning = fitBinning(values, data.levels[feature]);
  const counts = new Float32Array(data.classCount * BINS);
  for (let row = 0; row < data.rows; row++) counts[data.y[row] * BINS + binOf(binning, values[row])]++;
  return { feature, importance: 0, counts, ...binning };
}

function columnOf({ rows, levels, x }: Dataset, feature: number): Float32Array {
  const values = new Float32Array(rows);
  for (let row = 0; row < rows; row++) values[row] = x[row * levels.length + feature];
  return values;
}

/** Pearson's chi-squared between bin and class, up to a constant. It only chooses which features of a wide table to probe. */
function association(counts: Float32Array, classRows: Int32Array): number {
  const binRows = new Float64Array(BINS);
  for (let at = 0; at < counts.length; at++) binRows[at % BINS] += counts[at];
  let total = 0;
  for (let at = 0; at < counts.length; at++) {
    if (counts[at] > 0) total += counts[at] ** 2 / (binRows[at % BINS] * classRows[Math.floor(at / BINS)]);
  }
  return total;
}

/** Like Breiman's permutation importance ("Random forests", 2001), but with the values that a broken feed would send. */
async function importanceOf(
  { feature, edges }: WatchedFeature,
  probed: Dataset,
  before: Float32Array,
  scorer: Scorer,
): Promise<number> {
  const [low, high] = [edges[0], edges[edges.length - 1]];
  const far = 10 * (high - low);
  const spoilt =
    probed.levels[feature] > 0 ? [UNKNOWN] : [Number.NaN, Math.max(low - far, -3e38), Math.min(high + far, 3e38)];
  let importance = 0;
  for (const value of spoilt) {
    const x = probed.x.slice();
    for (let at = feature; at < x.length; at += probed.levels.length) x[at] = value;
    const { posterior } = await scorer.score({ ...probed, x });
    let moved = 0;
    for (let at = 0; at < posterior.length; at++) moved += Math.abs(posterior[at] - before[at]);
    importance = Math.max(importance, moved / (2 * probed.rows));
  }
  return importance;
}
