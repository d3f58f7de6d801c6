import { argmax, sum } from "../../core/arrays.js";

/** The weight of each class among `rows`, each counted once or by its entry in `weights`. */
export function classWeights(
  labels: Int32Array,
  classCount: number,
  rows: Int32Array,
  weights?: Float64Array,
): Float64Array {
  const totals = new Float64Array(classCount);
  for (let at = 0; at < rows.length; at++) totals[labels[rows[at]]] += weights ? weights[at] : 1;
  return totals;
}

/**
 * Probabilities for a leaf or a rule: its class counts with one more row, shared among the classes of the training data,
 * so that a small leaf is not certain. `winner` is raised to the top if it is not there, since votes are the largest share.
 */
export function smoothedShares(
  counts: ArrayLike<number>,
  trainingCounts: ArrayLike<number>,
  winner = argmax(counts),
): Float32Array {
  const shares = new Float32Array(counts.length);
  let present = 0;
  for (let label = 0; label < shares.length; label++) if (trainingCounts[label] > 0) present++;
  for (let label = 0; label < shares.length; label++) {
    if (trainingCounts[label] > 0) shares[label] = counts[label] + 1 / present;
  }
  const lead = shares[winner];
  shares[winner] = 0;
  shares[winner] = Math.max(lead, shares[argmax(shares)] * 1.01, 1e-6);
  const total = sum(shares);
  return shares.map((share) => share / total);
}

/** Turns rows of votes into shares, in place. A row with no vote gets the shares of the training classes. */
export function toShares(votes: Float32Array, trainingCounts: Int32Array): Float32Array {
  const classCount = trainingCounts.length;
  for (let start = 0; start < votes.length; start += classCount) {
    const row = votes.subarray(start, start + classCount);
    if (sum(row) === 0) row.set(trainingCounts);
    for (let label = 0, total = sum(row); label < classCount; label++) row[label] /= total;
  }
  return votes;
}
