import type { KdTreeModel } from "./kd-tree.js";
import type { OrderedForestModel } from "./ordered-forest.js";
import type { RuleListModel } from "./rule-list.js";

/** Every learner's result is one of these shapes. They are plain data: they cross threads and are saved as they are. */
export type Model =
  | TreesModel
  | LayersModel
  | KernelModel
  | NeighboursModel
  | CellsModel
  | TablesModel
  | RuleListModel
  | KdTreeModel
  | OrderedForestModel;

/**
 * Turns a feature row into the finite numbers that a model reads. Output j reads feature `source[j]`.
 * A gap or an unknown category gives `fill[j]`. Otherwise a number gives (value − centre[j]) · scale[j], and a category
 * gives `lookups[lookupAt[j] + code]`, which covers one-hot columns, plain codes and target statistics.
 */
export interface InputMap {
  source: Int32Array;
  centre: Float32Array;
  scale: Float32Array;
  fill: Float32Array;
  /** −1 for a numeric feature. */
  lookupAt: Int32Array;
  lookups: Float32Array;
  /** Where `squash[j]` is above 0, a scaled number v becomes asinh(v) · squash[j], which tames long tails. */
  squash?: Float32Array;
  /** Applied last, to bound the width. */
  projection?: Layer;
}

/** `weights` is row-major, one row for each entry of `bias`. */
export interface Layer {
  weights: Float32Array;
  bias: Float32Array;
  activation: "none" | "relu" | "logistic";
}

/**
 * How a model's outputs become class probabilities. `share` divides non-negative outputs by their sum. `pairwise` reads one
 * output for each pair (0,1), (0,2) … (1,2) …, positive for the pair's first class, and shares out the wins.
 * `none` leaves the outputs as they are, for a caller that wants decision values.
 */
export type Link = "softmax" | "share" | "pairwise" | "none";

/** Binary trees in one set of node arrays. The outputs are `bias` plus the leaves reached. */
export interface TreesModel {
  shape: "trees";
  input: InputMap;
  roots: Int32Array;
  /** For each node: the input that it tests, or −1 for a leaf. */
  feature: Int32Array;
  /** An input above this goes right. */
  threshold: Float32Array;
  /** A split's left child, which comes after it and is followed by the right one; or a leaf's row in `leaves`. */
  child: Int32Array;
  /** For each node: −1, or a position in `subsets`; the input is then a code, and goes right if `subsets[at + code]` is 1. */
  subsetAt?: Int32Array;
  subsets?: Uint8Array;
  /** Rows of `leafWidth` values: one for each class or, with `leafClasses`, for the classes listed there. */
  leaves: Float32Array;
  leafWidth: number;
  leafClasses?: Uint16Array;
  bias: Float32Array;
  link: Link;
}

/** Linear models and networks. */
export interface LayersModel {
  shape: "layers";
  input: InputMap;
  layers: Layer[];
  link: Link;
}

/** A weighted sum of exp(−gamma · squared distance) to each landmark. */
export interface KernelModel {
  shape: "kernel";
  input: InputMap;
  /** Row-major, as wide as the mapped input. */
  landmarks: Float32Array;
  gamma: number;
  /** Row-major, one column for each landmark: a row for each class or, with `classEnds`, classes − 1 rows. */
  weights: Float32Array;
  /** One for each output. */
  bias: Float32Array;
  /**
   * For the `pairwise` link, LIBSVM's layout: landmarks are grouped by class, and class c's end at `classEnds[c]`.
   * In pair (i, j), class i's landmarks use weight row j − 1 and class j's use row i.
   */
  classEnds?: Int32Array;
  link: Link;
}

/** The class of the nearest stored row, by Euclidean distance. All equally near rows vote. */
export interface NeighboursModel {
  shape: "neighbours";
  input: InputMap;
  /** Row-major, as wide as the mapped input. */
  points: Float32Array;
  labels: Int32Array;
  /**
   * For two classes. A class with no such row gets (least squared distance ÷ that of its nearest row)^4 of a vote, unless
   * the ratio is under a third. The winner is the same, and the pool learns how close the call was.
   */
  hasMargins?: boolean;
  /** A few directions, row-major, in which wide points differ most. They only speed the search. */
  axes?: Float32Array;
}

/**
 * Neighbours at a bounded cost. A record is compared with the points of its nearest centre's cell. These are dealt into
 * sixteen lanes, and each lane's nearest votes, with weight (least squared distance ÷ its own)^power.
 */
export interface CellsModel {
  shape: "cells";
  input: InputMap;
  /** Row-major, as wide as the mapped input; so are the centres. */
  points: Float32Array;
  labels: Int32Array;
  centres: Float32Array;
  /** `cellSize` places for each centre, a multiple of sixteen: a point, or −1. Cells overlap. */
  members: Int32Array;
  cellSize: number;
  power: number;
}

/** Naive Bayes: the softmax of a sum of per-feature log-likelihoods. Gaps and unknown categories add nothing. */
export interface TablesModel {
  shape: "tables";
  logPrior: Float32Array;
  /** For each feature, its first row in `tables`. A numeric feature has two, means and standard deviations. */
  tableAt: Int32Array;
  /** Rows of one value for each class. A categorical feature has a row of log-probabilities for each category. */
  tables: Float32Array;
  /** Stands in for a log-density that underflows to zero. */
  logFloor: number;
}
