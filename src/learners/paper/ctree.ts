import { createRequire } from "node:module";
import { range, sum } from "../../core/arrays.js";
import type { Dataset } from "../../data/batch.js";
import type { Learner } from "../learner.js";
import { classWeights } from "./class-shares.js";
import { branchAt, compileTree, MAX_DEPTH, type Split, type TreeNode } from "./decision-tree.js";
import { RankTally } from "./rank-tally.js";
import { type RankedColumn, rankedColumns } from "./ranks.js";

/** Cephes compiles WebAssembly as it loads, so that waits until a tree needs it. */
const load = createRequire(import.meta.url);

const MIN_SPLIT = 20;
const MIN_LEAF = 7;
const MIN_LEAF_SHARE = 0.01;
const SIGNIFICANCE = 0.05;

/**
 * A conditional inference tree with the defaults of R's party: a permutation test picks the feature and decides when to
 * stop, and only then is its cut chosen. Hothorn, Hornik and Zeileis, "Unbiased recursive partitioning" (2006).
 * A gap is left out of its feature's test and follows the larger branch.
 */
export const ctree: Learner = {
  name: "ctree",
  fit: (data) => ({ model: compileTree(new InferenceTree(data).grow(range(data.rows), 0), data) }),
};

/** A quadratic statistic, which is chi-square if the feature and the class are independent. */
interface Association {
  feature: number;
  statistic: number;
  freedom: number;
}

class InferenceTree {
  private readonly columns: RankedColumn[];
  private readonly tally: RankTally;
  private readonly known: Float64Array;
  private readonly sums: Float64Array;

  constructor(private readonly data: Dataset) {
    this.columns = rankedColumns(data);
    this.tally = new RankTally(this.columns, data.y, data.classCount);
    this.known = new Float64Array(data.classCount);
    this.sums = new Float64Array(data.classCount);
  }

  grow(rows: Int32Array, depth: number): TreeNode {
    const counts = classWeights(this.data.y, this.data.classCount, rows);
    const isFinal = rows.length < MIN_SPLIT || counts.includes(rows.length) || depth === MAX_DEPTH;
    const feature = isFinal ? undefined : this.significantFeature(rows);
    const split = feature === undefined ? undefined : this.bestSplit(feature, rows);
    const children = split ? this.divide(split, rows).map((part) => this.grow(part, depth + 1)) : [];
    return { counts, split, children };
  }

  private significantFeature(rows: Int32Array): number | undefined {
    const strongest = new Map<number, Association>();
    for (let feature = 0; feature < this.columns.length; feature++) {
      const found =
        this.data.levels[feature] > 0 ? this.testCategories(feature, rows) : this.testNumbers(feature, rows);
      if (found.freedom > 0 && found.statistic > (strongest.get(found.freedom)?.statistic ?? 0)) {
        strongest.set(found.freedom, found);
      }
    }
    // As in party, the statistic settles ties, which arise once 1 − p rounds to 1.
    const [best] = [...strongest.values()]
      .map((found) => ({ ...found, criterion: chiSquareBelow(found) ** this.columns.length }))
      .sort((one, other) => other.criterion - one.criterion || other.statistic - one.statistic);
    return best?.criterion > 1 - SIGNIFICANCE ? best.feature : undefined;
  }

  /** For a number the statistic reduces to (n − 1) times the share of its variance that lies between the classes. */
  private testNumbers(feature: number, rows: Int32Array): Association {
    const { ranks, values } = this.columns[feature];
    const { known, sums } = this;
    const { y } = this.data;
    for (let label = 0; label < known.length; label++) known[label] = sums[label] = 0;
    let origin = Number.NaN;
    let squares = 0;
    for (let at = 0; at < rows.length; at++) {
      const row = rows[at];
      if (ranks[row] < 0) continue;
      if (Number.isNaN(origin)) origin = values[ranks[row]];
      const value = values[ranks[row]] - origin;
      known[y[row]]++;
      sums[y[row]] += value;
      squares += value * value;
    }
    const total = sum(known);
    const correction = sum(sums) ** 2 / total;
    let between = -correction;
    for (let label = 0; label < known.length; label++) if (known[label] > 0) between += sums[label] ** 2 / known[label];
    const statistic = squares > 0 ? ((total - 1) * between) / (squares - correction) : 0;
    return { feature, statistic, freedom: countPositive(known) - 1 };
  }

  /** For categories it reduces to (n − 1) / n times Pearson's chi-square. */
  private testCategories(feature: number, rows: Int32Array): Association {
    const { tally } = this;
    tally.fill(this.columns[feature], rows);
    const known = tally.totals(this.known);
    let ratios = 0;
    for (let at = 0; at < tally.size; at++) {
      const code = tally.occupied[at];
      const weight = tally.weightOf(code);
      for (let label = 0; label < known.length; label++) {
        if (known[label] > 0) ratios += tally.cells[code * known.length + label] ** 2 / (weight * known[label]);
      }
    }
    const freedom = Math.max(0, tally.size - 1) * (countPositive(known) - 1);
    return { feature, statistic: (sum(known) - 1) * (ratios - 1), freedom };
  }

  /** Categories are put in order of each class's standardised excess in turn, and cut like numbers. */
  private bestSplit(feature: number, rows: Int32Array): Split | undefined {
    const { tally } = this;
    tally.fill(this.columns[feature], rows);
    const known = tally.totals(this.known);
    const occupied = tally.occupied.slice(0, tally.size);
    const isNumeric = this.data.levels[feature] === 0;
    const orders = isNumeric ? [occupied] : this.categoryOrders(occupied, known);
    const [best] = orders.map((order) => this.bestCut(order, known)).sort((one, other) => other.score - one.score);
    if (!(best?.score > 0)) return undefined;
    if (isNumeric) return { feature, rank: best.order[best.last] };
    const branchOf = new Int32Array(this.data.levels[feature]).fill(1);
    for (const code of best.order.subarray(0, best.last + 1)) branchOf[code] = 0;
    return { feature, branchOf };
  }

  private categoryOrders(codes: Int32Array, known: Float64Array): Int32Array[] {
    const total = sum(known);
    const weights = Array.from(codes, (code) => this.tally.weightOf(code));
    return Array.from(known.keys())
      .filter((label) => known[label] > 0)
      .map((label) => {
        const excess = weights.map((weight, at) => {
          const observed = this.tally.cells[codes[at] * known.length + label];
          return (observed - (weight * known[label]) / total) / Math.sqrt(weight * (total - weight));
        });
        return range(codes.length)
          .sort((one, other) => excess[one] - excess[other])
          .map((at) => codes[at]);
      });
  }

  /** The cut at which some class departs furthest from its expected count, in standard deviations. */
  private bestCut(order: Int32Array, known: Float64Array): { order: Int32Array; last: number; score: number } {
    const total = sum(known);
    const least = Math.max(MIN_LEAF, MIN_LEAF_SHARE * total);
    const left = new Float64Array(known.length);
    const best = { order, last: 0, score: 0 };
    for (let at = 0; at < order.length - 1; at++) {
      for (let label = 0; label < known.length; label++)
        left[label] += this.tally.cells[order[at] * known.length + label];
      const size = sum(left);
      if (size < least || total - size < least) continue;
      for (let label = 0; label < known.length; label++) {
        const variance = size * (total - size) * known[label] * (total - known[label]);
        const score = (left[label] - (size * known[label]) / total) ** 2 / variance;
        if (variance > 0 && score > best.score) {
          best.score = score;
          best.last = at;
        }
      }
    }
    return best;
  }

  private divide(split: Split, rows: Int32Array): Int32Array[] {
    const { ranks } = this.columns[split.feature];
    const sides: number[][] = [[], []];
    const gaps: number[] = [];
    for (const row of rows) (ranks[row] < 0 ? gaps : sides[branchAt(split, ranks[row])]).push(row);
    const larger = +(sides[1].length > sides[0].length);
    return sides.map((side, branch) => Int32Array.from(branch === larger ? side.concat(gaps) : side));
  }
}

function countPositive(counts: Float64Array): number {
  let positive = 0;
  for (let label = 0; label < counts.length; label++) if (counts[label] > 0) positive++;
  return positive;
}

/** Cephes throws on underflow, so the far tails, where the answer rounds to 0 or 1, are settled by Chernoff's bound. */
function chiSquareBelow({ statistic, freedom }: Association): number {
  const logTail = (freedom * (1 + Math.log(statistic / freedom)) - statistic) / 2;
  if (logTail < -50) return statistic > freedom ? 1 : 0;
  return 1 - load("cephes").chdtrc(freedom, statistic);
}
