import { sum, tally } from "../../core/arrays.js";
import type { Dataset } from "../../data/batch.js";
import type { Learner } from "../learner.js";

/** Stands in for a probability, a density or a standard deviation of zero. */
const FLOOR = 0.001;
/** The log-prior of a class with no rows: finite, and below anything that features can add up to. */
const NEVER = -1e30;

/**
 * Naive Bayes with the defaults of R's naivebayes: frequency priors, Gaussian numbers and no Laplace smoothing.
 * John and Langley, "Estimating continuous distributions in Bayesian classifiers" (1995).
 * Departs where the package gives up: a class with no value of a number gets that number's overall distribution.
 */
export const naiveBayes: Learner = {
  name: "naive-bayes",
  fit(data) {
    const { levels, classCount } = data;
    const tableAt = new Int32Array(levels.length);
    let tableRows = 0;
    for (let feature = 0; feature < levels.length; feature++) {
      tableAt[feature] = tableRows;
      tableRows += levels[feature] || 2;
    }
    const tables = new Float32Array(tableRows * classCount);
    const moments = new ClassMoments(classCount);
    for (let feature = 0; feature < levels.length; feature++) {
      const at = tableAt[feature] * classCount;
      if (levels[feature] > 0) tables.set(categoryTable(data, feature), at);
      else moments.measure(data, feature).write(tables, at);
    }
    const logPrior = Float32Array.from(tally(data.y, classCount), (count) =>
      count > 0 ? Math.log(count / data.rows) : NEVER,
    );
    return { model: { shape: "tables", logPrior, tableAt, tables, logFloor: Math.log(FLOOR) } };
  },
};

function categoryTable({ rows, levels, x, y, classCount }: Dataset, feature: number): Float64Array {
  const counts = new Float64Array(levels[feature] * classCount);
  const totals = new Float64Array(classCount);
  for (let row = 0; row < rows; row++) {
    const code = x[row * levels.length + feature];
    if (!(code >= 0)) continue;
    counts[code * classCount + y[row]]++;
    totals[y[row]]++;
  }
  return counts.map((count, cell) => Math.log(count > 0 ? count / totals[cell % classCount] : FLOOR));
}

/** Sums for one numeric feature at a time, measured from its first value so that large offsets cost no precision. */
class ClassMoments {
  private origin = 0;
  private readonly counts: Float64Array;
  private readonly sums: Float64Array;
  private readonly squares: Float64Array;

  constructor(private readonly classCount: number) {
    this.counts = new Float64Array(classCount);
    this.sums = new Float64Array(classCount);
    this.squares = new Float64Array(classCount);
  }

  measure({ rows, levels, x, y }: Dataset, feature: number): this {
    const { counts, sums, squares } = this;
    for (let label = 0; label < this.classCount; label++) counts[label] = sums[label] = squares[label] = 0;
    let origin = Number.NaN;
    for (let row = 0, at = feature; row < rows; row++, at += levels.length) {
      if (Number.isNaN(x[at])) continue;
      if (Number.isNaN(origin)) origin = x[at];
      counts[y[row]]++;
      sums[y[row]] += x[at] - origin;
      squares[y[row]] += (x[at] - origin) ** 2;
    }
    this.origin = origin || 0;
    return this;
  }

  /** A row of means, then a row of standard deviations. */
  write(tables: Float32Array, at: number): void {
    for (let label = 0; label < this.classCount; label++) {
      const isSeen = this.counts[label] > 0;
      const count = isSeen ? this.counts[label] : sum(this.counts);
      const mean = (isSeen ? this.sums[label] : sum(this.sums)) / count || 0;
      const squares = isSeen ? this.squares[label] : sum(this.squares);
      const scatter = squares - count * mean * mean;
      tables[at + label] = this.origin + mean;
      tables[at + this.classCount + label] = scatter > 1e-12 * squares ? Math.sqrt(scatter / (count - 1)) : FLOOR;
    }
  }
}
