import { tally } from "../../core/arrays.js";
import type { Dataset } from "../../data/batch.js";
import { buildInputMap, type MapOutput } from "../../shapes/input-map.js";
import type { InputMap } from "../../shapes/models.js";
import { indicator, moments, presentValues } from "../../shapes/standard-maps.js";

/** How one package turns features into columns. */
export interface Coding {
  numbers: "standardised" | "unit-range";
  /** Whether a feature's first category goes without a column. `place` counts the categorical features before it. */
  dropsFirst(categories: number, place: number): boolean;
}

/** Standardised numbers and a column for every category. */
export const ONE_HOT: Coding = { numbers: "standardised", dropsFirst: () => false };

/** Constant features, and categories that no row has, get no column. A gap in a number is its mean; in a category, all zeros. */
export function encodeInputs(data: Dataset, coding: Coding): InputMap {
  let place = 0;
  const outputs = Array.from(data.levels).flatMap((levels, source): MapOutput | MapOutput[] => {
    const present = presentValues(data, source);
    if (levels > 0) {
      const counts = tally(present, levels);
      const seen = [...counts.keys()].filter((level) => counts[level] > 0);
      if (seen.length < 2) return [];
      return seen.slice(+coding.dropsFirst(seen.length, place++)).map((level) => indicator(source, levels, level));
    }
    const { mean, deviation } = moments(present);
    if (!(deviation > 1e-30)) return [];
    if (coding.numbers === "standardised") return { source, centre: mean, scale: 1 / deviation };
    const { low, high } = extentOf(present);
    return { source, centre: low, scale: 1 / (high - low), fill: (mean - low) / (high - low) };
  });
  return buildInputMap(outputs);
}

function extentOf(values: Float32Array): { low: number; high: number } {
  let [low, high] = [values[0], values[0]];
  for (let at = 1; at < values.length; at++) {
    if (values[at] < low) low = values[at];
    if (values[at] > high) high = values[at];
  }
  return { low, high };
}
