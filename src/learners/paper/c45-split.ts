import { clamp, sum } from "../../core/arrays.js";
import type { Dataset } from "../../data/batch.js";
import type { Split } from "./decision-tree.js";
import { RankTally } from "./rank-tally.js";
import { type RankedColumn, rankAt, rankedColumns } from "./ranks.js";

export const MIN_LEAF = 2;
/** Weka's margin in comparisons. */
export const SMALL = 1e-6;

/** Rows with their weights, which are fractions where a gap shared a row among branches. */
export interface Cases {
  rows: Int32Array;
  weights: Float64Array;
}

const WHOLE_INFORMATION = Float64Array.from({ length: 1 << 14 }, (_, count) => count * Math.log2(count || 1));

/** w · log2(w). A group's entropy in bits, times its weight, is this of its weight less this of each class's. */
function information(weight: number): number {
  const whole = weight | 0;
  if (whole === weight && whole < 1 << 14) return WHOLE_INFORMATION[whole];
  return weight < SMALL ? 0 : weight * Math.log(weight) * Math.LOG2E;
}

/** Chooses a node's test as Weka's C45ModelSelection does. */
export class SplitChooser {
  private readonly columns: RankedColumn[];
  private readonly tally: RankTally;
  private readonly known: Float64Array;
  private readonly left: Float64Array;
  /** For each feature: its gain (NaN if it offers no test), its gain ratio, and a number's ranks around its cut. */
  private readonly gains: Float64Array;
  private readonly ratios: Float64Array;
  private readonly below: Int32Array;
  private readonly above: Int32Array;
  /** Features with very many categories do not count towards the average gain, unless all are so. */
  private readonly averaged: boolean[];

  constructor(private readonly data: Dataset) {
    const width = data.levels.length;
    this.columns = rankedColumns(data);
    this.tally = new RankTally(this.columns, data.y, data.classCount);
    this.known = new Float64Array(data.classCount);
    this.left = new Float64Array(data.classCount);
    this.gains = new Float64Array(width);
    this.ratios = new Float64Array(width);
    this.below = new Int32Array(width);
    this.above = new Int32Array(width);
    this.averaged = Array.from(data.levels, (count) => count < 0.3 * data.rows);
    if (!this.averaged.includes(true)) this.averaged.fill(true);
  }

  /** The best gain ratio among tests of at least average gain. `counts` are the cases' class weights. */
  choose(cases: Cases, counts: Float64Array): Split | undefined {
    const { gains, ratios } = this;
    const total = sum(counts);
    let gainSum = 0;
    let offered = 0;
    for (let feature = 0; feature < gains.length; feature++) {
      const gaps = this.tally.fill(this.columns[feature], cases.rows, cases.weights);
      const known = gaps > 0 ? this.tally.totals(this.known) : counts;
      gains[feature] = Number.NaN;
      if (this.data.levels[feature] > 0) this.measureCategories(feature, known, total);
      else this.measureCuts(feature, known, total);
      if (Number.isNaN(gains[feature]) || !this.averaged[feature]) continue;
      gainSum += gains[feature];
      offered++;
    }
    let best = -1;
    for (let feature = 0, bestRatio = 0; feature < gains.length; feature++) {
      if (gains[feature] >= gainSum / offered - 1e-3 && ratios[feature] > bestRatio + SMALL) {
        best = feature;
        bestRatio = ratios[feature];
      }
    }
    return best < 0 ? undefined : this.splitOn(best, cases);
  }

  private splitOn(feature: number, cases: Cases): Split {
    const { values } = this.columns[feature];
    if (this.data.levels[feature] === 0) {
      // The cut is the greatest training value that does not pass the midpoint.
      return { feature, rank: rankAt(values, (values[this.below[feature]] + values[this.above[feature]]) / 2) };
    }
    this.tally.fill(this.columns[feature], cases.rows);
    const branchOf = new Int32Array(values.length).fill(-1);
    for (let branch = 0; branch < this.tally.size; branch++) branchOf[this.tally.occupied[branch]] = branch;
    return { feature, branchOf };
  }

  private measureCategories(feature: number, known: Float64Array, total: number): void {
    const { cells, occupied, size } = this.tally;
    let branchInformation = 0;
    let cellInformation = 0;
    let largeEnough = 0;
    for (let at = 0; at < size; at++) {
      const weight = this.tally.weightOf(occupied[at]);
      if (weight >= MIN_LEAF - SMALL) largeEnough++;
      branchInformation += information(weight);
      for (let label = 0; label < known.length; label++) {
        cellInformation += information(cells[occupied[at] * known.length + label]);
      }
    }
    if (largeEnough < 2) return;
    const gain = (entropy(known) - branchInformation + cellInformation) / total;
    this.record(feature, gain, branchInformation, sum(known), total);
  }

  private measureCuts(feature: number, known: Float64Array, total: number): void {
    const { cells, occupied, size } = this.tally;
    const { left } = this;
    const classCount = known.length;
    const knownTotal = sum(known);
    const least = clamp((0.1 * knownTotal) / classCount, MIN_LEAF, 25) - SMALL;
    for (let label = 0; label < classCount; label++) left[label] = 0;
    let leftTotal = 0;
    let cuts = 0;
    let bestEntropy = Number.POSITIVE_INFINITY;
    let bestLeft = 0;
    for (let at = 0; at < size - 1; at++) {
      for (let label = 0, from = occupied[at] * classCount; label < classCount; label++) {
        left[label] += cells[from + label];
        leftTotal += cells[from + label];
      }
      if (leftTotal < least) continue;
      if (knownTotal - leftTotal < least) break;
      cuts++;
      let after = information(leftTotal) + information(knownTotal - leftTotal);
      for (let label = 0; label < classCount; label++) {
        after -= information(left[label]) + information(known[label] - left[label]);
      }
      if (after < bestEntropy - SMALL * total) {
        bestEntropy = after;
        bestLeft = leftTotal;
        this.below[feature] = occupied[at];
        this.above[feature] = occupied[at + 1];
      }
    }
    if (cuts === 0) return;
    // Release 8 charges the bits that it takes to name the cut.
    const gain = (entropy(known) - bestEntropy - information(cuts) / cuts) / total;
    const branchInformation = information(bestLeft) + information(knownTotal - bestLeft);
    if (gain > SMALL) this.record(feature, gain, branchInformation, knownTotal, total);
  }

  /** Gaps count as one more branch in the split's own entropy. */
  private record(feature: number, gain: number, branchInformation: number, knownTotal: number, total: number): void {
    const splitEntropy = (information(total) - branchInformation - information(total - knownTotal)) / total;
    this.gains[feature] = gain;
    this.ratios[feature] = splitEntropy > SMALL ? gain / splitEntropy : 0;
  }
}

function entropy(counts: Float64Array): number {
  let bits = information(sum(counts));
  for (let label = 0; label < counts.length; label++) bits -= information(counts[label]);
  return bits;
}
