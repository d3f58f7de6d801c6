import { sum } from "../core/arrays.js";
import type { JudgeStatus } from "../rules/judge.js";
import type { JudgedBatch } from "./batches.js";
import type { Lane } from "./lane.js";
import { outcomeNotices } from "./outcome-notices.js";
import { type OutcomeSummary, OutcomeTally } from "./outcome-tally.js";
import { type ShadowSummary, summariseShadow } from "./shadow/summary.js";
import { addTallies, type ShadowTally } from "./shadow/tally.js";
import { streamNotices } from "./stream-notices.js";
import { countUnknownCategories } from "./unknown-categories.js";

/** What became of a stream that has ended. */
export interface StreamSummary extends OutcomeSummary, Pick<JudgeStatus, "noiseRate" | "threshold" | "newClasses"> {
  pool: string;
  rule: string;
  /** The rows judged while features had drifted, and the features that drifted most. */
  drift: { rows: number; features: string[] };
  /** For each column that had any: cells with a category that the pool never saw. */
  unknownCategories: { column: string; cells: number }[];
  shadow?: ShadowSummary;
  /** What the user should know, in sentences. */
  notices: string[];
}

/** Adds up one lane's batches, in memory that does not grow with their number. */
export class StreamTotals {
  private readonly outcomes: OutcomeTally;
  private readonly unknownCells: Float64Array;
  /** Each feature's highest drift level. */
  private readonly peaks = new Map<string, number>();
  private driftingRows = 0;
  private shadow?: ShadowTally;

  constructor(private readonly lane: Lane) {
    const { encoding } = lane.sieve.pool;
    this.outcomes = new OutcomeTally(encoding.classes);
    this.unknownCells = new Float64Array(encoding.columns.length);
  }

  add({ records, verdicts, shadow }: JudgedBatch): void {
    this.outcomes.add(records, verdicts);
    countUnknownCategories(records, this.unknownCells);
    if (shadow) this.shadow = addTallies(this.shadow, shadow);
    if (!verdicts.drifting.includes(1)) return;
    this.driftingRows += sum(verdicts.drifting);
    for (const { name, level } of this.lane.judge.status().drift.features) {
      this.peaks.set(name, Math.max(level, this.peaks.get(name) ?? 0));
    }
  }

  summary(): StreamSummary {
    const { pool, rule, encoder, shadow } = this.lane.sieve;
    const { noiseRate, threshold, newClasses } = this.lane.judge.status();
    const summary: StreamSummary = {
      pool: pool.version,
      rule: rule.text,
      ...this.outcomes.summary(),
      noiseRate,
      threshold,
      newClasses,
      drift: { rows: this.driftingRows, features: likeliestCauses(this.peaks) },
      unknownCategories: pool.encoding.columns
        .filter(({ kind }) => kind === "category")
        .map(({ name }, at) => ({ column: name, cells: this.unknownCells[at] }))
        .filter(({ cells }) => cells > 0),
      shadow: this.shadow && summariseShadow(this.shadow),
      notices: [],
    };
    summary.notices = [
      ...streamNotices(summary, pool),
      ...outcomeNotices(summary, rule.text),
      ...encoder.notices(),
      ...(shadow?.notices ?? []),
    ];
    return summary;
  }
}

/** One broken feature changes the predictions, and so makes sound ones look a little out of place too. */
function likeliestCauses(peaks: Map<string, number>): string[] {
  const ranked = [...peaks].sort(([, first], [, second]) => second - first);
  return ranked.filter(([, peak]) => peak > ranked[0][1] / 2).map(([name]) => name);
}
