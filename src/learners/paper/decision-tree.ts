import { argmax, sum } from "../../core/arrays.js";
import type { Dataset } from "../../data/batch.js";
import { buildInputMap, type MapOutput } from "../../shapes/input-map.js";
import type { TreesModel } from "../../shapes/models.js";
import { smoothedShares } from "./class-shares.js";
import { rankedColumns } from "./ranks.js";

/** Bounds recursion on data built to give a chain. Trees of real tables stay far below it. */
export const MAX_DEPTH = 500;

/** A number goes to branch 1 if its rank is above `rank`. A category goes to `branchOf[code]`; −1 is a branch with no rows. */
export type Split = { feature: number; rank: number } | { feature: number; branchOf: Int32Array };

/** A single tree while it is grown and pruned. A leaf has no `split`. */
export interface TreeNode {
  /** The weight of each class among the training rows that came here. */
  counts: Float64Array;
  split?: Split;
  children: TreeNode[];
}

/** The branch of a value that is not a gap. */
export function branchAt(split: Split, rank: number): number {
  return "rank" in split ? +(rank > split.rank) : split.branchOf[rank];
}

export function heaviestBranch(node: TreeNode): number {
  return argmax(node.children.map((child) => sum(child.counts)));
}

/** Compiles to binary nodes. A gap or an unknown category follows the heaviest branch. */
export function compileTree(root: TreeNode, data: Dataset): TreesModel {
  const writer = new TreeWriter(data, root.counts);
  writer.write(root, writer.reserve(1), root.counts);
  return writer.finish();
}

const FAR = 3.4028234663852886e38;

class TreeWriter {
  private readonly feature: number[] = [];
  private readonly threshold: number[] = [];
  private readonly child: number[] = [];
  private readonly subsetAt: number[] = [];
  private readonly subsets: number[] = [];
  private readonly leaves: number[] = [];
  private readonly outputs: MapOutput[] = [];
  private readonly outputAt = new Map<string, number>();

  constructor(
    private readonly data: Dataset,
    private readonly trainingCounts: Float64Array,
  ) {}

  reserve(count: number): number {
    for (let added = 0; added < count; added++) {
      this.feature.push(-1);
      this.threshold.push(0);
      this.child.push(0);
      this.subsetAt.push(-1);
    }
    return this.feature.length - count;
  }

  /** A node that no training row reached answers as its parent would. */
  write(node: TreeNode, at: number, inherited: Float64Array): void {
    const counts = sum(node.counts) > 0 ? node.counts : inherited;
    const { split } = node;
    if (!split) {
      this.child[at] = this.leaves.length / this.data.classCount;
      this.leaves.push(...smoothedShares(counts, this.trainingCounts));
    } else if ("rank" in split) {
      const left = this.fork(at, this.input(split.feature, heaviestBranch(node) === 1 ? FAR : -FAR));
      this.threshold[at] = rankedColumns(this.data)[split.feature].values[split.rank];
      for (const [side, child] of node.children.entries()) this.write(child, left + side, counts);
    } else {
      // The gap gets the code after the last category, and categories that no row had get a leaf of their own.
      const branches = [...node.children, { counts, children: [] }];
      const branchOf = [...split.branchOf.map((branch) => (branch < 0 ? node.children.length : branch))];
      if (!branchOf.includes(node.children.length)) branches.pop();
      branchOf.push(heaviestBranch(node));
      const input = this.input(split.feature, split.branchOf.length);
      this.writeBranches({ branches, branchOf, input, counts }, 0, branches.length, at);
    }
  }

  /** Halves the branches `from` to `to` with subset nodes until one is left. */
  private writeBranches(
    multiway: { branches: TreeNode[]; branchOf: number[]; input: number; counts: Float64Array },
    from: number,
    to: number,
    at: number,
  ): void {
    if (to - from === 1) {
      this.write(multiway.branches[from], at, multiway.counts);
      return;
    }
    const middle = (from + to) >> 1;
    const left = this.fork(at, multiway.input);
    this.subsetAt[at] = this.subsets.length;
    for (const branch of multiway.branchOf) this.subsets.push(+(branch >= middle));
    this.writeBranches(multiway, from, middle, left);
    this.writeBranches(multiway, middle, to, left + 1);
  }

  private fork(at: number, input: number): number {
    this.feature[at] = input;
    this.child[at] = this.reserve(2);
    return this.child[at];
  }

  /** Only tested features are mapped, once for each side that a gap must take. */
  private input(source: number, fill: number): number {
    const key = `${source} ${fill}`;
    if (!this.outputAt.has(key)) {
      const lookup = this.data.levels[source] > 0 ? rankedColumns(this.data)[source].values : undefined;
      this.outputAt.set(key, this.outputs.push({ source, fill, lookup }) - 1);
    }
    return this.outputAt.get(key) as number;
  }

  finish(): TreesModel {
    return {
      shape: "trees",
      input: buildInputMap(this.outputs),
      roots: Int32Array.of(0),
      feature: Int32Array.from(this.feature),
      threshold: Float32Array.from(this.threshold),
      child: Int32Array.from(this.child),
      subsetAt: Int32Array.from(this.subsetAt),
      subsets: Uint8Array.from(this.subsets),
      leaves: Float32Array.from(this.leaves),
      leafWidth: this.data.classCount,
      bias: new Float32Array(this.data.classCount),
      link: "share",
    };
  }
}
