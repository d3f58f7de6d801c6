import { argmax, range, sum } from "../../core/arrays.js";
import type { Dataset } from "../../data/batch.js";
import type { Learner } from "../learner.js";
import { type Cases, MIN_LEAF, SMALL, SplitChooser } from "./c45-split.js";
import { classWeights } from "./class-shares.js";
import { branchAt, compileTree, heaviestBranch, MAX_DEPTH, type Split, type TreeNode } from "./decision-tree.js";
import { rankedColumns } from "./ranks.js";

const CONFIDENCE = 0.25;
/** The normal deviate with that much above it. */
const DEVIATE = 0.6744897501960817;

/**
 * C4.5 release 8 with the defaults of Weka's J48: gain ratio, a branch for each category, rows with a gap shared among
 * the branches, and pessimistic pruning with subtree raising. Quinlan, "C4.5: Programs for Machine Learning" (1993).
 * Departs in scoring, where a gap follows the heaviest branch rather than all of them.
 */
export const c45: Learner = {
  name: "c45",
  fit(data) {
    const cases = { rows: range(data.rows), weights: new Float64Array(data.rows).fill(1) };
    const root = grow(data, new SplitChooser(data), cases, 0);
    collapse(root);
    prune(data, root, cases);
    return { model: compileTree(root, data) };
  },
};

function grow(data: Dataset, chooser: SplitChooser, cases: Cases, depth: number): TreeNode {
  const counts = countsOf(data, cases);
  const isFinal = sum(counts) < 2 * MIN_LEAF - SMALL || errorsOf(counts) < SMALL || depth === MAX_DEPTH;
  const split = isFinal ? undefined : chooser.choose(cases, counts);
  const children = split ? divide(data, split, cases).map((part) => grow(data, chooser, part, depth + 1)) : [];
  return { counts, split, children };
}

/** Undoes splits that mend no training error. Returns the errors that are left. */
function collapse(node: TreeNode): number {
  const own = errorsOf(node.counts);
  const below = sum(node.children.map(collapse));
  if (node.split && below < own - 1e-3) return below;
  makeLeaf(node);
  return own;
}

/** Keeps the subtree, a leaf or the heaviest branch, whichever is expected to err least. Returns that estimate. */
function prune(data: Dataset, node: TreeNode, cases: Cases): number {
  node.counts = countsOf(data, cases);
  const asLeaf = expectedErrors(node.counts);
  if (!node.split) return asLeaf;
  const parts = divide(data, node.split, cases);
  // After a raising, rows can bring categories that the split has no branch for.
  while (node.children.length < parts.length) node.children.push({ counts: node.counts, children: [] });
  const asTree = sum(parts.map((part, branch) => prune(data, node.children[branch], part)));
  const heaviest = node.children[heaviestBranch(node)];
  const asRaised = errorsIfGiven(data, heaviest, cases);
  if (asLeaf <= Math.min(asTree, asRaised) + 0.1) {
    makeLeaf(node);
    return asLeaf;
  }
  if (asRaised > asTree + 0.1) return asTree;
  node.split = heaviest.split;
  node.children = heaviest.children;
  return prune(data, node, cases);
}

function errorsIfGiven(data: Dataset, node: TreeNode | undefined, cases: Cases): number {
  if (!node?.split) return expectedErrors(countsOf(data, cases));
  const split = "rank" in node.split ? node.split : { ...node.split, branchOf: node.split.branchOf.slice() };
  return sum(divide(data, split, cases).map((part, branch) => errorsIfGiven(data, node.children[branch], part)));
}

/** One set of cases for each branch. A category with no branch is given a new one in `split`. */
function divide(data: Dataset, split: Split, { rows, weights }: Cases): Cases[] {
  const { ranks } = rankedColumns(data)[split.feature];
  const branchCount = "rank" in split ? 2 : addMissingBranches(split.branchOf, ranks, rows);
  const sizes = new Int32Array(branchCount);
  const shares = new Float64Array(branchCount);
  const branches = new Int32Array(rows.length);
  const gaps: number[] = [];
  for (let at = 0; at < rows.length; at++) {
    const rank = ranks[rows[at]];
    branches[at] = rank < 0 ? -1 : branchAt(split, rank);
    if (rank < 0) {
      gaps.push(at);
      continue;
    }
    sizes[branches[at]]++;
    shares[branches[at]] += weights[at];
  }
  const knownTotal = sum(shares);
  const parts = Array.from(sizes, (size, branch) => {
    const share = knownTotal > 0 ? shares[branch] / knownTotal : 1 / branchCount;
    const length = size + (share > 0 ? gaps.length : 0);
    const part = { rows: new Int32Array(length), weights: new Float64Array(length) };
    for (let to = size; to < length; to++) {
      part.rows[to] = rows[gaps[to - size]];
      part.weights[to] = weights[gaps[to - size]] * share;
    }
    return part;
  });
  for (let at = rows.length - 1; at >= 0; at--) {
    if (branches[at] < 0) continue;
    const to = --sizes[branches[at]];
    parts[branches[at]].rows[to] = rows[at];
    parts[branches[at]].weights[to] = weights[at];
  }
  return parts;
}

function addMissingBranches(branchOf: Int32Array, ranks: Int32Array, rows: Int32Array): number {
  let count = branchOf[argmax(branchOf)] + 1;
  for (let at = 0; at < rows.length; at++) {
    const code = ranks[rows[at]];
    if (code >= 0 && branchOf[code] < 0) branchOf[code] = count++;
  }
  return count;
}

function makeLeaf(node: TreeNode): void {
  node.split = undefined;
  node.children = [];
}

function countsOf(data: Dataset, cases: Cases): Float64Array {
  return classWeights(data.y, data.classCount, cases.rows, cases.weights);
}

function errorsOf(counts: Float64Array): number {
  return sum(counts) - counts[argmax(counts)];
}

function expectedErrors(counts: Float64Array): number {
  const total = sum(counts);
  return total < SMALL ? 0 : upperErrors(total, errorsOf(counts));
}

/** The upper confidence limit of a binomial count: exact at none, normal from one up, and linear between. */
function upperErrors(total: number, errors: number): number {
  if (errors < 1) {
    const atNone = total * (1 - CONFIDENCE ** (1 / total));
    return errors > 0 ? atNone + errors * (upperErrors(total, 1) - atNone) : atNone;
  }
  if (errors + 0.5 >= total) return Math.max(total, errors);
  const rate = (errors + 0.5) / total;
  const square = DEVIATE ** 2 / total;
  const spread = DEVIATE * Math.sqrt((rate * (1 - rate) + square / 4) / total);
  return (total * (rate + square / 2 + spread)) / (1 + square);
}
