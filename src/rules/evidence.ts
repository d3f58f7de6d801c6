import { Outcome, REASONS, Reason } from "../core/outcomes.js";
import type { Verdicts } from "./verdicts.js";

/**
 * What is known of a batch before any rule is applied. A record that a guard has settled has its final outcome and
 * reason here. Any other is `passed` for now, with the reason none, or drift if a rule may not flag it.
 */
export type Evidence = Omit<Verdicts, "thresholds">;

export function emptyEvidence(rows: number): Evidence {
  return {
    rows,
    outcomes: new Uint8Array(rows),
    reasons: new Uint8Array(rows),
    scores: new Float32Array(rows),
    suggested: new Int32Array(rows).fill(-1),
    against: new Uint8Array(rows),
    drifting: new Uint8Array(rows),
  };
}

/** For each `Reason` code, its `Outcome` code. */
export const OUTCOME_OF_REASON = Uint8Array.from(REASONS, (_, reason) => {
  if (reason >= Reason.undecodable) return Outcome.rejected;
  if (reason >= Reason["rare-class"]) return Outcome.unjudged;
  return reason === Reason.none ? Outcome.passed : Outcome.flagged;
});

/** Gives a record its final reason, and the outcome that goes with it. */
export function conclude(batch: Pick<Verdicts, "outcomes" | "reasons">, row: number, reason: number): void {
  batch.outcomes[row] = OUTCOME_OF_REASON[reason];
  batch.reasons[row] = reason;
}
