import { Outcome, Reason } from "../core/outcomes.js";
import type { Decider } from "./decider.js";
import type { Evidence } from "./evidence.js";

/** Many rules' flags at once: bit r of a row is rule r's. */
export interface FlagBits {
  own: Int32Array;
  /** The flags that the record would get under its probe label. 0 where it has none. */
  probed: Int32Array;
}

/** What each record's evidence would be under another label. */
export interface Probes {
  /** A class, or a negative number for no probe. */
  labels: Int32Array;
  scores: Float32Array;
  against: Uint8Array;
}

export const MOST_RULES_AT_ONCE = 31;

/** The flags that each `Decider.decide` would give, with no verdicts built. All the vote rules together cost one look-up. */
export class FlagMarker {
  /** By given class and number of members against: the vote rules that flag. */
  private readonly voteBits: Int32Array;
  private readonly width: number;

  constructor(
    private readonly deciders: readonly Decider[],
    classCount: number,
    members: number,
  ) {
    if (deciders.length > MOST_RULES_AT_ONCE)
      throw new RangeError(`At most ${MOST_RULES_AT_ONCE} rules fit a flag word.`);
    this.width = members + 1;
    this.voteBits = new Int32Array(classCount * this.width);
    deciders.forEach(({ votesNeeded }, rule) => {
      votesNeeded?.forEach((needed, label) => {
        for (let against = needed; against <= members; against++)
          this.voteBits[label * this.width + against] |= 1 << rule;
      });
    });
  }

  mark(evidence: Evidence, labels: Int32Array, probes: Probes): FlagBits {
    const { rows, outcomes, reasons, against } = evidence;
    const { voteBits, width } = this;
    const bits = { own: new Int32Array(rows), probed: new Int32Array(rows) };
    const { own, probed } = bits;
    this.deciders.forEach(({ cut }, rule) => {
      if (cut) markByScore(cut, rule, evidence, probes, bits);
    });
    const allRules = 2 ** this.deciders.length - 1;
    for (let row = 0; row < rows; row++) {
      if (probes.labels[row] >= 0) probed[row] |= voteBits[probes.labels[row] * width + probes.against[row]];
      if (outcomes[row] === Outcome.passed) own[row] |= voteBits[labels[row] * width + against[row]];
      else own[row] = outcomes[row] === Outcome.flagged ? allRules : 0;
      if (reasons[row] === Reason.drift) own[row] = probed[row] = 0;
    }
    return bits;
  }
}

function markByScore(
  cut: NonNullable<Decider["cut"]>,
  rule: number,
  { rows, outcomes, scores, drifting }: Evidence,
  probes: Probes,
  { own, probed }: FlagBits,
): void {
  for (let row = 0; row < rows; row++) {
    const threshold = Math.fround(cut.threshold);
    if (probes.labels[row] >= 0) probed[row] |= +(probes.scores[row] >= threshold) << rule;
    if (outcomes[row] !== Outcome.passed) continue;
    own[row] |= +(scores[row] >= threshold) << rule;
    if (!drifting[row]) cut.learn(scores[row]);
  }
}
