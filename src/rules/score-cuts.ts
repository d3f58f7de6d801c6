import { clamp } from "../core/arrays.js";
import type { Profile } from "../pool/types.js";
import type { ScoreRule } from "./rule.js";

/** A threshold on the score that follows the stream. All that it has learnt is in `state`. */
export interface ScoreCut {
  readonly state: Float64Array;
  /** Flag at this score or above. */
  readonly threshold: number;
  learn(score: number): void;
  /** Fits a whole table at once. */
  settle(scores: Float32Array): void;
}

/** Records over which the past fades to a third. */
const MEMORY = 1500;
const NOTHING_FLAGGED = 2;
const MOST_CAUTION = 2.5;

export function createScoreCut(rule: ScoreRule, profile: Pick<Profile, "accuracy" | "calibration">): ScoreCut {
  if (rule.kind === "auto") return new BestF1Cut(profile.accuracy);
  if (rule.kind === "budget") return new BudgetCut(rule.share);
  return new PrecisionCut(rule.share, profile.calibration.noiseRate);
}

const LOWEST_BALANCE = 0.25;
/** Where the pool contradicts more of its training labels than this, `auto` lowers its cut. */
const HEAVY_DISAGREEMENT = 0.27;
const MOST_HIDDEN_ODDS = 6;

/** Expected F1 peaks at a threshold of half its best value (Lipton et al., 2014). */
class BestF1Cut implements ScoreCut {
  /** Fading sums of the flagged scores, the flags, all scores, the records and the squared scores. */
  readonly state = Float64Array.of(3.5, 5, 5, 50, 3);
  /**
   * Labels that are this often contradicted come from people who guess at hard cases. The pool learns those mistakes as
   * ambiguity, so the score understates the odds of a wrong label by about this factor.
   */
  private readonly hiddenOdds: number;

  constructor(accuracy: number) {
    this.hiddenOdds = clamp(Math.exp(22 * (1 - accuracy - HEAVY_DISAGREEMENT)), 1, MOST_HIDDEN_ODDS);
  }

  get threshold(): number {
    const { state } = this;
    const balance = Math.max(LOWEST_BALANCE, state[0] / (state[1] + state[2] + 1e-6));
    const cut = scaleOdds(balance, 1 / this.hiddenOdds);
    const mean = state[2] / state[3];
    if (cut >= mean) return cut;
    // Scores that hardly tell records apart would get the best F1 by flagging all. Their cut stays near their mean.
    const explained = (state[4] / state[3] - mean * mean) / (mean * (1 - mean) + 1e-9);
    return Math.max(cut, mean * (1 - 4 * explained ** 2));
  }

  learn(score: number): void {
    this.add(score, this.threshold, 1 - 1 / MEMORY);
  }

  settle(scores: Float32Array): void {
    for (let round = 0; round < 8; round++) {
      const { threshold } = this;
      this.state.fill(0);
      for (const score of scores) this.add(score, threshold, 1);
    }
  }

  private add(score: number, threshold: number, kept: number): void {
    const { state } = this;
    // The trace keeps the sums clear of denormal numbers through a long spell with no flags.
    const flagged = score >= threshold ? 1 : 1e-12;
    state[0] = state[0] * kept + score * flagged;
    state[1] = state[1] * kept + flagged;
    state[2] = state[2] * kept + score;
    state[3] = state[3] * kept + 1;
    state[4] = state[4] * kept + score * score;
  }
}

/** Four bins for each doubling of the odds, from 2^−EDGE to 2^EDGE. */
const EDGE = 24;
const BINS = 8 * EDGE;
const REVIEW_EVERY = 64;
const [LOW, HIGH, SEEN, SURPLUS] = [BINS, BINS + 1, BINS + 2, BINS + 3];

/**
 * A cut that is read off a fading histogram of the scores. The bin in which the balance runs out is flagged only while
 * there is a surplus, so scores that crowd together still come to the right total.
 */
abstract class HistogramCut implements ScoreCut {
  readonly state = new Float64Array(BINS + 4);

  constructor(
    protected readonly share: number,
    start: number,
  ) {
    this.state.fill(start, LOW, HIGH + 1);
  }

  get threshold(): number {
    return this.state[this.state[SURPLUS] > 0 ? LOW : HIGH];
  }

  learn(score: number): void {
    const { state } = this;
    state[SURPLUS] += this.earns(score, score >= this.threshold);
    state[binOf(score)]++;
    // A young stream is reviewed more often. Both are powers of two, since the remainder of a double is slow.
    const every = ++state[SEEN] < 8 * REVIEW_EVERY ? REVIEW_EVERY / 8 : REVIEW_EVERY;
    if ((state[SEEN] & (every - 1)) === 0) this.review();
  }

  private review(): void {
    const { state } = this;
    const kept = state[SEEN] <= 8 * REVIEW_EVERY ? 1 : 1 - REVIEW_EVERY / MEMORY;
    let total = 0;
    for (let bin = 0; bin < BINS; bin++) {
      state[bin] = state[bin] > 1e-6 ? state[bin] * kept : 0;
      total += state[bin];
    }
    state[SURPLUS] *= kept;
    const bin = this.lastAffordableBin(total, state[SURPLUS]);
    state[LOW] = scoreAt(bin);
    state[HIGH] = scoreAt(bin + 1);
  }

  settle(scores: Float32Array): void {
    const sorted = scores.slice().sort();
    let balance = 0;
    for (const score of sorted) balance += this.earns(score, false);
    this.state.fill(NOTHING_FLAGGED, LOW, HIGH + 1);
    for (let at = sorted.length - 1; at >= 0; at--) {
      balance += this.earns(sorted[at], true) - this.earns(sorted[at], false);
      if (balance < -1e-6) break;
      if (at === 0 || sorted[at - 1] < sorted[at]) this.state.fill(sorted[at], LOW, HIGH + 1);
    }
  }

  /** What a record adds to the balance, which the rule keeps at or above zero. */
  protected abstract earns(score: number, isFlagged: boolean): number;

  /** The bin in which the balance would have run out, had the recent records been flagged from the top down. */
  private lastAffordableBin(total: number, surplus: number): number {
    let balance = total * this.earns(0, false) + surplus;
    for (let bin = BINS - 1; bin >= 0; bin--) {
      const score = MIDDLES[bin];
      const change = this.state[bin] * (this.earns(score, true) - this.earns(score, false));
      if (change < 0 && balance + change < 0) return bin;
      balance += change;
    }
    return 0;
  }
}

const odds = new Float32Array(1);
const oddsBits = new Int32Array(odds.buffer);

/** A float's exponent and first two bits of fraction serve as its logarithm, at a fifth of the cost. */
function binOf(score: number): number {
  odds[0] = score / (1 - score);
  return Math.max(0, Math.min(BINS - 1, (oddsBits[0] >> 21) - 4 * (127 - EDGE)));
}

function scoreAt(bin: number): number {
  const doublings = Math.floor(bin / 4);
  return 1 / (1 + 2 ** (EDGE - doublings) / (1 + bin / 4 - doublings));
}

const MIDDLES = Float64Array.from({ length: BINS }, (_, bin) => scoreAt(bin + 0.5));

/** Flags as many as it can while their mean score, taken cautiously, stays at `share`. */
class PrecisionCut extends HistogramCut {
  /** A pool that learnt from noisy labels was sharpened by a guess, so a promise divides its odds by this. */
  private readonly caution: number;
  /** The score that pays for itself. */
  private readonly even: number;

  constructor(share: number, trainingNoise: number) {
    super(share, 1);
    this.caution = clamp(25 * trainingNoise, 1, MOST_CAUTION);
    this.even = scaleOdds(share, this.caution);
  }

  override get threshold(): number {
    // A record far below the target spends much of the balance and is seldom worth a look.
    return clamp(super.threshold, this.even / 2, this.even);
  }

  protected earns(score: number, isFlagged: boolean): number {
    return isFlagged ? scaleOdds(score, 1 / this.caution) - this.share : 0;
  }
}

function scaleOdds(chance: number, factor: number): number {
  return (chance * factor) / (chance * factor + 1 - chance);
}

/** Flags the most suspect `share` of the records. */
class BudgetCut extends HistogramCut {
  constructor(share: number) {
    super(share, NOTHING_FLAGGED);
  }

  /** Scores that outrun the histogram would otherwise overspend until the next review. */
  override get threshold(): number {
    return this.state[SURPLUS] < -1 - (this.share * Math.min(this.state[SEEN], MEMORY)) / 8
      ? NOTHING_FLAGGED
      : super.threshold;
  }

  protected earns(_score: number, isFlagged: boolean): number {
    return this.share - Number(isFlagged);
  }
}
