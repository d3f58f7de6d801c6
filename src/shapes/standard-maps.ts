import { argmax, range, tally } from "../core/arrays.js";
import type { Features } from "../data/batch.js";
import { buildInputMap, type MapOutput } from "./input-map.js";
import type { InputMap } from "./models.js";

/** One feature's values, less gaps and unknown categories. */
export function presentValues(features: Features, feature: number): Float32Array {
  const width = features.levels.length;
  const lowest = features.levels[feature] > 0 ? 0 : Number.NEGATIVE_INFINITY;
  const values = new Float32Array(features.rows);
  let count = 0;
  for (let at = feature; at < features.x.length; at += width)
    if (features.x[at] >= lowest) values[count++] = features.x[at];
  return values.subarray(0, count);
}

/** The mean and the sample standard deviation; 0 where there are too few values. */
export function moments(values: ArrayLike<number>): { mean: number; deviation: number } {
  let mean = 0;
  for (let index = 0; index < values.length; index++) mean += values[index];
  mean /= Math.max(1, values.length);
  let squares = 0;
  for (let index = 0; index < values.length; index++) squares += (values[index] - mean) ** 2;
  return { mean, deviation: Math.sqrt(squares / Math.max(1, values.length - 1)) };
}

/** An indicator of one category. */
export function indicator(source: number, levels: number, level: number, size = 1): MapOutput {
  const lookup = new Float32Array(levels);
  lookup[level] = size;
  return { source, lookup };
}

/** Standardised numbers, with gaps at the mean, and one-hot categories. A constant number maps to 0. */
export function standardisedMap(features: Features): InputMap {
  return buildInputMap(
    Array.from(features.levels).flatMap((levels, source): MapOutput[] => {
      if (levels > 0) return Array.from({ length: levels }, (_, level) => indicator(source, levels, level));
      const { mean, deviation } = moments(presentValues(features, source));
      return [{ source, centre: mean, scale: deviation > 1e-30 ? 1 / deviation : 0 }];
    }),
  );
}

/** Numbers and category codes as they are. A gap becomes the median, or the commonest category. */
export function rawMap(features: Features): InputMap {
  return buildInputMap(
    Array.from(features.levels, (levels, source): MapOutput => {
      const values = presentValues(features, source);
      if (levels > 0) return { source, lookup: range(levels), fill: argmax(tally(values, levels)) };
      return { source, fill: values.sort()[values.length >> 1] ?? 0 };
    }),
  );
}
