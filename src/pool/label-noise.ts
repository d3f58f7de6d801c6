import { argmax, sum, tally } from "../core/arrays.js";
import { knob } from "../core/knob.js";
import { normaliseRows } from "../learners/probabilities.js";
import type { Calibration } from "./types.js";

export type LabelNoise = Pick<Calibration, "prior" | "transition" | "noiseRate" | "hiddenOdds"> & {
  /** The posterior is raised to this power. */
  power: number;
};

const EM_ROUNDS = 10;

/** Reads the noise in the given labels off a held-out posterior. */
export function readNoise(heldOut: Float32Array, labels: Int32Array, classCount: number): LabelNoise {
  const sure = confidentErrorRate(heldOut, labels, classCount, knob("hShare", 0.5));
  const all = confidentErrorRate(heldOut, labels, classCount, 1);
  const power = sharpening(sure, classCount);
  const hiddenOdds = Math.exp(knob("ho1", 0) * sure * Math.max(0, all - sure) + knob("ho2", 1000) * (sure * Math.max(0, all - sure)) ** 2 + knob("ho3", 0) * Math.max(0, all - 0.3));
  const posterior = normaliseRows(heldOut.map((chance) => Math.exp(power * Math.log(chance))), classCount);
  const prior = new Float64Array(classCount).fill(0.5);
  for (let at = 0; at < posterior.length; at++) prior[at % classCount] += posterior[at];
  const total = sum(prior);
  for (let label = 0; label < classCount; label++) prior[label] /= total;
  const transition = estimateTransition(posterior, labels, classCount);
  const noiseRate = sum(prior.map((share, label) => share * (1 - transition[label * (classCount + 1)])));
  return { hiddenOdds: Math.min(hiddenOdds, knob("hoMost", 4)), power, prior, transition, noiseRate };
}

/** Members trained on noisy labels learn the noise as ambiguity. The more noise shows, the more of that is undone. */
function sharpening(errorRate: number, classCount: number): number {
  const onset = errorRate ** 2 / (errorRate ** 2 + knob("shAt", 0.02) ** 2);
  const gain = knob("sh1", 0.25) * onset + knob("sh2", 1) * errorRate + knob("sh3", 5) * errorRate ** 2;
  return knob("sh0", 1) + gain * Math.log2(classCount) ** knob("shK", 0);
}

/** The share of given labels that the posterior contradicts on the rows where it is most sure. */
function confidentErrorRate(posterior: Float32Array, labels: Int32Array, classCount: number, share: number): number {
  const predicted = labels.map((_, row) => argmax(posterior, row * classCount, classCount));
  const confidence = Float32Array.from(predicted, (label, row) => posterior[row * classCount + label]);
  const least = confidence.slice().sort()[Math.floor(labels.length * (1 - share))];
  let [sure, wrong] = [0, 0];
  for (let row = 0; row < labels.length; row++) {
    if (confidence[row] < least) continue;
    sure++;
    wrong += Number(predicted[row] !== labels[row]);
  }
  return wrong / (sure + knob("hRows", 10));
}

/** EM for P(given | true), from a tenth of the labels being wrong. */
function estimateTransition(posterior: Float32Array, labels: Int32Array, classCount: number): Float64Array {
  const sizes = tally(labels, classCount);
  const start = Float64Array.from(
    { length: classCount ** 2 },
    (_, at) => 0.9 * Number(at % (classCount + 1) === 0) + (0.1 * (sizes[at % classCount] + 1)) / (labels.length + classCount),
  );
  let transition = start;
  for (let round = 0; round < EM_ROUNDS; round++) {
    const counts = start.slice();
    for (let row = 0; row < labels.length; row++) {
      const [first, given] = [row * classCount, labels[row]];
      let total = 0;
      for (let actual = 0; actual < classCount; actual++) total += posterior[first + actual] * transition[actual * classCount + given];
      for (let actual = 0, at = given; actual < classCount; actual++, at += classCount) {
        counts[at] += (posterior[first + actual] * transition[at]) / total;
      }
    }
    transition = normaliseRows(counts, classCount);
  }
  return transition;
}
