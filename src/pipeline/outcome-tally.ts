import { OUTCOMES, Outcome, type OutcomeName, REASONS, Reason, type ReasonName } from "../core/outcomes.js";
import type { Records } from "../data/batch.js";
import type { Verdicts } from "../rules/verdicts.js";

export interface OutcomeSummary extends Record<OutcomeName, number> {
  rows: number;
  /** Only the reasons that occurred. */
  reasons: Partial<Record<ReasonName, number>>;
  /** By given label, leaving out rejected rows and labels that the pool never saw. */
  classes: { label: string; rows: number; flagged: number; unjudged: number }[];
  /** The first few rejected rows, counted from 1. */
  firstRejected: { row: number; reason: ReasonName; detail?: string }[];
}

const REJECTIONS_KEPT = 5;

/** Counts verdicts as they are written, in memory that does not grow with their number. */
export class OutcomeTally {
  private rows = 0;
  private readonly outcomes = new Float64Array(OUTCOMES.length);
  private readonly reasons = new Float64Array(REASONS.length);
  private readonly byClass: Float64Array;
  private readonly firstRejected: OutcomeSummary["firstRejected"] = [];

  constructor(private readonly classes: readonly string[]) {
    this.byClass = new Float64Array(classes.length * OUTCOMES.length);
  }

  add({ labels, details }: Records, { rows, outcomes, reasons }: Verdicts): this {
    for (let row = 0; row < rows; row++) {
      const outcome = outcomes[row];
      this.outcomes[outcome]++;
      this.reasons[reasons[row]]++;
      if (labels[row] >= 0) this.byClass[labels[row] * OUTCOMES.length + outcome]++;
      if (outcome === Outcome.rejected && this.firstRejected.length < REJECTIONS_KEPT) {
        this.firstRejected.push({ row: this.rows + row + 1, reason: REASONS[reasons[row]], detail: details.get(row) });
      }
    }
    this.rows += rows;
    return this;
  }

  summary(): OutcomeSummary {
    const [passed, flagged, unjudged, rejected] = this.outcomes;
    const occurred = REASONS.filter((reason) => reason !== "none" && this.reasons[Reason[reason]] > 0);
    const reasons = Object.fromEntries(occurred.map((reason) => [reason, this.reasons[Reason[reason]]]));
    const classes = this.classes.map((label, index) => {
      const [passed, flagged, unjudged] = this.byClass.subarray(index * OUTCOMES.length);
      return { label, rows: passed + flagged + unjudged, flagged, unjudged };
    });
    return {
      rows: this.rows,
      passed,
      flagged,
      unjudged,
      rejected,
      reasons,
      classes,
      firstRejected: this.firstRejected,
    };
  }
}
