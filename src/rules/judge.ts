import { argmax, takeRows } from "../core/arrays.js";
import { Outcome, Reason } from "../core/outcomes.js";
import { type Records, UNKNOWN } from "../data/batch.js";
import { stratumOf } from "../pool/baseline.js";
import { votesAgainst } from "../pool/profile.js";
import type { Profile, Scores } from "../pool/types.js";
import { Decider } from "./decider.js";
import { DriftGuard, type DriftStatus } from "./drift.js";
import { conclude, type Evidence, emptyEvidence } from "./evidence.js";
import { type FlagBits, FlagMarker, type Probes } from "./flag-bits.js";
import { NewLabels, type Sighting } from "./new-labels.js";
import type { Rule } from "./rule.js";
import { packState, restoreArray, unpackState } from "./saved-state.js";
import { Suspicion } from "./suspicion.js";
import type { Verdicts } from "./verdicts.js";

const STATE_VERSION = 1;
/** The noise estimate is a mean over about this many recent records. */
const NOISE_MEMORY = 2_000;

/** A pool, or a profile with no version, whose saved state is then taken on trust. */
type JudgedBy = Profile & { version?: string };

interface SavedJudge {
  pool?: string;
  seen: number;
  learnt: number;
  noiseRate: number;
  suspicion: ArrayBufferView;
  drift: ArrayBufferView;
  newLabels: Sighting[];
  cuts: [rule: string, state: ArrayBufferView][];
}

export interface JudgeStatus {
  /** Records seen with this pool, whatever their outcome. */
  records: number;
  /** The estimated share of wrong labels among recent records. */
  noiseRate: number;
  /** The first rule's present cut on the score. A vote rule has none. */
  threshold?: number;
  /** Labels that the pool never saw and that keep arriving. At most 128. */
  newClasses: { label: string; records: number }[];
  drift: DriftStatus;
}

/**
 * Judges one ordered stream, such as a partition, under one or more rules. A verdict depends only on the pool, its rule
 * and the records before it: not on how they were batched, on the other rules, or on a `save` and restore in between.
 */
export class Judge {
  private readonly suspicion: Suspicion;
  private readonly drift: DriftGuard;
  private readonly deciders: Decider[];
  private marker?: FlagMarker;
  private newLabels = new NewLabels();
  private seen = 0;
  private learnt = 0;
  private noiseRate: number;

  constructor(
    private readonly profile: JudgedBy,
    rules: readonly Rule[],
    saved?: Uint8Array,
  ) {
    this.deciders = rules.map((rule) => new Decider(rule, profile));
    this.suspicion = new Suspicion(profile);
    this.drift = new DriftGuard(profile);
    this.noiseRate = profile.calibration.noiseRate;
    if (saved) this.restore(unpackState(STATE_VERSION, saved));
  }

  /** The verdicts on the stream's next records, for each rule in order. */
  judge(records: Records, scores: Scores): Verdicts[] {
    const evidence = this.screen(records, scores);
    this.assessInOrder(evidence, records, scores);
    return this.deciders.map((decider) => decider.decide(evidence, records.labels, true));
  }

  /**
   * As `judge`, and with the same effect on the state, but gives only the flags. Where `probeLabels` holds a class, it
   * also asks what the flags would be under that label, and learns nothing from the answer.
   */
  flags(records: Records, scores: Scores, probeLabels: Int32Array): FlagBits {
    this.marker ??= new FlagMarker(this.deciders, this.profile.rareClasses.length, this.profile.members.length);
    const evidence = this.screen(records, scores);
    const probes = this.screenProbes(probeLabels, records, scores);
    this.assessInOrder(evidence, records, scores, probes);
    return this.marker.mark(evidence, records.labels, probes);
  }

  /** The verdicts on a whole table. The noise and the cuts are fitted to all its rows first, so their order is of no account. */
  judgeWhole(records: Records, scores: Scores): Verdicts[] {
    const evidence = this.screen(records, scores);
    const classCount = this.profile.encoding.classes.length;
    const open = openRows(evidence);
    const posterior = open.length === records.rows ? scores.posterior : takeRows(scores.posterior, classCount, open);
    if (open.length > 0) this.suspicion.settle(takeRows(records.labels, 1, open), posterior);
    for (const row of open) {
      evidence.scores[row] = this.suspicion.assess(records.labels[row], scores.posterior, row * classCount);
      evidence.suggested[row] = this.suspicion.suggested;
    }
    const openScores = takeRows(evidence.scores, 1, open);
    return this.deciders.map((decider) => {
      if (open.length > 0) decider.cut?.settle(openScores);
      return decider.decide(evidence, records.labels, false);
    });
  }

  /** Everything learnt from the stream so far, for `createJudge`. The large arrays come first, so their place never moves. */
  save(): Uint8Array {
    const state: SavedJudge = {
      pool: this.profile.version,
      suspicion: this.suspicion.state,
      drift: this.drift.state,
      seen: this.seen,
      learnt: this.learnt,
      noiseRate: this.noiseRate,
      newLabels: this.newLabels.save(),
      cuts: this.deciders.flatMap(({ rule, cut }) => (cut ? [[rule.text, cut.state]] : [])),
    };
    return packState(STATE_VERSION, state);
  }

  status(): JudgeStatus {
    return {
      records: this.seen,
      noiseRate: this.noiseRate,
      threshold: this.deciders[0]?.cut?.threshold,
      newClasses: this.newLabels.classes(this.seen),
      drift: this.drift.status(),
    };
  }

  private restore(saved: SavedJudge): void {
    if (saved.pool !== this.profile.version) return;
    this.seen = saved.seen;
    this.learnt = saved.learnt;
    this.noiseRate = saved.noiseRate;
    this.newLabels = new NewLabels(saved.newLabels);
    restoreArray(this.suspicion.state, saved.suspicion);
    restoreArray(this.drift.state, saved.drift);
    const cuts = new Map(saved.cuts);
    for (const { rule, cut } of this.deciders) {
      const state = cuts.get(rule.text);
      if (cut && state) restoreArray(cut.state, state);
    }
  }

  /** Counts votes, and settles the records that need no score: faults, unknown labels and rare classes. */
  private screen({ rows, labels, faults, unknownLabels }: Records, { votes, posterior }: Scores): Evidence {
    const evidence = emptyEvidence(rows);
    const { rareClasses } = this.profile;
    const members = this.profile.members.length;
    const classCount = rareClasses.length;
    for (let row = 0; row < rows; row++) {
      const label = labels[row];
      if (faults[row] !== Reason.none) {
        conclude(evidence, row, faults[row]);
        continue;
      }
      evidence.against[row] = votesAgainst(label, votes, row * members, members);
      if (label !== UNKNOWN) {
        if (rareClasses[label]) conclude(evidence, row, Reason["rare-class"]);
      } else if (this.newLabels.arrives(unknownLabels.get(row) ?? "", this.seen + row)) {
        conclude(evidence, row, Reason["new-class"]);
      } else {
        conclude(evidence, row, Reason["unknown-label"]);
        evidence.scores[row] = 1;
        evidence.suggested[row] = argmax(posterior, row * classCount, classCount);
      }
    }
    this.seen += rows;
    return evidence;
  }

  /** Scores each open record and then adapts to it, unless the features have drifted. A probe is scored just before. */
  private assessInOrder(evidence: Evidence, records: Records, { posterior }: Scores, probes?: Probes): void {
    const { suspicion, drift } = this;
    const { rows, labels, levels, x } = records;
    const { outcomes, reasons, scores, suggested, drifting } = evidence;
    const classCount = this.profile.rareClasses.length;
    for (let row = 0; row < rows; row++) {
      if (probes && probes.labels[row] >= 0) {
        probes.scores[row] = suspicion.assess(probes.labels[row], posterior, row * classCount);
      }
      if (outcomes[row] !== Outcome.passed) continue;
      scores[row] = suspicion.assess(labels[row], posterior, row * classCount);
      suggested[row] = suspicion.suggested;
      if (drift.samples(scores[row])) {
        drift.count(x, row * levels.length, stratumOf(argmax(posterior, row * classCount, classCount), labels[row]));
      }
      if (drift.hasDrifted()) {
        drifting[row] = 1;
        if (drift.withholdsFlags()) reasons[row] = Reason.drift;
        continue;
      }
      suspicion.learn();
      this.noiseRate += (scores[row] - this.noiseRate) / Math.min(++this.learnt + 50, NOISE_MEMORY);
    }
  }

  /** Drops the probes that could not be flagged, and counts the votes against the others. */
  private screenProbes(asked: Int32Array, { rows, faults }: Records, { votes }: Scores): Probes {
    const members = this.profile.members.length;
    const probes = { labels: asked.slice(), scores: new Float32Array(rows), against: new Uint8Array(rows) };
    for (let row = 0; row < rows; row++) {
      const label = asked[row];
      if (label < 0) continue;
      if (faults[row] !== Reason.none || this.profile.rareClasses[label]) probes.labels[row] = UNKNOWN;
      else probes.against[row] = votesAgainst(label, votes, row * members, members);
    }
    return probes;
  }
}

/**
 * `saved` is from `Judge.save`. State of another pool is dropped. After a change of rule, what was learnt of the noise
 * is kept and only the new rule's cut starts afresh. Throws an InputError if a rule does not suit the pool.
 */
export function createJudge(profile: JudgedBy, rules: readonly Rule[], saved?: Uint8Array): Judge {
  return new Judge(profile, rules, saved);
}

/** Each rule's verdicts on a table that is all in memory. Drift is not watched. */
export function judgeTable(profile: Profile, rules: readonly Rule[], records: Records, scores: Scores): Verdicts[] {
  return new Judge(profile, rules).judgeWhole(records, scores);
}

function openRows({ rows, outcomes }: Evidence): Int32Array {
  const open = new Int32Array(rows);
  let count = 0;
  for (let row = 0; row < rows; row++) if (outcomes[row] === Outcome.passed) open[count++] = row;
  return open.subarray(0, count);
}
