import { sum } from "../core/arrays.js";
import { gradeOf } from "../experiment/grades.js";
import type { Pool } from "../pool/types.js";
import { percent, whole } from "../report/numbers.js";
import { formatTable, paragraphs } from "../report/terminal.js";
import type { DemoStream } from "./stream.js";
import type { NoisyRows } from "./tables.js";

const SHOWN_FLAGS = 6;
const SHOWN_FEATURES = ["chlorides", "total_sulfur_dioxide"];

export function trainingText(pool: Pool, { rows, isWrong }: NoisyRows): string {
  return [
    "1. Train",
    `   ${whole(rows.length)} wines, each with its lab measurements and the label red or white.`,
    `   We flipped ${whole(sum(isWrong))} of those labels, because real training data is not clean either.`,
    `   A pool of ${pool.members.length} classifiers learnt from them, and estimates that ` +
      `${percent(pool.calibration.noiseRate)} are wrong.`,
  ].join("\n");
}

export function streamText({ flags, rules }: DemoStream, { rows, isWrong }: NoisyRows): string {
  const wrong = sum(isWrong);
  const { flagged, caught } = rules[0];
  const { precision, recall } = gradeOf(caught, flagged, wrong);
  const shown = flags.slice(0, SHOWN_FLAGS).map(({ row, given, suggested, score, votes }) => {
    const cast = Object.values(votes);
    return [
      row + 1,
      ...SHOWN_FEATURES.map((name) => String(rows[row][name])),
      given,
      `${cast.filter((vote) => vote === suggested).length} of ${cast.length} say ${suggested}`,
      score.toFixed(2),
      isWrong[row] ? "yes" : "no",
    ];
  });
  return paragraphs(
    [
      "2. Filter",
      `   ${whole(rows.length)} more wines stream through, with ${whole(wrong)} labels flipped. The filter is not told which.`,
      `   It flagged ${whole(flagged)} and let the rest through. The first flags:`,
    ].join("\n"),
    formatTable(["record", ...SHOWN_FEATURES, "label", "votes", "score", "flipped?"], shown),
    [
      `   Precision ${percent(precision)}: ${whole(caught)} of the ${whole(flagged)} flags are on a flipped label.`,
      `   Recall ${percent(recall)}: ${whole(caught)} of the ${whole(wrong)} flipped labels were caught.`,
    ].join("\n"),
  );
}

export function rulesText({ shadow, rules }: DemoStream, { isWrong }: NoisyRows): string {
  const arms = shadow?.scenarios[0].arms ?? [];
  const rows = rules.map(({ rule, flagged, caught }, at) => {
    const { precision, recall, f1 } = gradeOf(caught, flagged, sum(isWrong));
    const shadowVerdict = arms[at].versusProduction?.verdict ?? "in force";
    return [rule, whole(flagged), percent(precision), percent(recall), percent(f1), shadowVerdict];
  });
  return paragraphs(
    [
      "3. Compare rules",
      "   A rule decides when to flag. On a live stream nobody knows the true labels, so a shadow test",
      "   flips labels in a copy of the stream and says which rules do better or worse than the one in force.",
    ].join("\n"),
    formatTable(["rule", "flags", "precision", "recall", "F1", "shadow test"], rows),
  );
}

export const CLOSING_TEXT = `Try a table of your own:
  labelsieve audit table.csv --label COLUMN --out judged.csv

Data: Wine Quality, by Cortez, Cerdeira, Almeida, Matos and Reis (2009), CC BY 4.0.`;
