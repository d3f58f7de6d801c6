import { sum, tally } from "../core/arrays.js";
import { DOUBT } from "./scorer.js";

/** How strongly the better members are favoured. */
const FAVOUR = 6;
/** Keeps a member that says the same of every row from being blown up. */
const LEAST_VARIANCE = 0.01;

/**
 * What each member's weight is expected to be before the stack is fitted, as a multiple of the mean weight. It grows with
 * how well the member's log-probabilities follow the labels, and falls with their spread: a loud member is turned down.
 */
export function expectedShares(heldOut: readonly Float32Array[], labels: Int32Array, classCount: number): number[] {
  const prior = Float64Array.from(tally(labels, classCount), (size) => size / labels.length);
  const shares = heldOut.map((probabilities) => {
    const { covariance, spread } = followLabels(probabilities, labels, prior);
    return Math.max(1e-3, covariance / spread) ** FAVOUR / spread;
  });
  const mean = sum(shares) / shares.length;
  return shares.map((share) => share / mean);
}

/** Sums over the rows, of log-probabilities that are centred within each row. */
function followLabels(probabilities: Float32Array, labels: Int32Array, prior: Float64Array) {
  const classCount = prior.length;
  const [logs, totals] = [new Float64Array(classCount), new Float64Array(classCount)];
  let [covariance, squares] = [0, 0];
  for (let row = 0; row < labels.length; row++) {
    for (let label = 0; label < classCount; label++) {
      logs[label] = Math.log(probabilities[row * classCount + label] + DOUBT / classCount);
    }
    const mean = sum(logs) / classCount;
    for (let label = 0; label < classCount; label++) {
      const centred = logs[label] - mean;
      totals[label] += centred;
      squares += centred * centred;
      covariance += centred * (Number(label === labels[row]) - prior[label]);
    }
  }
  const scatter = squares - sum(totals.map((total) => total * total)) / labels.length;
  return { covariance, spread: Math.sqrt(Math.max(0, scatter) + LEAST_VARIANCE * labels.length) };
}
