import { Outcome, Reason } from "../core/outcomes.js";
import type { Profile } from "../pool/types.js";
import { conclude, type Evidence } from "./evidence.js";
import type { Rule } from "./rule.js";
import { createScoreCut, type ScoreCut } from "./score-cuts.js";
import type { Verdicts } from "./verdicts.js";
import { voteThresholds } from "./vote-thresholds.js";

// `passed` and the reason `none` are both 0, so a flag of 0 or 1 times these gives the codes with no branch.
const { passed, flagged } = Outcome;
const suspected = Reason["suspected-mislabel"];

/** One rule at work: it turns evidence into verdicts. */
export class Decider {
  /** A vote rule's threshold for each given class. */
  readonly votesNeeded?: Uint8Array;
  /** A score rule's cut, and what it has learnt. A pool with no skill has none, and then nothing is flagged. */
  readonly cut?: ScoreCut;

  /** Throws an InputError if the rule does not suit the pool. */
  constructor(
    readonly rule: Rule,
    profile: Profile,
  ) {
    if (rule.kind === "votes") this.votesNeeded = voteThresholds(rule, profile);
    else if (profile.hasSkill) this.cut = createScoreCut(rule, profile);
  }

  /** With `adapts`, the cut learns from each record after judging it, unless the features have drifted. */
  decide(evidence: Evidence, labels: Int32Array, adapts: boolean): Verdicts {
    const verdicts = {
      ...evidence,
      outcomes: evidence.outcomes.slice(),
      reasons: evidence.reasons.slice(),
      thresholds: new Float32Array(evidence.rows),
    };
    if (this.votesNeeded) decideByVotes(verdicts, labels, this.votesNeeded);
    else if (this.cut) decideByScore(verdicts, this.cut, adapts);
    else leaveUnjudged(verdicts);
    if (evidence.drifting.includes(1)) withholdFlags(verdicts, evidence.reasons);
    return verdicts;
  }
}

function decideByVotes(verdicts: Verdicts, labels: Int32Array, votesNeeded: Uint8Array): void {
  const { rows, outcomes, reasons, against, thresholds } = verdicts;
  for (let row = 0; row < rows; row++) {
    if (outcomes[row] !== passed) continue;
    const needed = votesNeeded[labels[row]];
    const isFlagged = (needed - 1 - against[row]) >>> 31;
    thresholds[row] = needed;
    outcomes[row] = isFlagged * flagged;
    reasons[row] = isFlagged * suspected;
  }
}

function decideByScore(verdicts: Verdicts, cut: ScoreCut, adapts: boolean): void {
  const { rows, outcomes, reasons, scores, drifting, thresholds } = verdicts;
  for (let row = 0; row < rows; row++) {
    if (outcomes[row] !== passed) continue;
    thresholds[row] = cut.threshold;
    const isFlagged = scores[row] >= thresholds[row] ? 1 : 0;
    outcomes[row] = isFlagged * flagged;
    reasons[row] = isFlagged * suspected;
    if (adapts && drifting[row] === 0) cut.learn(scores[row]);
  }
}

function leaveUnjudged(verdicts: Verdicts): void {
  for (let row = 0; row < verdicts.rows; row++) {
    if (verdicts.outcomes[row] === passed) conclude(verdicts, row, Reason["no-skill"]);
  }
}

function withholdFlags(verdicts: Verdicts, guarded: Evidence["reasons"]): void {
  for (let row = 0; row < verdicts.rows; row++) {
    if (guarded[row] === Reason.drift && verdicts.outcomes[row] === flagged) conclude(verdicts, row, Reason.drift);
  }
}
