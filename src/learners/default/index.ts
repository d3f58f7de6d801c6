import type { Learner } from "../learner.js";
import { naiveBayes } from "../paper/naive-bayes.js";
import { boostedTrees } from "./boosted-trees.js";
import { extraTrees, forest, prunedTree } from "./forest.js";
import { kernelRidge } from "./kernel-ridge.js";
import { nearest, neighbours } from "./neighbours.js";
import { linear, network } from "./network.js";

/** Each member's scoring cost is bounded, whatever the size of the training table. */
export const DEFAULT_LEARNERS: readonly Learner[] = [
  boostedTrees,
  extraTrees,
  forest,
  kernelRidge,
  network,
  neighbours,
  nearest,
  linear,
  prunedTree,
  naiveBayes,
];
