import { range, tally } from "../../core/arrays.js";
import type { Dataset, Features } from "../../data/batch.js";
import { applyInputMap, buildInputMap, type MapOutput } from "../../shapes/input-map.js";
import type { InputMap } from "../../shapes/models.js";
import { presentValues } from "../../shapes/standard-maps.js";
import { derived } from "../memo.js";

/** What the trees read: every input an ordered number, cut into at most 256 bins. */
export interface Bins {
  input: InputMap;
  /** For each input, ascending: a value above `cuts[b]` lies beyond bin b. */
  cuts: Float32Array[];
}

/** A category with fewer rows is placed without a look at its labels, so that no row can vouch for itself. */
const LEAST_CATEGORY_ROWS = 20;
const ORDERING_CLASSES = 3;
const QUANTILE_ROWS = 4096;
const BELOW_ALL = -3e38;

export function chooseBins(data: Dataset, mostBins: number): Bins {
  return derived(data, `${mostBins} bins`, () => measureBins(data, mostBins));
}

function measureBins(data: Dataset, mostBins: number): Bins {
  const input = buildInputMap(
    Array.from(data.levels).flatMap((levels, source) =>
      levels > 0 ? categoryOrders(data, source) : numberWithGaps(data, source),
    ),
  );
  const width = input.source.length;
  const values = applyInputMap(input, data);
  const sample = new Float32Array(Math.min(data.rows, QUANTILE_ROWS));
  const cuts = Array.from({ length: width }, (_, column) => {
    for (let at = 0; at < sample.length; at++) {
      sample[at] = values[Math.floor((at * data.rows) / sample.length) * width + column];
    }
    return quantileCuts(sample.sort(), mostBins);
  });
  return { input, cuts };
}

/** Writes the bin of row r and input c to `codes[r · rowStep + c · columnStep]`. */
export function writeCodes(
  bins: Bins,
  features: Features,
  codes: Uint8Array,
  rowStep: number,
  columnStep: number,
): void {
  const values = applyInputMap(bins.input, features);
  const width = bins.cuts.length;
  const padded = new Float32Array(256);
  for (const [column, cuts] of bins.cuts.entries()) {
    padded.fill(Number.POSITIVE_INFINITY).set(cuts);
    const firstStep = 1 << (31 - Math.clz32(cuts.length | 1));
    for (let row = 0; row < features.rows; row++) {
      const value = values[row * width + column];
      let bin = 0;
      for (let step = firstStep; step > 0; step >>= 1) bin += step & -Number(value > padded[bin + step - 1]);
      codes[row * rowStep + column * columnStep] = bin;
    }
  }
}

/** Gaps that training saw enough of get a bin of their own; otherwise they count as the median. */
function numberWithGaps(data: Dataset, source: number): MapOutput {
  const values = presentValues(data, source);
  if (data.rows - values.length >= LEAST_CATEGORY_ROWS) return { source, fill: BELOW_ALL };
  const step = Math.ceil(values.length / 255);
  const spread = values.filter((_, at) => at % step === 0).sort();
  return { source, fill: spread[spread.length >> 1] ?? 0 };
}

/** Categories ordered by their share of a common class, so that one cut makes a useful subset; and by frequency. */
function categoryOrders(data: Dataset, source: number): MapOutput[] {
  const { rows, classCount, y } = data;
  const levels = data.levels[source];
  const codes = range(rows).map((row) => {
    const code = data.x[row * data.levels.length + source];
    return code >= 0 ? code : levels;
  });
  const sizes = tally(codes, levels + 1);
  const byFrequency = range(levels + 1).sort((a, b) => sizes[b] - sizes[a] || a - b);
  const ranks = new Float32Array(levels + 1);
  for (const [rank, level] of byFrequency.entries()) ranks[level] = rank;
  const orders = [ranks];
  const classSizes = tally(y, classCount);
  const common = range(classCount).sort((a, b) => classSizes[b] - classSizes[a] || a - b);
  for (const label of common.subarray(0, levels > 2 ? Math.min(classCount - 1, ORDERING_CLASSES) : 0)) {
    const hits = tally(
      codes.filter((_, row) => y[row] === label),
      levels + 1,
    );
    const usual = classSizes[label] / rows;
    orders.push(
      Float32Array.from(sizes, (size, level) =>
        size < LEAST_CATEGORY_ROWS ? usual : (hits[level] + usual * LEAST_CATEGORY_ROWS) / (size + LEAST_CATEGORY_ROWS),
      ),
    );
  }
  return orders.map((order) => ({ source, lookup: order.subarray(0, levels), fill: order[levels] }));
}

/** Cuts midway between distinct values, as near to equal shares as ties allow. */
function quantileCuts(sorted: Float32Array, mostBins: number): Float32Array {
  const starts = range(sorted.length).filter((at) => at > 0 && sorted[at] > sorted[at - 1]);
  const cuts: number[] = [];
  let binStart = 0;
  for (const [index, start] of starts.entries()) {
    const cutsLeft = mostBins - 1 - cuts.length;
    if (cutsLeft === 0) break;
    const runEnd = starts[index + 1] ?? sorted.length;
    const isDue = (start + runEnd) / 2 - binStart >= (sorted.length - binStart) / (cutsLeft + 1);
    if (!isDue && starts.length - index > cutsLeft) continue;
    const middle = Math.fround(sorted[start - 1] / 2 + sorted[start] / 2);
    cuts.push(middle < sorted[start] ? middle : sorted[start - 1]);
    binStart = start;
  }
  return Float32Array.from(cuts);
}
