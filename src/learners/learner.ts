import type { Dataset } from "../data/batch.js";
import type { Model } from "../shapes/models.js";

export interface Fit {
  model: Model;
  /** Rows × classes: each training row's probabilities from parts of the model that never saw its group. */
  heldOut?: Float32Array;
  /** The rounds of training that did best on `Guide.validation`. */
  rounds?: number;
}

/** Tells an iterative learner when to stop: by rows that it does not learn from, or after the rounds that they chose. */
export interface Guide {
  validation?: Dataset;
  rounds?: number;
}

/** Must accept gaps, constant columns and classes with no rows. The same data and seed give the same bytes. */
export interface Learner {
  name: string;
  /** True if `fit` gives `heldOut` (out-of-bag or leave-one-out), so that the pool need not refit it on folds. */
  holdsOut?: boolean;
  /** True if `fit` heeds its guide. */
  stopsEarly?: boolean;
  fit(data: Dataset, seed: string, guide?: Guide): Fit;
}
