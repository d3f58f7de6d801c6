import { range, takeRows } from "../core/arrays.js";
import { createRandom, shuffle } from "../core/random.js";
import { readNoise } from "./label-noise.js";
import { combine } from "./scorer.js";
import { fitStack } from "./stack.js";
import type { Calibration } from "./types.js";

/** Rows × classes that the stack is fitted on. It has few parameters, so more would only cost time. */
const MOST_CELLS = 100_000;
const FEWEST_ROWS = 3_000;
/** A gain in log-likelihood that the stack's few weights seldom reach on features that are pure noise. */
const GAIN_OF_SKILL = 8;

/** Learns from held-out probabilities how to combine the members, and how noisy the given labels are. */
export function calibrate(
  allHeldOut: readonly Float32Array[],
  allLabels: Int32Array,
  classCount: number,
): { calibration: Calibration; hasSkill: boolean } {
  const order = shuffle(range(allLabels.length), createRandom("calibrate"));
  const rows = order.subarray(0, Math.max(FEWEST_ROWS, MOST_CELLS / classCount));
  const heldOut = allHeldOut.map((probabilities) => takeRows(probabilities, classCount, rows));
  const stack = fitStack(heldOut, takeRows(allLabels, 1, rows), classCount);
  const { power, ...noise } = readNoise(combine(allHeldOut, stack).posterior, allLabels, classCount);
  const [weights, bias] = [stack.weights, stack.bias].map((values) => values.map((value) => value * power));
  return { calibration: { weights, bias, ...noise }, hasSkill: stack.gain > GAIN_OF_SKILL };
}
