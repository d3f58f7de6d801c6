import { clamp, range, sum, tally } from "../../core/arrays.js";
import { createRandom, type Random, shuffle } from "../../core/random.js";
import { type Dataset, takeDataset } from "../../data/batch.js";
import { buildInputMap, type MapOutput, mappedWidth } from "../../shapes/input-map.js";
import type { InputMap } from "../../shapes/models.js";
import { indicator, moments, presentValues } from "../../shapes/standard-maps.js";
import { derived } from "../memo.js";
import { leadingAxes, onPrincipalAxes, whitened } from "./axes.js";
import { fitForest, isWide } from "./forest.js";

/** Two views of the same features. `white` has lost most correlation within classes, if it could be measured. */
export interface Views {
  plain: InputMap;
  white: InputMap;
}

const SAMPLE_CELLS = 400_000;
const SAMPLE_ROWS = 3_000;
const FEWEST_SAMPLE_ROWS = 300;
const SPREAD_ROWS = 1_000;
const MOST_INDICATORS = 48;
/** Wider inputs are projected down to these widths. */
const SMOOTH_WIDTH = { most: 128, projected: 64 };
const DISTANCE_WIDTH = { most: 40, projected: 32 };
/** With fewer rows for each feature, a view shaped by the labels would let rows vouch for themselves. */
const ROWS_FOR_A_FEATURE = 10;

/** Numbers of unit spread with their tails drawn in, and indicators of the commoner categories. */
export function smoothViews(data: Dataset, seed: string): Views {
  return viewsOf(data, `${seed}:smooth`, SMOOTH_WIDTH, (sample) => smoothOutputs(sample, data));
}

/** The space in which distances are measured: the smooth one, with each feature stretched by its use to a small forest. */
export function distanceViews(data: Dataset, seed: string): Views {
  if (isWide(data) && Math.min(data.rows, sampleSize(data)) < ROWS_FOR_A_FEATURE * data.levels.length) {
    // Nothing can be stretched, so the smooth view's leading axes serve, and scoring maps the features once.
    const { plain } = smoothViews(data, seed);
    if (plain.projection)
      return withWhitening(leadingAxes(plain, DISTANCE_WIDTH.projected), sampleOf(data, createRandom(seed)));
  }
  return viewsOf(data, `${seed}:distance`, DISTANCE_WIDTH, (sample) => {
    const stretch = featureStretch(sample, `${seed}:stretch`);
    return smoothOutputs(sample, data).map((output) => {
      const by = stretch[output.source];
      return output.lookup
        ? { ...output, lookup: Float32Array.from(output.lookup, (value) => value * by) }
        : { ...output, squash: (output.squash ?? 0) * by };
    });
  });
}

function viewsOf(
  data: Dataset,
  seed: string,
  width: typeof SMOOTH_WIDTH,
  outputsOf: (sample: Dataset) => MapOutput[],
): Views {
  return derived(data, seed, () => {
    const random = createRandom(seed);
    const sample = sampleOf(data, random);
    const map = buildInputMap(outputsOf(sample));
    const plain = map.source.length > width.most ? onPrincipalAxes(map, sample, width.projected, random) : map;
    return withWhitening(plain, sample);
  });
}

function withWhitening(plain: InputMap, sample: Dataset): Views {
  const canWhiten = mappedWidth(plain) <= Math.min(DISTANCE_WIDTH.most, sample.rows / ROWS_FOR_A_FEATURE);
  return { plain, white: canWhiten ? whitened(plain, sample) : plain };
}

function sampleOf(data: Dataset, random: Random): Dataset {
  return takeDataset(data, shuffle(range(data.rows), random).subarray(0, sampleSize(data)));
}

function sampleSize({ levels }: Dataset): number {
  return clamp(SAMPLE_CELLS / levels.length, FEWEST_SAMPLE_ROWS, SAMPLE_ROWS);
}

function smoothOutputs(sample: Dataset, all: Dataset): MapOutput[] {
  const outputs = Array.from(sample.levels).flatMap((levels, source) =>
    levels === 0 ? smoothNumber(presentValues(sample, source), source) : indicators(all, source),
  );
  return outputs.length > 0 ? outputs : [{ source: 0, scale: 0, squash: 1 }];
}

function indicators(data: Dataset, source: number): MapOutput[] {
  const levels = data.levels[source];
  const sizes = tally(presentValues(data, source), levels);
  const common = range(levels)
    .filter((level) => sizes[level] >= 3 && sizes[level] < data.rows)
    .sort((a, b) => sizes[b] - sizes[a] || a - b);
  // One output puts two categories as far apart as two indicators would.
  if (levels === 2 && sum(sizes) === data.rows && common.length > 0)
    return [{ source, lookup: [-Math.SQRT1_2, Math.SQRT1_2] }];
  return Array.from(common.subarray(0, MOST_INDICATORS), (level) => indicator(source, levels, level));
}

/** asinh is straight near the median and logarithmic far from it. */
function smoothNumber(all: Float32Array, source: number): MapOutput[] {
  const centre = all.slice(0, SPREAD_ROWS).sort()[Math.min(all.length, SPREAD_ROWS) >> 1];
  const offsets = new Float32Array(SPREAD_ROWS);
  let count = 0;
  for (let at = 0; at < all.length && count < SPREAD_ROWS; at++) {
    offsets[count] = Math.abs(all[at] - centre);
    if (offsets[count] > 1e-30) count++;
  }
  if (count === 0) return [];
  const scale = 1 / (4 * offsets.subarray(0, count).sort()[count >> 1]);
  const { deviation } = moments(all.map((value) => Math.asinh((value - centre) * scale)));
  return [{ source, centre, scale, squash: 1 / Math.max(deviation, 0.05) }];
}

function featureStretch(sample: Dataset, seed: string): Float64Array {
  const width = sample.levels.length;
  if (sample.rows < ROWS_FOR_A_FEATURE * width) return new Float64Array(width).fill(1);
  const { gains } = fitForest(sample, seed, {
    kept: 0,
    grown: 24,
    share: 0.5,
    growth: (inputs) => ({
      tries: Math.ceil(inputs / 3),
      randomCuts: true,
      depth: 12,
      leastLeaf: Math.ceil(sample.rows / 300),
    }),
  });
  const mean = sum(gains) / width || 1;
  const squares = gains.map((gain) => gain / mean + 0.02);
  const meanSquare = sum(squares) / width;
  return squares.map((square) => Math.sqrt(square / meanSquare));
}
