import { sum } from "../../core/arrays.js";
import { moments, presentValues } from "../../shapes/standard-maps.js";
import type { CleanData } from "../clean-data.js";

const GAIN_BINS = 5;
/** Features are single precision, so a value that is on an edge in decimals may lie this share of the range past it. */
export const EDGE_SLACK = 1e-6;

/** Of the clean values, gaps left out. All are 0 for an attribute with no values. */
export interface AttributeStatistics {
  min: number;
  max: number;
  range: number;
  mean: number;
  deviation: number;
  isInteger: boolean;
}

export function statisticsOf(clean: CleanData): AttributeStatistics[] {
  return clean.remember("statistics", () =>
    clean.attributes.map((_, attribute) => {
      const values = presentValues(clean.data, attribute);
      let min = values[0] ?? 0;
      let max = min;
      let isInteger = true;
      for (let at = 0; at < values.length; at++) {
        min = Math.min(min, values[at]);
        max = Math.max(max, values[at]);
        isInteger &&= Number.isInteger(values[at]);
      }
      return { min, max, range: max - min, isInteger, ...moments(values) };
    }),
  );
}

/** The distinct quantiles at 0, 1/steps, …, 1, by linear interpolation. */
export function quantileEdges(clean: CleanData, attribute: number, steps: number): Float64Array {
  return Float64Array.from(new Set(quantiles(clean, attribute, steps)));
}

export function medianOf(clean: CleanData, attribute: number): number {
  return quantiles(clean, attribute, 2)[1];
}

function quantiles(clean: CleanData, attribute: number, steps: number): number[] {
  return clean.remember(`quantiles/${attribute}/${steps}`, () => {
    const sorted = presentValues(clean.data, attribute).sort();
    return Array.from({ length: steps + 1 }, (_, step) => {
      const position = (step * (sorted.length - 1)) / steps;
      const [below = 0, above = 0] = [sorted[Math.floor(position)], sorted[Math.ceil(position)]];
      return Math.fround(below + (position % 1) * (above - below));
    });
  });
}

/** Bits that each attribute tells of the label, over its categories or five equal-width, right-closed bins. */
export function informationGains(clean: CleanData): number[] {
  const { rows, levels, x, y, classCount } = clean.data;
  return statisticsOf(clean).map(({ min, range }, attribute) => {
    const binOf = (value: number) =>
      levels[attribute] > 0
        ? value
        : Math.max(0, Math.ceil(((value - min) / (range || 1) - EDGE_SLACK) * GAIN_BINS) - 1);
    const bins = Array.from({ length: levels[attribute] || GAIN_BINS }, () => new Float64Array(classCount));
    const all = new Float64Array(classCount);
    for (let row = 0; row < rows; row++) {
      const bin = binOf(x[row * levels.length + attribute]);
      if (!(bin >= 0)) continue;
      bins[bin][y[row]]++;
      all[y[row]]++;
    }
    return (totalEntropy(all) - sum(bins.map(totalEntropy))) / Math.max(1, sum(all));
  });
}

/** Entropy in bits, times the number of rows. */
function totalEntropy(counts: Float64Array): number {
  const total = sum(counts);
  return sum(counts.map((count) => (count > 0 ? count * Math.log2(total / count) : 0)));
}
