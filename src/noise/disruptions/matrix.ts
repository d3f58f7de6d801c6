import type { CleanData } from "../clean-data.js";
import { type Definition, type DisruptionPart, type LabelDisruption, labelDisruption, type Turn } from "../parts.js";

/** Where selected rows go: in proportion to `weight`, by class index. A class whose weights are all 0 stays. */
export interface Destinations extends Omit<LabelDisruption, "unit" | "relabel"> {
  weight(from: number, to: number): number;
}

/** A disruption whose new label depends on the old label alone. */
export function matrix<Values>(definition: Definition<Values, Destinations>): DisruptionPart {
  return labelDisruption({
    ...definition,
    fit: (fitting, values: Values) => {
      const { weight, ...traits } = definition.fit(fitting, values);
      return { ...traits, relabel: matrixRelabeller(fitting.clean, weight) };
    },
  });
}

export function matrixRelabeller(clean: CleanData, weight: Destinations["weight"]): LabelDisruption["relabel"] {
  const size = clean.classes.length;
  const cumulative = new Float64Array(size * size);
  for (const from of clean.seenClasses) {
    const row = cumulative.subarray(from * size, (from + 1) * size);
    for (const to of clean.seenClasses) row[to] = weight(from, to);
    if (row.every((value) => value === 0)) row[from] = 1;
    for (let to = 1; to < size; to++) row[to] += row[to - 1];
  }
  return ({ rows, draws }: Turn, selected) => {
    const labels = new Int32Array(selected.length);
    for (let at = 0; at < selected.length; at++) {
      const start = rows.y[selected[at]] * size;
      labels[at] = countUpTo(cumulative, draws.uniform(selected[at]) * cumulative[start + size - 1], start, size);
    }
    return labels;
  };
}

/** How many of `size` rising values, from `start` on, are at most `limit`. */
export function countUpTo(rising: Float64Array, limit: number, start = 0, size = rising.length): number {
  let low = 0;
  for (let high = size; low < high; ) {
    const middle = (low + high) >>> 1;
    if (rising[start + middle] <= limit) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** The same weights, but never the old label. */
export function elsewhere(weight: Destinations["weight"]): Destinations {
  return { weight: (from, to) => (from === to ? 0 : weight(from, to)) };
}
