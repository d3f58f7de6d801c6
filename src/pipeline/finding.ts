import { OUTCOMES, type OutcomeName, REASONS, type ReasonName } from "../core/outcomes.js";
import type { Profile } from "../pool/types.js";
import type { JudgedRecords } from "./batches.js";

/** One record's verdict, in names. */
export interface Finding {
  outcome: OutcomeName;
  reason: ReasonName;
  /** The label, spelt as the pool spells it if it knows it. Empty for a rejected record. */
  given: string;
  /** The likeliest class other than the given one. */
  suggested: string | null;
  /** The estimated chance that the label is wrong. */
  score: number;
  /** The score, or the number of votes against, that the rule asked for. */
  threshold: number;
  /** The class that each member predicts. Empty if the record could not be scored. */
  votes: Record<string, string>;
}

export function findingAt(
  { encoding: { classes }, members }: Profile,
  { records, scores, verdicts }: JudgedRecords,
  row: number,
): Finding {
  const votes: Finding["votes"] = {};
  if (!records.faults[row]) {
    for (let member = 0; member < members.length; member++) {
      votes[members[member].name] = classes[scores.votes[row * members.length + member]];
    }
  }
  return {
    outcome: OUTCOMES[verdicts.outcomes[row]],
    reason: REASONS[verdicts.reasons[row]],
    given: classes[records.labels[row]] ?? records.unknownLabels.get(row) ?? "",
    suggested: classes[verdicts.suggested[row]] ?? null,
    score: verdicts.scores[row],
    threshold: verdicts.thresholds[row],
    votes,
  };
}
