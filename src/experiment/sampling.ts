import { sum, tally } from "../core/arrays.js";
import { type Random, shuffle } from "../core/random.js";
import type { Dataset } from "../data/batch.js";
import { AS_GIVEN } from "./defaults.js";
import { minorityShareOf } from "./settings.js";

type Labels = Pick<Dataset, "y" | "classCount">;

/** Marks the minority: the rarer class of two. Of more classes, the rarer half stand in for it together. */
export function minorityClasses({ y, classCount }: Labels): boolean[] {
  const counts = Array.from(tally(y, classCount));
  const rarestFirst = [...counts.keys()].filter((label) => counts[label] > 0).sort((a, b) => counts[a] - counts[b]);
  const minority = new Set(rarestFirst.slice(0, rarestFirst.length / 2));
  return counts.map((_, label) => minority.has(label));
}

/** The rows of the minority and of the majority. */
export function sideSizes(classCounts: ArrayLike<number>, isMinority: readonly boolean[]): [number, number] {
  const minority = sum(isMinority.map((is, label) => (is ? classCounts[label] : 0)));
  return [minority, sum(classCounts) - minority];
}

/**
 * The rows that each class keeps at an imbalance. The side that exceeds its share is undersampled, so the minority
 * stays the minority. The paper's text undersamples the majority only, which could not make 45:55 into 20:80.
 */
export function undersampledCounts(data: Labels, isMinority: readonly boolean[], imbalance: string): Int32Array {
  const counts = tally(data.y, data.classCount);
  if (imbalance === AS_GIVEN) return counts;
  const share = minorityShareOf(imbalance);
  const [minority, majority] = sideSizes(counts, isMinority);
  const total = Math.min(minority / share, majority / (1 - share));
  return counts.map((count, label) =>
    Math.round(count * total * (isMinority[label] ? share / minority : (1 - share) / majority)),
  );
}

/** Draws `counts[c]` rows of each class c and splits each class alike. Both parts come shuffled. */
export function drawSplit(data: Labels, counts: Int32Array, testShare: number, random: Random) {
  const parts = shuffledClasses(data, random).map((rows, label) => {
    const testRows = Math.round(counts[label] * testShare);
    return { test: rows.slice(0, testRows), training: rows.slice(testRows, counts[label]) };
  });
  const joined = (part: "test" | "training") =>
    shuffle(
      parts.flatMap((rows) => rows[part]),
      random,
    );
  return { training: joined("training"), test: joined("test") };
}

/** Each row's fold. Every class is spread evenly over the folds. */
export function drawFolds(data: Labels, folds: number, random: Random): Int32Array {
  const foldOf = new Int32Array(data.y.length);
  for (const [place, row] of shuffledClasses(data, random).flat().entries()) foldOf[row] = place % folds;
  return foldOf;
}

function shuffledClasses({ y, classCount }: Labels, random: Random): number[][] {
  const classes = Array.from({ length: classCount }, (): number[] => []);
  for (const [row, label] of y.entries()) classes[label].push(row);
  return classes.map((rows) => shuffle(rows, random));
}
