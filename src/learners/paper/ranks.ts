import { range } from "../../core/arrays.js";
import type { Dataset } from "../../data/batch.js";
import { withScratch } from "../../kernels/wasm.js";

/** One feature, with each value replaced by its place among the distinct values. */
export interface RankedColumn {
  /** For each row: a number's rank or a category's code; −1 for a gap. */
  ranks: Int32Array;
  /** The value of each rank, ascending. */
  values: Float32Array;
}

const rankedOf = new WeakMap<Dataset, RankedColumn[]>();

/** Sorts each feature once for all the learners that are fitted to the same data. */
export function rankedColumns(data: Dataset): RankedColumn[] {
  let columns = rankedOf.get(data);
  if (!columns) {
    columns = rankColumns(data);
    rankedOf.set(data, columns);
  }
  return columns;
}

function rankColumns({ rows, levels, x }: Dataset): RankedColumn[] {
  const width = levels.length;
  return withScratch((workspace) => {
    const cells = workspace.copy(x);
    const ranks = workspace.ints(rows * width);
    const values = workspace.floats(levels.reduce((total, count) => total + (count || rows), 0));
    const scratch = workspace.ints(4 * rows + 2).byteOffset;
    const starts = new Int32Array(width + 1);
    for (let feature = 0; feature < width; feature++) {
      const start = starts[feature];
      let distinct = levels[feature];
      if (distinct > 0) {
        values.set(range(distinct), start);
        for (let row = 0, at = feature; row < rows; row++, at += width)
          ranks[feature * rows + row] = x[at] >= 0 ? x[at] : -1;
      } else {
        const [ranksAt, valuesAt] = [ranks.byteOffset + feature * rows * 4, values.byteOffset + start * 4];
        distinct = workspace.kernels.rankColumn(
          ranksAt,
          valuesAt,
          cells.byteOffset + feature * 4,
          width * 4,
          rows,
          scratch,
        );
      }
      starts[feature + 1] = start + distinct;
    }
    const [allRanks, allValues] = [ranks.slice(), values.slice(0, starts[width])];
    return Array.from(levels, (_, feature) => ({
      ranks: allRanks.subarray(feature * rows, (feature + 1) * rows),
      values: allValues.subarray(starts[feature], starts[feature + 1]),
    }));
  });
}

/** The last rank whose value is at most `value`, or 0 if there is none. */
export function rankAt(values: Float32Array | Float64Array, value: number): number {
  let low = 0;
  for (let size = values.length; size > 1; ) {
    const half = size >> 1;
    low += half & -(values[low + half] <= value);
    size -= half;
  }
  return low;
}

/** The greatest 32-bit float below `value`. */
export function floatBelow(value: number): number {
  const float = Float32Array.of(value);
  if (float[0] < value) return float[0];
  if (float[0] === 0) return -(2 ** -149);
  new Int32Array(float.buffer)[0] -= Math.sign(value);
  return float[0];
}
