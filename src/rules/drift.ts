import { sum } from "../core/arrays.js";
import { featureNames } from "../data/encoding.js";
import { isMinor, type WatchedFeature } from "../pool/baseline.js";
import { ABSENT_BIN, BINS, binOf } from "../pool/binning.js";
import type { Profile } from "../pool/types.js";
import { type Shift, ShiftTest } from "./shift-test.js";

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
  /** The share of recent records in which it is a gap, or a category that the pool never saw. */
  absent: number;
}

/** Half of the records are counted. The counts are tested, and then faded, after each block of records. */
const BLOCK = 128;
const FADE = 0.75;
/** Drift begins when a feature's shift times its importance, a rough share of records misjudged, reaches this. */
const HARM = 0.01;
/** Drift ends when the level falls below this. */
const RECOVERY = 0.5;
/** Under drift, flags stand while at most this share of recent records have a score that `auto` might flag. */
const TOLERATED_SUSPECTS = 0.035;
const SUSPECT_SCORE = 0.25;
const SUSPECT_MEMORY = 200;

/** Places in `state`. After them come each feature's level, each stratum's records and each feature's bins. */
const [IN_BLOCK, ACTIVE, SUSPECTS, SQUARED_WEIGHT, SCALARS] = [0, 1, 2, 3, 4];

/** Tells a stale pool from worse labels, by watching the features that the pool relies on. Its state is a few kilobytes. */
export class DriftGuard {
  /** Live: copy it to save, and set it to restore. */
  readonly state: Float64Array;
  private readonly watched: WatchedFeature[];
  private readonly test: ShiftTest;
  private readonly levels: Float64Array;
  private readonly strata: Float64Array;
  private readonly counts: Float64Array;

  /** With no baseline in the profile, nothing is watched. */
  constructor(private readonly profile: Profile) {
    const { watched, stratumRows } = profile.baseline ?? { watched: [], stratumRows: new Float32Array(0) };
    const strataAt = SCALARS + watched.length;
    const countsAt = strataAt + stratumRows.length;
    this.watched = watched;
    this.test = new ShiftTest(stratumRows);
    this.state = new Float64Array(countsAt + watched.length * BINS);
    this.levels = this.state.subarray(SCALARS, strataAt);
    this.strata = this.state.subarray(strataAt, countsAt);
    this.counts = this.state.subarray(countsAt);
  }

  /** Takes in the next record's score, and says whether its features are to be passed to `count`. */
  samples(score: number): boolean {
    if (this.watched.length === 0) return false;
    const { state } = this;
    state[SUSPECTS] += (+(score >= SUSPECT_SCORE) - state[SUSPECTS]) / SUSPECT_MEMORY;
    if (state[IN_BLOCK] === BLOCK) this.endBlock();
    // Two in and two out, so that two producers that take turns are both seen.
    return (state[IN_BLOCK]++ & 2) === 0;
  }

  /** Counts the record whose features start at `x[start]`. */
  count(x: Float32Array, start: number, stratum: number): void {
    const { watched, counts } = this;
    this.strata[stratum]++;
    for (let at = 0; at < watched.length; at++)
      counts[at * BINS + binOf(watched[at], x[start + watched[at].feature])]++;
  }

  hasDrifted(): boolean {
    return this.state[ACTIVE] === 1;
  }

  /** True when drift may be the cause of the suspects, which then go unjudged. */
  withholdsFlags(): boolean {
    return this.hasDrifted() && this.state[SUSPECTS] > TOLERATED_SUSPECTS;
  }

  status(): DriftStatus {
    const names = featureNames(this.profile.encoding.columns);
    const weight = Math.max(1, sum(this.strata));
    const features = this.watched.map(({ feature }, at) => ({
      name: names[feature],
      level: this.levels[at],
      absent: this.counts[at * BINS + ABSENT_BIN] / weight,
    }));
    return { active: this.hasDrifted(), level: Math.max(0, ...this.levels), features };
  }

  private endBlock(): void {
    const { state, watched, levels, strata, counts, test } = this;
    state[IN_BLOCK] = 0;
    state[SQUARED_WEIGHT] += BLOCK / 2;
    test.setWindow(strata, state[SQUARED_WEIGHT]);
    this.setLevels(watched.map((feature, at) => test.shiftOf(feature, counts, at * BINS)));
    state[ACTIVE] = +levels.some((level) => level >= (this.hasDrifted() ? RECOVERY : 1));
    state[SQUARED_WEIGHT] *= FADE ** 2;
    for (let at = SCALARS + watched.length; at < state.length; at++) state[at] *= FADE;
  }

  /** A minor feature counts with the importance of them all, for as much of its shift as over a third of them share. */
  private setLevels(shifts: Shift[]): void {
    const { watched, levels } = this;
    const minorShifts = shifts
      .filter((_, at) => isMinor(watched[at]))
      .map(({ likely }) => likely)
      .sort((first, second) => second - first);
    const shared = minorShifts[Math.ceil(minorShifts.length / 3)] ?? 0;
    const minorImportance = this.profile.baseline?.minorImportance ?? 0;
    for (const [at, feature] of watched.entries()) {
      const together = isMinor(feature) ? Math.min(shifts[at].likely, shared) * minorImportance : 0;
      levels[at] = Math.max(shifts[at].sure * feature.importance, together) / HARM;
    }
  }
}
