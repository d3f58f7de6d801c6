import type { Dataset } from "../../data/batch.js";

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
  const allRanks = new Int32Array(rows * width);
  const allValues = new Float32Array(levels.reduce((total, count) => total + (count || rows), 0));
  const column = new Float32Array(rows);
  let used = 0;
  return Array.from(levels, (count, feature) => {
    for (let row = 0; row < rows; row++) column[row] = x[row * width + feature];
    const ranks = allRanks.subarray(feature * rows, (feature + 1) * rows);
    const space = allValues.subarray(used, used + (count || rows));
    const values = count > 0 ? codeCategories(column, ranks, space) : rankNumbers(column, ranks, space);
    used += values.length;
    return { ranks, values };
  });
}

function codeCategories(column: Float32Array, ranks: Int32Array, values: Float32Array): Float32Array {
  for (let code = 0; code < values.length; code++) values[code] = code;
  for (let row = 0; row < column.length; row++) ranks[row] = column[row] >= 0 ? column[row] : -1;
  return values;
}

function rankNumbers(column: Float32Array, ranks: Int32Array, space: Float32Array): Float32Array {
  space.set(column);
  space.sort();
  let distinct = 0;
  for (let at = 0; at < space.length && !Number.isNaN(space[at]); at++) {
    if (distinct === 0 || space[at] !== space[distinct - 1]) space[distinct++] = space[at];
  }
  const values = space.subarray(0, distinct);
  for (let row = 0; row < column.length; row++)
    ranks[row] = Number.isNaN(column[row]) ? -1 : rankAt(values, column[row]);
  return values;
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
