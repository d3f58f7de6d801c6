import { range, sum, tally } from "../../core/arrays.js";
import { knob } from "../../core/knob.js";
import { createRandom, type Random, randomNormal, shuffle } from "../../core/random.js";
import { type Dataset, type Features, takeDataset, takeFeatures } from "../../data/batch.js";
import { Panel } from "../../kernels/panel.js";
import { withScratch } from "../../kernels/wasm.js";
import { applyInputMap, buildInputMap, type MapOutput } from "../../shapes/input-map.js";
import type { InputMap, Layer } from "../../shapes/models.js";
import { indicator, moments, presentValues } from "../../shapes/standard-maps.js";
import { fitForest } from "./forest.js";

const SAMPLE_ROWS = 3000;
const MOST_INDICATORS = 48;
const MOST_DISTANCE_WIDTH = knob("emWidth", 32);
/** With fewer rows for each feature, weights taken from the labels would let rows vouch for themselves. */
const ROWS_TO_WEIGH_A_FEATURE = 10;

/** Numbers of unit spread with their tails drawn in, and indicators of the commoner categories. */
export function smoothMap(features: Features, mostWidth: number, random: Random): InputMap {
  const sample = takeFeatures(features, sampleRows(features.rows, random));
  return boundWidth(buildInputMap(smoothOutputs(sample, features)), sample, mostWidth, random);
}

/** The space in which distances are measured: `smoothMap`, with each feature stretched by its use to a small forest. */
export function distanceMap(data: Dataset, seed: string): InputMap {
  const random = createRandom(`${seed}:distance`);
  const sample = takeDataset(data, sampleRows(data.rows, random));
  const stretch = featureStretch(sample, `${seed}:stretch`);
  const outputs = smoothOutputs(sample, data).map((output) => {
    const by = stretch[output.source];
    return output.lookup
      ? { ...output, lookup: Float32Array.from(output.lookup, (value) => value * by) }
      : { ...output, squash: (output.squash ?? 0) * by };
  });
  return boundWidth(buildInputMap(outputs), sample, MOST_DISTANCE_WIDTH, random);
}

function sampleRows(rows: number, random: Random): Int32Array {
  return shuffle(range(rows), random).subarray(0, SAMPLE_ROWS);
}

function smoothOutputs(sample: Features, all: Features): MapOutput[] {
  const outputs = Array.from(sample.levels).flatMap((levels, source): MapOutput[] => {
    if (levels === 0) return smoothNumber(presentValues(sample, source), source);
    const sizes = tally(presentValues(all, source), levels);
    const common = range(levels)
      .filter((level) => sizes[level] >= 3 && sizes[level] < all.rows)
      .sort((a, b) => sizes[b] - sizes[a] || a - b);
    if (levels === 2 && sum(sizes) === all.rows)
      return common.length > 0
        ? [{ source, lookup: [-1 * knob("emCat", 1) * Math.SQRT1_2, knob("emCat", 1) * Math.SQRT1_2] }]
        : [];
    return Array.from(common.subarray(0, MOST_INDICATORS), (level) =>
      indicator(source, levels, level, knob("emCat", 1)),
    );
  });
  return outputs.length > 0 ? outputs : [{ source: 0, scale: 0, squash: 1 }];
}

/** asinh is straight near the median and logarithmic far from it. */
function smoothNumber(values: Float32Array, source: number): MapOutput[] {
  const centre = values.sort()[values.length >> 1] ?? 0;
  const offsets = values.map((value) => Math.abs(value - centre)).filter((offset) => offset > 1e-30);
  if (offsets.length === 0) return [];
  const typical = offsets.sort()[offsets.length >> 1];
  const scale = 1 / (4 * typical);
  const { deviation } = moments(values.map((value) => Math.asinh((value - centre) * scale)));
  return [{ source, centre, scale, squash: 1 / Math.max(deviation, knob("emFloor", 0.05)) }];
}

function featureStretch(sample: Dataset, seed: string): Float64Array {
  const width = sample.levels.length;
  if (sample.rows < ROWS_TO_WEIGH_A_FEATURE * width) return new Float64Array(width).fill(1);
  const { gains } = fitForest(sample, seed, {
    kept: 0,
    grown: 24,
    share: 0.5,
    growth: (inputs) => ({
      tries: Math.ceil(inputs / 3),
      randomCuts: true,
      depth: 12,
      leastLeaf: Math.ceil(sample.rows / knob("emLeaf", 300)),
    }),
  });
  const mean = sum(gains) / width || 1;
  const stretch = gains.map((gain) => (gain / mean + 0.02) ** knob("emPower", 0.5));
  const size = Math.sqrt(sum(stretch.map((by) => by * by)) / width);
  return stretch.map((by) => by / size);
}

function boundWidth(map: InputMap, sample: Features, mostWidth: number, random: Random): InputMap {
  const width = map.source.length;
  if (width <= mostWidth * 1.25) return map;
  return { ...map, projection: principalAxes(applyInputMap(map, sample), sample.rows, width, mostWidth, random) };
}

/** The leading principal subspace, by subspace iteration from a random start (Halko et al., 2011). */
function principalAxes(values: Float32Array, rows: number, width: number, axes: number, random: Random): Layer {
  const means = new Float64Array(width);
  for (let row = 0; row < rows; row++) {
    for (let column = 0; column < width; column++) means[column] += values[row * width + column] / rows;
  }
  for (let row = 0; row < rows; row++) {
    for (let column = 0; column < width; column++) values[row * width + column] -= means[column];
  }
  return withScratch((workspace) => {
    const { kernels } = workspace;
    const input = Panel.of(workspace, values, rows, width);
    const scores = new Panel(workspace, axes, input.tiles);
    const basis = workspace.copy(Float32Array.from({ length: axes * width }, () => randomNormal(random)));
    for (let round = 0; round < 3; round++) {
      kernels.multiply(scores.address, axes, input.address, width, basis.byteOffset, width, 1, 0, input.tiles);
      basis.fill(0);
      for (let tile = 0; tile < input.tiles; tile += 8) {
        const tiles = Math.min(8, input.tiles - tile);
        kernels.addCrossProducts(
          basis.byteOffset,
          scores.tileAddress(tile),
          axes,
          input.tileAddress(tile),
          width,
          tiles,
        );
      }
      orthonormalise(basis, width);
    }
    const bias = Float32Array.from({ length: axes }, (_, axis) => -dot(basis.subarray(axis * width), means, width));
    return { weights: basis.slice(), bias, activation: "none" };
  });
}

/** Gram-Schmidt over the rows. A row that adds no direction becomes zero. */
function orthonormalise(basis: Float32Array, width: number): void {
  for (let start = 0; start < basis.length; start += width) {
    const row = basis.subarray(start, start + width);
    const before = dot(row, row, width);
    for (let earlier = 0; earlier < start; earlier += width) {
      const overlap = dot(row, basis.subarray(earlier), width);
      for (let column = 0; column < width; column++) row[column] -= overlap * basis[earlier + column];
    }
    const after = dot(row, row, width);
    const scale = after > 1e-9 * before ? 1 / Math.sqrt(after) : 0;
    for (let column = 0; column < width; column++) row[column] *= scale;
  }
}

function dot(a: Float32Array, b: Float32Array | Float64Array, count: number): number {
  let total = 0;
  for (let at = 0; at < count; at++) total += a[at] * b[at];
  return total;
}
