/** 0, 1, …, count − 1. */
export function range(count: number): Int32Array {
  const indices = new Int32Array(count);
  for (let index = 0; index < count; index++) indices[index] = index;
  return indices;
}

export function sum(values: ArrayLike<number>): number {
  let total = 0;
  for (let index = 0; index < values.length; index++) total += values[index];
  return total;
}

/** The position of the first largest value, counted from `start`. */
export function argmax(values: ArrayLike<number>, start = 0, count = values.length - start): number {
  let best = 0;
  for (let index = 1; index < count; index++) if (values[start + index] > values[start + best]) best = index;
  return best;
}

/** How often each of 0 … size − 1 occurs. Negative codes are not counted. */
export function tally(codes: ArrayLike<number>, size: number): Int32Array {
  const counts = new Int32Array(size);
  for (let index = 0; index < codes.length; index++) if (codes[index] >= 0) counts[codes[index]]++;
  return counts;
}

export function clamp(value: number, low: number, high: number): number {
  return Math.min(high, Math.max(low, value));
}

type NumberArray = Float32Array | Float64Array | Int32Array | Uint16Array | Uint8Array;

/** The listed rows of a row-major matrix, in the listed order. */
export function takeRows<Matrix extends NumberArray>(matrix: Matrix, width: number, rows: ArrayLike<number>): Matrix {
  const taken = new (matrix.constructor as new (length: number) => Matrix)(rows.length * width);
  for (let index = 0, to = 0; index < rows.length; index++) {
    for (let from = rows[index] * width, end = from + width; from < end; ) taken[to++] = matrix[from++];
  }
  return taken;
}

/** The reverse of `takeRows`: writes `values` over the listed rows of `matrix`. */
export function putRows(matrix: NumberArray, width: number, rows: ArrayLike<number>, values: NumberArray): void {
  for (let index = 0, from = 0; index < rows.length; index++) {
    for (let to = rows[index] * width, end = to + width; to < end; ) matrix[to++] = values[from++];
  }
}
