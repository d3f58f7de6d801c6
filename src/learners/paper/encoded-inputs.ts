import type { Dataset } from "../../data/batch.js";
import { buildInputMap, type MapOutput } from "../../shapes/input-map.js";
import type { InputMap } from "../../shapes/models.js";
import { indicator, moments, presentValues } from "../../shapes/standard-maps.js";
import { rankedColumns } from "./ranks.js";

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
  const outputs = rankedColumns(data).flatMap(({ values }, source): MapOutput | MapOutput[] => {
    const levels = data.levels[source];
    const present = presentValues(data, source);
    if (levels > 0) {
      const seen = [...new Set(present)].sort((one, other) => one - other);
      if (seen.length < 2) return [];
      return seen.slice(+coding.dropsFirst(seen.length, place++)).map((level) => indicator(source, levels, level));
    }
    const { mean, deviation } = moments(present);
    if (!(deviation > 1e-30)) return [];
    if (coding.numbers === "standardised") return { source, centre: mean, scale: 1 / deviation };
    const scale = 1 / (values[values.length - 1] - values[0]);
    return { source, centre: values[0], scale, fill: (mean - values[0]) * scale };
  });
  return buildInputMap(outputs);
}
