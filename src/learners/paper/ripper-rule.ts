import type { Dataset } from "../../data/batch.js";
import { RankTally } from "./rank-tally.js";
import { type RankedColumn, rankedColumns } from "./ranks.js";

const MIN_COVER = 2;

/** Holds if the feature's rank is from `low` to `high`. */
export interface RankTest {
  feature: number;
  low: number;
  high: number;
}

/** Grows and prunes single rules for the rows whose entry in `isPositive` is 1. */
export class RuleMaker {
  readonly isPositive: Int32Array;
  private readonly columns: RankedColumn[];
  private readonly tally: RankTally;
  /** log2(count + 1). */
  private readonly logs: Float64Array;
  private readonly scratch: Int32Array;
  private readonly known = new Float64Array(2);
  private readonly best = { feature: 0, low: 0, high: 0, gain: 0, positives: 0 };
  private logAccuracy = 0;

  constructor(private readonly data: Dataset) {
    this.isPositive = new Int32Array(data.rows);
    this.columns = rankedColumns(data);
    this.tally = new RankTally(this.columns, this.isPositive, 2);
    this.logs = new Float64Array(data.rows + 1).map((_, count) => Math.log2(count + 1));
    this.scratch = new Int32Array(data.rows);
  }

  /** The rows that pass every test. */
  covered(tests: RankTest[], rows: Int32Array): Int32Array {
    const { scratch } = this;
    let passing = rows;
    for (const { feature, low, high } of tests) {
      const { ranks } = this.columns[feature];
      let size = 0;
      for (let at = 0; at < passing.length; at++) {
        const row = passing[at];
        scratch[size] = row;
        size += +(ranks[row] >= low) & +(ranks[row] <= high);
      }
      passing = scratch.subarray(0, size);
    }
    return passing.slice();
  }

  positivesIn(rows: Int32Array): number {
    let positives = 0;
    for (let at = 0; at < rows.length; at++) positives += this.isPositive[rows[at]];
    return positives;
  }

  /** Adds the test with the best FOIL gain until the rule covers no negatives. */
  grow(start: RankTest[], growing: Int32Array): RankTest[] {
    const tests = [...start];
    for (let rows = this.covered(start, growing); ; ) {
      const test = this.bestTest(rows);
      if (!test) return tests;
      tests.push(test);
      rows = this.covered([test], rows);
    }
  }

  /**
   * Keeps the prefix that does best on the pruning rows: by its own Laplace accuracy or, when a rule set is revised,
   * by its accuracy over all of them.
   */
  prune(tests: RankTest[], pruning: Int32Array, measure: "own" | "overall"): RankTest[] {
    const allPositives = this.positivesIn(pruning);
    let bestWorth = (allPositives + 1) / (pruning.length + 2);
    let length = 0;
    let rows = pruning;
    for (const [index, test] of tests.entries()) {
      rows = this.covered([test], rows);
      const positives = this.positivesIn(rows);
      const trueNegatives = pruning.length - allPositives - (rows.length - positives);
      const worth =
        measure === "own" ? (positives + 1) / (rows.length + 2) : (positives + trueNegatives) / pruning.length;
      if (worth > bestWorth) {
        bestWorth = worth;
        length = index + 1;
      }
    }
    return tests.slice(0, length);
  }

  private bestTest(rows: Int32Array): RankTest | undefined {
    const { best, known } = this;
    const positives = this.positivesIn(rows);
    if (positives < MIN_COVER || positives === rows.length) return undefined;
    this.logAccuracy = this.logs[positives] - this.logs[rows.length];
    best.gain = best.positives = 0;
    for (let feature = 0; feature < this.columns.length; feature++) {
      known[0] = rows.length - positives;
      known[1] = positives;
      if (this.tally.fill(this.columns[feature], rows) > 0) this.tally.totals(known);
      if (this.data.levels[feature] > 0) this.tryCategories(feature);
      else this.tryCuts(feature);
    }
    return best.positives < MIN_COVER ? undefined : { feature: best.feature, low: best.low, high: best.high };
  }

  private tryCategories(feature: number): void {
    const { cells, occupied, size } = this.tally;
    for (let at = 0; at < size; at++) {
      const code = occupied[at];
      this.offer(feature, code, code, cells[2 * code + 1] | 0, cells[2 * code] | 0);
    }
  }

  private tryCuts(feature: number): void {
    const { cells, occupied, size } = this.tally;
    const last = this.columns[feature].values.length - 1;
    const allNegatives = this.known[0] | 0;
    const allPositives = this.known[1] | 0;
    for (let at = 0, positives = 0, negatives = 0; at < size; at++) {
      const rank = occupied[at];
      this.offer(feature, rank, last, allPositives - positives, allNegatives - negatives);
      negatives += cells[2 * rank] | 0;
      positives += cells[2 * rank + 1] | 0;
      this.offer(feature, 0, rank, positives, negatives);
    }
  }

  private offer(feature: number, low: number, high: number, positives: number, negatives: number): void {
    const { best, logs } = this;
    const gain = positives * (logs[positives] - logs[positives + negatives] - this.logAccuracy);
    if (gain <= best.gain) return;
    best.feature = feature;
    best.low = low;
    best.high = high;
    best.gain = gain;
    best.positives = positives;
  }
}
