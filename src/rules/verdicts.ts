/** One rule's verdict on each record of a batch. */
export interface Verdicts {
  rows: number;
  /** `Outcome` codes. */
  outcomes: Uint8Array;
  /** `Reason` codes. */
  reasons: Uint8Array;
  /** The estimated chance that the label is wrong, whatever the rule. Never NaN; 0 where there is nothing to score. */
  scores: Float32Array;
  /** The score, or the number of votes, that the rule asked for. */
  thresholds: Float32Array;
  /** The likeliest class other than the given one, or −1. */
  suggested: Int32Array;
  /** How many members disagree with the label. */
  against: Uint8Array;
  /** 1 for a record that was scored while the features had drifted, whatever its outcome. */
  drifting: Uint8Array;
}
