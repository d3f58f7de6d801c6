import { argmax, range, takeRows } from "../core/arrays.js";
import { knob } from "../core/knob.js";
import { createRandom, shuffle } from "../core/random.js";
import { combine } from "./scorer.js";
import { fitStack } from "./stack.js";
import type { Calibration } from "./types.js";

/** Rows × classes that the stack is fitted on. It has few parameters, so more would only cost time. */
const MOST_CELLS = 150_000;
const FEWEST_ROWS = 3_000;
/** A gain in log-likelihood that the stack's few weights seldom reach on features that are pure noise. */
const GAIN_OF_SKILL = 5;

/** Learns from held-out probabilities how to combine the members, and how noisy the given labels are. */
export function calibrate(
  allHeldOut: readonly Float32Array[],
  allLabels: Int32Array,
  classCount: number,
): { calibration: Calibration; hasSkill: boolean } {
  const size = Math.max(FEWEST_ROWS, MOST_CELLS / classCount);
  const rows = shuffle(range(allLabels.length), createRandom("calibrate")).subarray(0, size);
  const heldOut = allHeldOut.map((probabilities) => takeRows(probabilities, classCount, rows));
  const labels = takeRows(allLabels, 1, rows);
  const fitted = fitStack(heldOut, labels, classCount);
  const contradicted = confidentErrorRate(combine(heldOut, fitted).posterior, labels, classCount);
  const power =
    knob("sh0", 1) + knob("sh1", 0.4) * Math.min(1, contradicted / knob("shAt", 0.03)) + knob("sh2", 2) * contradicted;
  const stack = {
    weights: fitted.weights.map((weight) => weight * power),
    bias: fitted.bias.map((bias) => bias * power),
  };
  const { posterior } = combine(heldOut, stack);
  const prior = new Float64Array(classCount).fill(0.5 / (labels.length + 0.5 * classCount));
  for (let at = 0; at < posterior.length; at++)
    prior[at % classCount] += posterior[at] / (labels.length + 0.5 * classCount);
  const transition = estimateTransition(posterior, labels, fitted.transition, prior);
  const noiseRate = prior.reduce(
    (total, share, label) => total + share * (1 - transition[label * classCount + label]),
    0,
  );
  return { calibration: { ...stack, prior, transition, noiseRate }, hasSkill: fitted.gain > GAIN_OF_SKILL };
}

/** The share of given labels that the stack contradicts, among the more confident half of each predicted class. */
function confidentErrorRate(posterior: Float32Array, labels: Int32Array, classCount: number): number {
  const byClass: { confidence: number; isWrong: boolean }[][] = Array.from({ length: classCount }, () => []);
  for (let row = 0; row < labels.length; row++) {
    const predicted = argmax(posterior, row * classCount, classCount);
    byClass[knob("hByClass", 0) ? predicted : 0].push({
      confidence: posterior[row * classCount + predicted],
      isWrong: predicted !== labels[row],
    });
  }
  const confident = byClass.flatMap((rows) =>
    rows.sort((a, b) => b.confidence - a.confidence).slice(0, rows.length * knob("hShare", 0.5)),
  );
  return confident.filter((row) => row.isWrong).length / Math.max(1, confident.length);
}

function estimateTransition(
  posterior: Float32Array,
  labels: Int32Array,
  start: Float64Array,
  prior: Float64Array,
): Float64Array {
  const classCount = prior.length;
  let transition = start;
  for (let round = 0; round < 12; round++) {
    const counts = start.map((_, at) => 0.9 * Number(at % (classCount + 1) === 0) + 0.1 * prior[at % classCount]);
    for (let row = 0; row < labels.length; row++) {
      let total = 0;
      for (let actual = 0; actual < classCount; actual++)
        total += posterior[row * classCount + actual] * transition[actual * classCount + labels[row]];
      for (let actual = 0, at = labels[row]; actual < classCount; actual++, at += classCount)
        counts[at] += (posterior[row * classCount + actual] * transition[at]) / total;
    }
    const totals = new Float64Array(classCount);
    for (let at = 0; at < counts.length; at++) totals[Math.floor(at / classCount)] += counts[at];
    transition = counts.map((count, at) => count / totals[Math.floor(at / classCount)]);
  }
  return transition;
}
