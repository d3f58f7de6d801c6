import { sum } from "../core/arrays.js";
import { featureNames } from "../data/encoding.js";
import type { WatchedFeature } from "../pool/baseline.js";
import { ABSENT_BIN, BINS, binOf } from "../pool/binning.js";
import type { Profile } from "../pool/types.js";

export interface DriftStatus {
  /** True while features that matter to the pool differ from its training data. Adaptation has then stopped. */
  active: boolean;
  /** The largest `level` of any feature. */
  level: number;
  /** The watched features, most important first. */
  features: FeatureDrift[];
}

export interface FeatureDrift {
  name: string;
  /** Its shift, weighted by its importance to the pool. Drift begins at 1. */
  level: number;
  /** The share of recent records in which it is a gap or an unknown category. */
  absent: number;
}

/** One record in `STRIDE` is counted, and the counts are tested and then faded after each `BLOCK` counted records. */
const STRIDE = 3;
const BLOCK = 48;
const FADE = 0.6;
/** A feature has drifted when this share of its values is out of place, and that share times its importance is `HARM`. */
const LEAST_SHIFT = 0.03;
const HARM = 0.01;
/** Standard errors allowed to each bin. */
const MARGIN = 3;
/** Drift ends when the level falls below this. */
const RECOVERY = 0.5;
/** Under drift, flags stand while at most this share of recent records could get one from `auto`. */
const TOLERATED_SUSPECTS = 0.035;
const SUSPECT_SCORE = 0.25;
const SUSPECT_MEMORY = 200;

/** Places in `state`. Each feature's level follows them, and then each feature's bins. */
const [SEEN, WEIGHT, ACTIVE, SUSPECTS, LEVELS] = [0, 1, 2, 3, 4];

/** Tells a stale pool from worse labels, by the features alone. */
export class DriftGuard {
  /** Live: copy it to save, and set it to restore. */
  readonly state: Float64Array;
  private readonly watched: WatchedFeature[];
  private readonly classRows: Int32Array;
  private readonly levels: Float64Array;
  private readonly counts: Float64Array;

  constructor(private readonly profile: Profile) {
    this.watched = profile.baseline?.watched ?? [];
    this.classRows = profile.baseline?.classRows ?? new Int32Array(0);
    this.state = new Float64Array(LEVELS + this.watched.length * (1 + BINS));
    this.levels = this.state.subarray(LEVELS, LEVELS + this.watched.length);
    this.counts = this.state.subarray(LEVELS + this.watched.length);
  }

  /** Takes in the next record, whose features start at `x[start]`. */
  observe(x: Float32Array, start: number, score: number): void {
    const { state, watched, counts } = this;
    state[SUSPECTS] += (+(score >= SUSPECT_SCORE) - state[SUSPECTS]) / SUSPECT_MEMORY;
    const seen = (state[SEEN] | 0) + 1;
    state[SEEN] = seen;
    if (seen % STRIDE !== 0) return;
    for (let at = 0; at < watched.length; at++)
      counts[at * BINS + binOf(watched[at], x[start + watched[at].feature])]++;
    if (seen === STRIDE * BLOCK) this.endBlock();
  }

  hasDrifted(): boolean {
    return this.state[ACTIVE] === 1;
  }

  withholdsFlags(): boolean {
    return this.hasDrifted() && this.state[SUSPECTS] > TOLERATED_SUSPECTS;
  }

  status(): DriftStatus {
    const names = featureNames(this.profile.encoding.columns);
    const features = this.watched.map(({ feature }, at) => ({
      name: names[feature],
      level: this.levels[at],
      absent: this.counts[at * BINS + ABSENT_BIN] / Math.max(1, sum(this.counts.subarray(at * BINS, (at + 1) * BINS))),
    }));
    return { active: this.hasDrifted(), level: Math.max(0, ...this.levels), features };
  }

  private endBlock(): void {
    const { state, levels, counts } = this;
    state[SEEN] = 0;
    state[WEIGHT] += BLOCK;
    this.watched.forEach((watched, at) => {
      levels[at] = this.shiftOf(watched, at * BINS) / Math.max(LEAST_SHIFT, HARM / watched.importance);
    });
    state[ACTIVE] = +(Math.max(0, ...levels) >= (this.hasDrifted() ? RECOVERY : 1));
    state[WEIGHT] *= FADE;
    for (let at = 0; at < counts.length; at++) counts[at] *= FADE;
  }

  /** The share of recent values that no class's training rows account for. */
  private shiftOf({ counts }: WatchedFeature, start: number): number {
    const weight = this.state[WEIGHT];
    let shift = 0;
    for (let bin = 0; bin < BINS; bin++) {
      let most = 0;
      this.classRows.forEach((rows, label) => {
        if (rows === 0) return;
        const share = (counts[label * BINS + bin] + 0.5) / (rows + 1);
        most = Math.max(most, share + MARGIN * Math.sqrt(share * (1 - share) * (1 / rows + 1 / weight)));
      });
      shift += Math.max(0, this.counts[start + bin] / weight - most);
    }
    return shift;
  }
}
