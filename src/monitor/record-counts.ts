import type { Counter } from "prom-client";
import { OUTCOMES, Outcome, REASONS } from "../core/outcomes.js";
import { UNKNOWN } from "../data/batch.js";
import type { JudgedRecords } from "../pipeline/batches.js";
import { countUnknownCategories } from "../pipeline/unknown-categories.js";
import type { Profile } from "../pool/types.js";
import { OUTCOME_OF_REASON } from "../rules/evidence.js";
import { LabelCap, OTHER } from "./label-cap.js";
import { CAPS, type Metrics } from "./metrics.js";

/** They outlive a pool, so that reloads cannot add series without end. */
export function createCaps(): Record<keyof typeof CAPS, LabelCap> {
  return Object.fromEntries(Object.entries(CAPS).map(([name, limit]) => [name, new LabelCap(limit)])) as ReturnType<
    typeof createCaps
  >;
}

/** Counts under one pool, in arrays, so that a record costs a few additions. `flush` moves them to the metrics. */
export class RecordCounts {
  private readonly series: {
    counter: Counter;
    labels: (Record<string, string> | undefined)[];
    counts: Float64Array;
  }[] = [];
  private readonly outcomes: Float64Array;
  private readonly reasons: Float64Array;
  private readonly classRecords: Float64Array;
  private readonly classFlags: Float64Array;
  private readonly votesAgainst: Float64Array;
  private readonly disagreements: Float64Array;
  private readonly errors: Float64Array;
  private readonly matrix: Float64Array;
  private readonly matrixSize: number;
  /** Each class's row and column in `matrix`. */
  private readonly matrixAt: Int32Array;

  private readonly unknownCategories: Float64Array;
  private readonly annotators = new Map<string, { records: number; flags: number }>();

  constructor(
    readonly profile: Profile,
    private readonly metrics: Metrics,
    private readonly caps: ReturnType<typeof createCaps>,
  ) {
    const { encoding, members } = profile;
    this.outcomes = this.track(
      metrics.records,
      OUTCOMES.map((outcome) => ({ outcome })),
    );
    this.reasons = this.track(
      metrics.reasons,
      REASONS.map((reason, code) =>
        reason === "none" ? undefined : { outcome: OUTCOMES[OUTCOME_OF_REASON[code]], reason },
      ),
    );
    const classes = cappedClasses(profile, caps.classes).map((name) => ({ class: name }));
    this.classRecords = this.track(metrics.classRecords, classes);
    this.classFlags = this.track(metrics.classFlags, classes);
    this.votesAgainst = this.track(
      metrics.votesAgainst,
      Array.from({ length: members.length + 1 }, (_, against) => ({ against: String(against) })),
    );
    this.disagreements = this.track(
      metrics.disagreements,
      members.map(({ name }) => ({ member: caps.members.of(name) })),
    );
    this.errors = this.track(metrics.estimatedErrors, [{}]);

    const matrixNames = cappedClasses(profile, caps.matrixClasses);
    const axis = [...new Set(matrixNames)];
    this.matrixSize = axis.length;
    this.matrixAt = Int32Array.from(matrixNames, (name) => axis.indexOf(name));
    this.matrix = this.track(
      metrics.estimatedLabels,
      axis.flatMap((true_class) => axis.map((given_class) => ({ true_class, given_class }))),
    );

    const categorical = encoding.columns.filter((column) => column.kind === "category" && column.levels.length > 0);
    this.unknownCategories = this.track(
      metrics.unknownCategories,
      categorical.map(({ name }) => ({ feature: caps.features.of(name) })),
    );
    if (encoding.annotator) this.annotators.set(OTHER, { records: 0, flags: 0 });
  }

  add(batch: JudgedRecords): void {
    const { records, verdicts } = batch;
    countUnknownCategories(records, this.unknownCategories);
    for (let row = 0; row < verdicts.rows; row++) {
      const outcome = verdicts.outcomes[row];
      this.outcomes[outcome]++;
      this.reasons[verdicts.reasons[row]]++;

      if (outcome !== Outcome.passed && outcome !== Outcome.flagged) continue;
      const flags = outcome === Outcome.flagged ? 1 : 0;
      this.addVotes(batch, row);
      if (records.annotators?.[row]) this.addAnnotator(records.annotators[row], flags);
      const label = records.labels[row];
      if (label === UNKNOWN) continue;
      this.classRecords[label]++;
      this.classFlags[label] += flags;
      if (!verdicts.drifting[row]) this.addEstimate(label, verdicts.suggested[row], verdicts.scores[row]);
    }
  }

  /** Also creates, at zero, every series that this pool can have. */
  flush(): void {
    for (const { counter, labels, counts } of this.series) {
      for (const [at, labelValues] of labels.entries()) if (labelValues) counter.inc(labelValues, counts[at]);
      counts.fill(0);
    }
    for (const [annotator, { records, flags }] of this.annotators) {
      this.metrics.annotatorRecords.inc({ annotator }, records);
      this.metrics.annotatorFlags.inc({ annotator }, flags);
    }
    this.annotators.clear();
  }

  private track(counter: Counter, labels: (Record<string, string> | undefined)[]): Float64Array {
    const counts = new Float64Array(labels.length);
    this.series.push({ counter, labels, counts });
    return counts;
  }

  private addVotes({ records, scores, verdicts }: JudgedRecords, row: number): void {
    const against = verdicts.against[row];
    this.votesAgainst[against]++;
    if (against === 0) return;
    const { disagreements } = this;
    const first = row * disagreements.length;
    for (let member = 0; member < disagreements.length; member++) {
      if (scores.votes[first + member] !== records.labels[row]) disagreements[member]++;
    }
  }

  private addAnnotator(given: string, flags: number): void {
    const name = this.caps.annotators.of(given);
    const counts = this.annotators.get(name) ?? { records: 0, flags: 0 };
    if (counts.records++ === 0) this.annotators.set(name, counts);
    counts.flags += flags;
  }

  /** The label is right with chance 1 − score. The rest goes to the likeliest other class, which is exact for two. */
  private addEstimate(label: number, suggested: number, score: number): void {
    if (suggested < 0) return;
    const given = this.matrixAt[label];
    this.matrix[given * this.matrixSize + given] += 1 - score;
    this.matrix[this.matrixAt[suggested] * this.matrixSize + given] += score;
    this.errors[0] += score;
  }
}

/** The largest classes keep their names, so every worker and replica caps alike. */
function cappedClasses({ encoding, classCounts }: Profile, cap: LabelCap): string[] {
  const bySize = [...encoding.classes.keys()].sort((left, right) => classCounts[right] - classCounts[left]);
  for (const label of bySize) cap.of(encoding.classes[label]);
  return encoding.classes.map((name) => cap.of(name));
}
