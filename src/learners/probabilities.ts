/** Makes each row sum to 1, in place. A row of zeros becomes equal shares. */
export function normaliseRows<Matrix extends Float32Array | Float64Array>(values: Matrix, width: number): Matrix {
  for (let start = 0; start < values.length; start += width) {
    let total = 0;
    for (let at = start; at < start + width; at++) total += values[at];
    for (let at = start; at < start + width; at++) values[at] = total > 0 ? values[at] / total : 1 / width;
  }
  return values;
}

/** Turns each row of scores into probabilities, in place. */
export function softmaxRows(values: Float32Array, width: number): Float32Array {
  for (let start = 0; start < values.length; start += width) {
    let top = values[start];
    for (let at = start; at < start + width; at++) top = Math.max(top, values[at]);
    for (let at = start; at < start + width; at++) values[at] = Math.exp(values[at] - top);
  }
  return normaliseRows(values, width);
}
