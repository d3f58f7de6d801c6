/**
 * Figures from the tables of "Label Noise Detection under the Noise at Random Model with Ensemble Filters". Its table of
 * F1 changes, in points, is paper-f1-change.csv.
 */
import { readFileSync } from "node:fs";

/** Rows of each table after the gaps and the consensus cleaning were taken out. */
export const ROWS_AFTER_CLEANING = new Map(
  Object.entries({
    arcene: 199,
    "breast-c": 673,
    column2C: 308,
    credit: 644,
    "cylinder-bands": 276,
    diabetes: 720,
    "eeg-eye-state": 14979,
    glass0: 214,
    glass1: 212,
    "heart-c": 289,
    "heart-statlog": 262,
    "hill-valley": 1184,
    ionosphere: 345,
    "kr-vs-kp": 3194,
    mushroom: 5644,
    pima: 732,
    sonar: 206,
    "steel-plates-fault": 1941,
    "tic-tac-toe": 958,
    voting: 228,
  }),
);

/** The problems with a significant Friedman test, of 76 at each imbalance. */
export const FRIEDMAN = { repeats: 100, problems: 76, significant: { "50:50": 14, "30:70": 51, "20:80": 67 } };

/** At 20:80 and 15% noise: the second ratio's wins, ties and losses against the first, over 19 tables. */
export const WILCOXON = [
  { first: "9:1", second: "1:1", counts: "18/0/1" },
  { first: "9:1", second: "1:9", counts: "19/0/0" },
  { first: "1:1", second: "1:9", counts: "19/0/0" },
];

/** The best thresholds that the text names, at 9:1 and 15% noise, for 50:50, 30:70 and 20:80. */
export const BEST_THRESHOLDS = { arcene: [7, 5, 3], pima: [8, 6, 4] };

export const F1_CHANGES = readFileSync(new URL("paper-f1-change.csv", import.meta.url), "utf8")
  .trim()
  .split(/\r?\n/)
  .slice(1)
  .map((line) => {
    const [dataset, level, ratio, points] = line.split(",");
    return { dataset, level: Number(level), ratio, change: Number(points) / 100 };
  });
