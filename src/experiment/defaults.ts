import type { Settings } from "./settings.js";

/** An imbalance that keeps every row. */
export const AS_GIVEN = "as-given";

export const PAPER_SETTINGS: Readonly<Settings> = {
  members: "paper",
  imbalances: ["50:50", "30:70", "20:80"],
  levels: [0.05, 0.1, 0.15, 0.2],
  ratios: ["9:1", "1:1", "1:9"],
  noises: [],
  rules: ["auto"],
  testShare: 0.3,
  cleaningFolds: 10,
  keepGaps: false,
  repeats: 100,
  injections: 10,
  seed: "1",
};
