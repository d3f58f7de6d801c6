import { argmax } from "../core/arrays.js";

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

/** The share of given labels that the posterior contradicts on the surer half of the rows. */
export function confidentErrorRate(posterior: Float32Array, labels: Int32Array, classCount: number): number {
  const predicted = labels.map((_, row) => argmax(posterior, row * classCount, classCount));
  const confidence = Float32Array.from(predicted, (label, row) => posterior[row * classCount + label]);
  const least = confidence.slice().sort()[labels.length >> 1];
  let [sure, wrong] = [0, 0];
  for (let row = 0; row < labels.length; row++) {
    if (confidence[row] < least) continue;
    sure++;
    wrong += Number(predicted[row] !== labels[row]);
  }
  return wrong / (sure + 10);
}
