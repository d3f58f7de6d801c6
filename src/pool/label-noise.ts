import { sum, tally } from "../core/arrays.js";
import { confidentErrorRate, normaliseRows } from "../learners/probabilities.js";
import type { Calibration } from "./types.js";

export type LabelNoise = Pick<Calibration, "prior" | "transition" | "noiseRate"> & {
  /** The posterior is raised to this power. */
  power: number;
};

const EM_ROUNDS = 10;
/** Clean tables with overlapping classes show about this much error on their surer rows. */
const FAINT_NOISE = 0.024;

/** Reads the noise in the given labels off a held-out posterior. */
export function readNoise(heldOut: Float32Array, labels: Int32Array, classCount: number): LabelNoise {
  const power = sharpening(confidentErrorRate(heldOut, labels, classCount), classCount);
  const posterior = normaliseRows(
    heldOut.map((chance) => Math.exp(power * Math.log(chance))),
    classCount,
  );
  const prior = new Float64Array(classCount).fill(0.5);
  for (let at = 0; at < posterior.length; at++) prior[at % classCount] += posterior[at];
  const total = sum(prior);
  for (let label = 0; label < classCount; label++) prior[label] /= total;
  const transition = estimateTransition(posterior, labels, classCount);
  const noiseRate = sum(prior.map((share, label) => share * (1 - transition[label * (classCount + 1)])));
  return { power, prior, transition, noiseRate };
}

/** Members trained on noisy labels learn the noise as ambiguity. The more noise shows, the more of that is undone. */
function sharpening(errorRate: number, classCount: number): number {
  const onset = errorRate ** 2 / (errorRate ** 2 + FAINT_NOISE ** 2);
  return 1 + (0.35 * onset + 1.3 * errorRate) * Math.log2(classCount) ** 0.25;
}

/** EM for P(given | true), from a tenth of the labels being wrong. */
function estimateTransition(posterior: Float32Array, labels: Int32Array, classCount: number): Float64Array {
  const sizes = tally(labels, classCount);
  const start = Float64Array.from(
    { length: classCount ** 2 },
    (_, at) =>
      0.9 * Number(at % (classCount + 1) === 0) + (0.1 * (sizes[at % classCount] + 1)) / (labels.length + classCount),
  );
  let transition = start;
  for (let round = 0; round < EM_ROUNDS; round++) {
    const counts = start.slice();
    for (let row = 0; row < labels.length; row++) {
      const [first, given] = [row * classCount, labels[row]];
      let total = 0;
      for (let actual = 0; actual < classCount; actual++)
        total += posterior[first + actual] * transition[actual * classCount + given];
      for (let actual = 0, at = given; actual < classCount; actual++, at += classCount) {
        counts[at] += (posterior[first + actual] * transition[at]) / total;
      }
    }
    transition = normaliseRows(counts, classCount);
  }
  return transition;
}
