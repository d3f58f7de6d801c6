import type { Dataset } from "../../data/batch.js";
import type { RuleTest } from "../../shapes/rule-list.js";
import { floatBelow, type RankedColumn, rankedColumns } from "./ranks.js";

/** The `feature = value` tests that CN2 builds rules from, numbered across all features. */
export interface Selectors {
  featureOf: Int32Array;
  /** Rows × features: the selector that each cell meets. A gap has the number after the last selector. */
  met: Int32Array;
  testOf(selector: number): RuleTest;
}

/** One selector for each category, and for each quartile of a number, closed on the left. */
export function selectorsOf(data: Dataset): Selectors {
  const { rows, levels } = data;
  const columns = rankedColumns(data);
  const scratch = new Int32Array(Math.max(rows, ...levels));
  const featureOf: number[] = [];
  const lows: number[] = [];
  const met = new Int32Array(rows * levels.length);
  for (const [feature, column] of columns.entries()) {
    const edges = levels[feature] > 0 ? column.values : quartileEdges(column, scratch);
    const first = lows.length;
    for (const edge of edges) {
      lows.push(edge);
      featureOf.push(feature);
    }
    for (let rank = 0, bin = 0; rank < column.values.length; rank++) {
      while (bin + 1 < edges.length && column.values[rank] >= edges[bin + 1]) bin++;
      scratch[rank] = first + bin;
    }
    const { ranks } = column;
    for (let row = 0; row < rows; row++) met[row * levels.length + feature] = ranks[row] < 0 ? -1 : scratch[ranks[row]];
  }
  for (let cell = 0; cell < met.length; cell++) if (met[cell] < 0) met[cell] = lows.length;
  return {
    featureOf: Int32Array.from(featureOf),
    met,
    testOf(selector) {
      const feature = featureOf[selector];
      const isLast = featureOf[selector + 1] !== feature;
      const low = lows[selector];
      if (levels[feature] > 0) return { feature, low, high: low };
      return { feature, low, high: isLast ? Number.POSITIVE_INFINITY : floatBelow(lows[selector + 1]) };
    },
  };
}

/**
 * The lower edge of each bin. Quantiles interpolate as R's do by default. A quartile at the least value would cut nothing
 * off and lose a 0/1 column altogether, so that value gets a bin of its own.
 */
function quartileEdges({ ranks, values }: RankedColumn, counts: Int32Array): number[] {
  counts.fill(0, 0, values.length);
  let known = 0;
  for (let row = 0; row < ranks.length; row++) {
    if (ranks[row] < 0) continue;
    counts[ranks[row]]++;
    known++;
  }
  const edges = [Number.NEGATIVE_INFINITY];
  for (let quartile = 1, rank = 0, passed = counts[0]; quartile < 4 && known > 0; quartile++) {
    const position = ((known - 1) * quartile) / 4;
    while (passed <= position) passed += counts[++rank];
    const step = position > passed - 1 ? (values[rank + 1] - values[rank]) * (position % 1) : 0;
    const value = Math.fround(values[rank] + step);
    const edge = value > values[0] ? value : values[1];
    if (edge > edges[edges.length - 1]) edges.push(edge);
  }
  return edges;
}
