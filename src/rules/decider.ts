import { Outcome, Reason } from "../core/outcomes.js";
import type { Profile } from "../pool/types.js";
import { conclude, type Evidence } from "./evidence.js";
import type { Rule } from "./rule.js";
import { createScoreCut, type ScoreCut } from "./score-cuts.js";
import type { Verdicts } from "./verdicts.js";
import { voteThresholds } from "./vote-thresholds.js";

const { passed } = Outcome;
const { drift, none, "suspected-mislabel": suspected, "no-skill": noSkill } = Reason;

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
    const { votesNeeded, cut } = this;
    const { rows, scores, against, drifting } = evidence;
    const outcomes = evidence.outcomes.slice();
    const reasons = evidence.reasons.slice();
    const thresholds = new Float32Array(rows);
    const verdicts = { ...evidence, outcomes, reasons, thresholds };
    for (let row = 0; row < rows; row++) {
      if (outcomes[row] !== passed) continue;
      if (votesNeeded) {
        thresholds[row] = votesNeeded[labels[row]];
        decideRow(verdicts, row, against[row] >= thresholds[row]);
      } else if (cut) {
        thresholds[row] = cut.threshold;
        decideRow(verdicts, row, scores[row] >= thresholds[row]);
        if (adapts && !drifting[row]) cut.learn(scores[row]);
      } else {
        conclude(verdicts, row, noSkill);
      }
    }
    return verdicts;
  }
}

function decideRow(verdicts: Verdicts, row: number, isSuspect: boolean): void {
  if (isSuspect) conclude(verdicts, row, verdicts.reasons[row] === drift ? drift : suspected);
  else verdicts.reasons[row] = none;
}
