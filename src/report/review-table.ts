import { ANSWER_RESULTS, type AnswerResult, type ReviewSummary } from "../pipeline/review/ledger.js";
import type { Measured } from "../pipeline/review/measure.js";
import { NO_FIGURE, percent, whole } from "./numbers.js";
import { paragraphs, titledTable } from "./terminal.js";

const RESULT_WORDS: Record<AnswerResult, string> = {
  recorded: "recorded",
  repeated: "already known",
  conflicting: "at odds with an earlier answer, which stands",
  unmatched: "on no flagged or sampled record",
  unreadable: "unreadable",
};

function measuredRow(name: string, figure: Measured | undefined): string[][] {
  return figure ? [[name, ...[figure.estimate, figure.low, figure.high].map((share) => percent(share))]] : [];
}

function whatIsMissing({ flagged, passed, precision, recall }: ReviewSummary): string {
  if (!precision) return "Precision needs answers on flagged records.";
  if (recall) return "";
  if (passed.reviewed === 0) return "Recall needs answers on a random sample of passed records too.";
  return flagged.wrong + passed.wrong === 0 ? "No wrong label was found, so there is no recall." : "";
}

export function formatReview(summary: ReviewSummary): string {
  const results = ANSWER_RESULTS.filter((result) => result === "recorded" || summary.answers[result] > 0);
  const outcomes = (["flagged", "passed"] as const).map((outcome) => {
    const { records, reviewed, wrong } = summary[outcome];
    return [outcome, records === undefined ? NO_FIGURE : whole(records), whole(reviewed), whole(wrong)];
  });
  return paragraphs(
    `Answers: ${results.map((result) => `${whole(summary.answers[result])} ${RESULT_WORDS[result]}`).join("; ")}.`,
    titledTable("Reviewed so far", ["outcome", "records", "reviewed", "label was wrong"], outcomes),
    titledTable(
      "Measured by review (95% intervals, if the reviewed records were picked at random)",
      ["", "estimate", "from", "to"],
      [...measuredRow("precision", summary.precision), ...measuredRow("recall", summary.recall)],
    ),
    whatIsMissing(summary),
  );
}
