import { counted } from "../report/numbers.js";
import { type Grade, meanGrades } from "./grades.js";
import { noiseConditions, type Settings } from "./settings.js";
import type { Trial } from "./split.js";

/** One table at one imbalance, under one kind and level of noise. */
export interface Cell {
  dataset: string;
  imbalance: string;
  level: number;
  /** A noise ratio such as "9:1", or a noise model. */
  ratio: string;
  /** Means over the repeats: each vote threshold from 1, then `Settings.rules`. */
  grades: Grade[];
  /** By repeat; absent where the noise could not be put in. */
  majorityF1: (number | undefined)[];
}

/** Averages a table's splits at one imbalance. A cell that no repeat could fill is left out, and a notice says so. */
export function cellsOf(dataset: string, imbalance: string, splits: Trial[][], settings: Settings) {
  const cells: Cell[] = [];
  const notices: string[] = [];
  for (const [at, { level, ratio }] of noiseConditions(settings).entries()) {
    const trials = splits.map((split) => split[at]);
    const skipped = trials.filter((trial) => "skipped" in trial);
    const graded = trials.filter((trial) => "grades" in trial);
    if (skipped.length > 0) {
      const repeats = graded.length > 0 ? ` in ${counted(skipped.length, "repeat")}` : "";
      notices.push(
        `${dataset} at ${imbalance}: noise ${ratio} at ${level} is left out${repeats}: ${skipped[0].skipped}`,
      );
    }
    if (graded.length === 0) continue;
    const majorityF1 = trials.map((trial) => ("grades" in trial ? trial.majorityF1 : undefined));
    cells.push({
      dataset,
      imbalance,
      level,
      ratio,
      grades: meanGrades(graded.map(({ grades }) => grades)),
      majorityF1,
    });
  }
  return { cells, notices };
}
