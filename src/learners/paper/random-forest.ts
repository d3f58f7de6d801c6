import { range, sum, tally } from "../../core/arrays.js";
import { createRandom, randomBelow } from "../../core/random.js";
import type { Dataset } from "../../data/batch.js";
import { type Workspace, withScratch } from "../../kernels/wasm.js";
import type { InputMap, TreesModel } from "../../shapes/models.js";
import { rawMap } from "../../shapes/standard-maps.js";
import { compactGroups } from "../folds.js";
import type { Fit, Learner } from "../learner.js";
import { toShares } from "./class-shares.js";
import { rankAt, rankedColumns } from "./ranks.js";

const TREES = 500;
/** The package refuses a feature with more categories than this. */
const MOST_SUBSET_LEVELS = 53;
/** As `assembly/paper/forest.ts` writes a node. */
const NODE_WORDS = 6;

/**
 * A random forest with the defaults of R's randomForest: 500 full-depth Gini trees on bootstraps, ⌊√features⌋ tried at each
 * node, and a plain vote. Breiman, "Random forests" (2001). Departures: the bootstrap draws whole groups, so that a row's
 * copies are out of the bag with it; a gap is the median or the commonest category; with more than two classes, subsets of
 * categories are found by ordering them on a class's share; and over 53 categories are cut in the order of their codes.
 */
export const randomForest: Learner = {
  name: "random-forest",
  holdsOut: true,
  fit: (data, seed) => withScratch((workspace) => growForest(workspace, data, seed)),
};

function growForest(workspace: Workspace, data: Dataset, seed: string): Fit {
  const { kernels } = workspace;
  const { rows, classCount } = data;
  const input = rawMap(data);
  loadColumns(workspace, data, input, randomBelow(2 ** 32, createRandom(seed)));
  const { ids, count: groupCount } = compactGroups(data.groups);
  const groups = workspace.copy(ids).byteOffset;
  const labels = workspace.copy(data.y).byteOffset;
  const [samples, draws, stack] = [2, 1, 5].map((words) => workspace.ints(words * (rows + 1)).byteOffset);
  const nodes = workspace.ints(2 * rows * NODE_WORDS);
  const votes = workspace.floats(rows * classCount);
  const trees = new TreeCollector(data.levels);
  for (let tree = 0; tree < TREES; tree++) {
    const inside = kernels.drawBag(samples, rows, labels, groups, groupCount, draws);
    trees.add(
      nodes,
      kernels.growForestTree(nodes.byteOffset, samples, inside, rows, votes.byteOffset, classCount, stack),
    );
  }
  return {
    model: { shape: "trees", input, ...trees.finish(), ...votingLeaves(classCount) },
    heldOut: toShares(votes.slice(), tally(data.y, classCount)),
  };
}

function loadColumns(workspace: Workspace, data: Dataset, input: InputMap, seed: number): void {
  const width = data.levels.length;
  const columns = workspace.ints(4 * width);
  const allRanks = workspace.ints(width * data.rows);
  const ranked = rankedColumns(data);
  const allValues = workspace.floats(sum(ranked.map(({ values }) => values.length)));
  let mostRanks = 1;
  for (let feature = 0, used = 0; feature < width; feature++) {
    const { ranks, values } = ranked[feature];
    const gapRank = rankAt(values, input.fill[feature]);
    for (let row = 0; row < data.rows; row++)
      allRanks[feature * data.rows + row] = ranks[row] < 0 ? gapRank : ranks[row];
    allValues.set(values, used);
    columns[4 * feature] = allRanks.byteOffset + feature * data.rows * 4;
    columns[4 * feature + 1] = allValues.byteOffset + used * 4;
    columns[4 * feature + 2] = Math.max(1, values.length);
    columns[4 * feature + 3] = +splitsBySubsets(data.levels[feature]);
    used += values.length;
    mostRanks = Math.max(mostRanks, values.length);
  }
  const classes = Math.ceil(data.classCount / 4) * 4;
  const sizes = [mostRanks * classes, (mostRanks >> 5) + 2, (mostRanks >> 11) + 2, mostRanks, 4 * classes];
  workspace.kernels.useGiniScratch(...sizes.map((words) => workspace.ints(words).byteOffset), classes);
  const order = workspace.copy(range(width)).byteOffset;
  workspace.kernels.useForestColumns(columns.byteOffset, order, width, Math.floor(Math.sqrt(width)), seed);
}

function splitsBySubsets(levels: number): boolean {
  return levels > 2 && levels <= MOST_SUBSET_LEVELS;
}

/** Leaves for trees whose leaf rows are class numbers, each a whole vote. */
export function votingLeaves(
  classCount: number,
): Pick<TreesModel, "leaves" | "leafWidth" | "leafClasses" | "bias" | "link"> {
  const summing = { bias: new Float32Array(classCount), link: "share" as const };
  if (classCount === 2) return { ...summing, leaves: Float32Array.of(1, 0, 0, 1), leafWidth: 2 };
  const leafClasses = Uint16Array.from(range(classCount));
  return { ...summing, leaves: new Float32Array(classCount).fill(1), leafWidth: 1, leafClasses };
}

/** Joins the kernel's trees into one set of node arrays. Equal subsets are stored once. */
class TreeCollector {
  private readonly roots: number[] = [];
  private readonly trees: { feature: Int32Array; child: Int32Array; threshold: Float32Array; subsetAt: Int32Array }[] =
    [];
  private readonly subsets: number[] = [];
  private readonly subsetPlaces: Map<number, number>[] = [];
  private total = 0;

  constructor(private readonly levels: Int32Array) {}

  add(nodes: Int32Array, count: number): void {
    const thresholds = new Float32Array(nodes.buffer, nodes.byteOffset, nodes.length);
    const [feature, child, subsetAt] = [new Int32Array(count), new Int32Array(count), new Int32Array(count).fill(-1)];
    const threshold = new Float32Array(count);
    for (let node = 0, at = 0; node < count; node++, at += NODE_WORDS) {
      feature[node] = nodes[at];
      child[node] = nodes[at + 1] + (nodes[at] < 0 ? 0 : this.total);
      if (nodes[at] < 0) continue;
      if (splitsBySubsets(this.levels[nodes[at]]))
        subsetAt[node] = this.placeOf(nodes[at], nodes[at + 4], nodes[at + 5]);
      else threshold[node] = thresholds[at + 2];
    }
    this.trees.push({ feature, child, threshold, subsetAt });
    this.roots.push(this.total);
    this.total += count;
  }

  /** `low` and `high` are the halves of the set of categories that go left. */
  private placeOf(feature: number, low: number, high: number): number {
    this.subsetPlaces[feature] ??= new Map();
    const key = high * 2 ** 32 + (low >>> 0);
    let place = this.subsetPlaces[feature].get(key);
    if (place === undefined) {
      place = this.subsets.length;
      this.subsetPlaces[feature].set(key, place);
      for (let code = 0; code < this.levels[feature]; code++)
        this.subsets.push(~((code < 32 ? low : high) >>> code) & 1);
    }
    return place;
  }

  finish(): Pick<TreesModel, "roots" | "feature" | "child" | "threshold" | "subsetAt" | "subsets"> {
    const join = <Joined extends Int32Array | Float32Array>(joined: Joined, part: keyof (typeof this.trees)[0]) => {
      for (const [index, tree] of this.trees.entries()) joined.set(tree[part], this.roots[index]);
      return joined;
    };
    const hasSubsets = this.subsets.length > 0;
    return {
      roots: Int32Array.from(this.roots),
      feature: join(new Int32Array(this.total), "feature"),
      child: join(new Int32Array(this.total), "child"),
      threshold: join(new Float32Array(this.total), "threshold"),
      ...(hasSubsets && {
        subsetAt: join(new Int32Array(this.total), "subsetAt"),
        subsets: Uint8Array.from(this.subsets),
      }),
    };
  }
}
