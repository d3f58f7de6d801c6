import cephes from "cephes";
import { sum } from "../core/arrays.js";

await cephes.compiled;

export interface TestResult {
  statistic: number;
  p: number;
}

/** SciPy's limits for an exact Wilcoxon test: without ties or zeros, and with them. */
const MOST_EXACT_PAIRS = 50;
const MOST_EXACT_TIED_PAIRS = 13;

/**
 * Friedman's test (1937) that the treatments, a value each in every block, do equally well: the chi-square form with
 * the correction for ties, as `scipy.stats.friedmanchisquare`. Where every block is all ties SciPy gives NaN, and this 1.
 */
export function friedman(blocks: readonly (readonly number[])[]): TestResult {
  const treatments = blocks[0].length;
  const ranked = blocks.map(midranks);
  const middle = (treatments + 1) / 2;
  const spread = sum(ranked.flat().map((rank) => (rank - middle) ** 2));
  if (spread === 0) return { statistic: 0, p: 1 };
  const leads = blocks[0].map((_, treatment) => sum(ranked.map((ranks) => ranks[treatment] - middle)));
  const statistic = ((treatments - 1) * sum(leads.map((lead) => lead ** 2))) / spread;
  return { statistic, p: cephes.chdtrc(treatments - 1, statistic) };
}

/**
 * Wilcoxon's two-sided signed-rank test (1945) of paired differences, with the defaults of `scipy.stats.wilcoxon`: zeros
 * are dropped, and a large sample takes the normal approximation with no continuity correction. All zeros give p = 1.
 */
export function wilcoxon(differences: readonly number[]): TestResult {
  const nonZero = differences.filter((difference) => difference !== 0);
  if (nonZero.length === 0) return { statistic: 0, p: 1 };
  const ranks = midranks(nonZero.map(Math.abs));
  const positive = sum(ranks.filter((_, at) => nonZero[at] > 0));
  const statistic = Math.min(positive, sum(ranks) - positive);
  const isTied = new Set(ranks).size < differences.length;
  const tail =
    differences.length <= (isTied ? MOST_EXACT_TIED_PAIRS : MOST_EXACT_PAIRS)
      ? exactTail(ranks, statistic)
      : cephes.ndtr((statistic - sum(ranks) / 2) / Math.sqrt(sum(ranks.map((rank) => rank ** 2)) / 4));
  return { statistic, p: Math.min(1, 2 * tail) };
}

/** The chance that the ranks, each kept on a coin's toss, sum to at most `statistic`. Doubling makes midranks whole. */
function exactTail(ranks: number[], statistic: number): number {
  const ways = new Float64Array(2 * statistic + 1);
  ways[0] = 1;
  for (const rank of ranks) {
    for (let total = ways.length - 1; total >= 2 * rank; total--) ways[total] += ways[total - 2 * rank];
  }
  return sum(ways) / 2 ** ranks.length;
}

/** Ranks from 1; equal values share the mean of theirs. */
function midranks(values: readonly number[]): number[] {
  const sorted = values.toSorted((a, b) => a - b);
  return values.map((value) => (sorted.indexOf(value) + sorted.lastIndexOf(value)) / 2 + 1);
}
