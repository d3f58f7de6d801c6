import { range } from "../../core/arrays.js";
import { createRandom, shuffle } from "../../core/random.js";
import { type Dataset, takeDataset } from "../../data/batch.js";
import { withScratch } from "../../kernels/wasm.js";
import { compactGroups } from "../folds.js";
import type { Fit, Learner } from "../learner.js";
import { confidentErrorRate, normaliseRows } from "../probabilities.js";
import { chooseBins } from "./bins.js";
import { GiniGrower, type Growth } from "./gini-tree.js";

/** Bounds a tree's size, and with its depth the cost of scoring. */
const MOST_TREE_ROWS = 12_000;
const TRIAL_ROWS = 3_000;
/** An error rate on the trial's surer rows that clean labels seldom reach. */
const NOISY = 0.05;

export interface Bagging {
  /** Trees in the model. */
  kept: number;
  /** Trees grown in all: the others only add out-of-bag votes. */
  grown: number;
  /** The share of the groups that each tree learns from. */
  share: number;
  growth(inputs: number): Growth;
}

/** Reading a wide row costs more, and trees add less on one, so fewer are kept. */
export function isWide({ levels }: Dataset): boolean {
  return levels.length > 128;
}

/** Breiman's random forest (2001), on subsamples of whole groups in place of bootstraps. */
export const forest: Learner = {
  name: "forest",
  holdsOut: true,
  fit: (data, seed) =>
    fitForest(data, `${seed}:forest`, {
      kept: isWide(data) ? 24 : 56,
      grown: 56,
      share: 0.5,
      growth: (inputs) => ({
        tries: Math.ceil(Math.sqrt(inputs) * 1.5),
        randomCuts: false,
        depth: 12,
        leastLeaf: 3,
      }),
    }),
};

/**
 * Extremely randomised trees (Geurts et al., 2006). Cuts are drawn among quantiles, and each tree sees a subsample.
 * A leaf may hold a single row only where a small trial finds the labels clean.
 */
export const extraTrees: Learner = {
  name: "extra-trees",
  holdsOut: true,
  fit(data, seed) {
    const growth = (leastLeaf: number) => (inputs: number) => ({
      tries: Math.ceil(Math.sqrt(inputs) * 2),
      randomCuts: true,
      depth: 18,
      leastLeaf,
    });
    const sample = takeDataset(data, shuffle(range(data.rows), createRandom(seed)).subarray(0, TRIAL_ROWS));
    const { heldOut } = fitForest(sample, `${seed}:trial`, { kept: 0, grown: 20, share: 0.4, growth: growth(3) });
    const isNoisy = confidentErrorRate(heldOut, sample.y, data.classCount) > NOISY;
    return fitForest(data, `${seed}:extra-trees`, {
      kept: isWide(data) ? 40 : 96,
      grown: 104,
      share: 0.65,
      growth: growth(isNoisy ? 2 : 1),
    });
  },
};

/** One tree, pruned by cost and complexity at a fixed price for each leaf. */
export const prunedTree: Learner = {
  name: "tree",
  fit: (data, seed) =>
    withScratch((workspace) => {
      const growth = { tries: 64, randomCuts: false, depth: 20, leastLeaf: 3, leafCost: 2 };
      const grower = new GiniGrower(workspace, data, chooseBins(data, 256), growth, createRandom(`${seed}:tree`));
      grower.grow(range(data.rows), new Int32Array(0), true);
      return { model: grower.toModel() };
    }),
};

/** Also gives each feature's share of the impurity that the trees removed. */
export function fitForest(
  data: Dataset,
  seed: string,
  bagging: Bagging,
): Fit & { heldOut: Float32Array; gains: Float64Array } {
  const random = createRandom(seed);
  const bins = chooseBins(data, 256);
  const groups = compactGroups(data.groups);
  const share = Math.min(bagging.share, MOST_TREE_ROWS / data.rows);
  const isDrawn = new Uint8Array(groups.count);
  const [inBag, outOfBag] = [new Int32Array(data.rows), new Int32Array(data.rows)];
  const grown = Math.max(bagging.kept, Math.ceil((bagging.grown * (1 - bagging.share)) / (1 - share)));
  return withScratch((workspace) => {
    const grower = new GiniGrower(workspace, data, bins, bagging.growth(bins.cuts.length), random);
    for (let tree = 0; tree < grown; tree++) {
      let [inside, outside] = [0, 0];
      for (let group = 0; group < groups.count; group++) isDrawn[group] = Number(random() < share);
      for (let row = 0; row < data.rows; row++) {
        if (isDrawn[groups.ids[row]]) inBag[inside++] = row;
        else outOfBag[outside++] = row;
      }
      grower.grow(inBag.subarray(0, inside), outOfBag.subarray(0, outside), tree < bagging.kept);
    }
    const gains = new Float64Array(data.levels.length);
    for (const [input, gain] of grower.gains.entries()) gains[bins.input.source[input]] += gain;
    return { model: grower.toModel(), heldOut: normaliseRows(grower.passengerVotes, data.classCount), gains };
  });
}
