/** Grades of flags and of rankings, against the rows known to be wrong. Marks are 0 or 1. */
import { range, sum } from "../../src/core/arrays.js";
import { Outcome } from "../../src/core/outcomes.js";
import { type Grade, gradeOf } from "../../src/experiment/grades.js";
import type { Verdicts } from "../../src/rules/verdicts.js";

type Numbers = ArrayLike<number>;

export function flagsOf({ outcomes }: Verdicts): Uint8Array {
  return outcomes.map((outcome) => Number(outcome === Outcome.flagged));
}

export function differing(given: Int32Array, truth: Int32Array): Uint8Array {
  return Uint8Array.from(given, (label, row) => Number(label !== truth[row]));
}

export function gradeFlags(flags: Numbers, wrong: Numbers): Grade {
  return gradeOf(sum(Array.from(flags, (flag, row) => flag * wrong[row])), sum(flags), sum(wrong));
}

/** The grade of a cut at each distinct score, highest first. */
function gradeCuts(scores: Numbers, wrong: Numbers): Grade[] {
  const order = range(scores.length).sort((first, second) => scores[second] - scores[first]);
  const total = sum(wrong);
  let caught = 0;
  return Array.from(order).flatMap((row, at) => {
    caught += wrong[row];
    return scores[order[at + 1]] === scores[row] ? [] : gradeOf(caught, at + 1, total);
  });
}

/** As scikit-learn's `average_precision_score`. */
export function averagePrecision(scores: Numbers, wrong: Numbers): number {
  const cuts = gradeCuts(scores, wrong);
  return sum(cuts.map(({ precision, recall }, at) => precision * (recall - (cuts[at - 1]?.recall ?? 0))));
}

/** The most recall of any cut that has at least this precision. */
export function recallAtPrecision(scores: Numbers, wrong: Numbers, least: number): number {
  return gradeCuts(scores, wrong).findLast(({ precision }) => precision >= least)?.recall ?? 0;
}
