import { OUTCOMES, Outcome, REASONS } from "../core/outcomes.js";
import type { Verdicts } from "../rules/verdicts.js";

/** The columns that a judged table gains. */
export const VERDICT_COLUMNS = ["sieve_outcome", "sieve_score", "sieve_suggested", "sieve_votes", "sieve_reason"];

const REASON_CELLS = REASONS.map((reason) => (reason === "none" ? "" : reason));

/**
 * One column of cells for each of `VERDICT_COLUMNS`, for `rows` verdicts from `first` on. `sieve_votes` is the number of
 * members against the label. Only a flagged row has a suggestion.
 */
export function verdictColumns(
  verdicts: Verdicts,
  classes: readonly string[],
  first = 0,
  rows = verdicts.rows - first,
): (string | number)[][] {
  const columns = VERDICT_COLUMNS.map(() => new Array<string | number>(rows));
  const [outcomes, scores, suggested, votes, reasons] = columns;
  for (let row = 0, at = first; row < rows; row++, at++) {
    outcomes[row] = OUTCOMES[verdicts.outcomes[at]];
    scores[row] = Math.round(verdicts.scores[at] * 1e6) / 1e6;
    suggested[row] = verdicts.outcomes[at] === Outcome.flagged ? classes[verdicts.suggested[at]] : "";
    votes[row] = verdicts.against[at];
    reasons[row] = REASON_CELLS[verdicts.reasons[at]];
  }
  return columns;
}

/** For `--keep passed`: 1 for each passed or unjudged row. */
export function keptRows({ outcomes }: Verdicts, first = 0, rows = outcomes.length - first): Uint8Array {
  return outcomes
    .subarray(first, first + rows)
    .map((outcome) => +(outcome === Outcome.passed || outcome === Outcome.unjudged));
}
