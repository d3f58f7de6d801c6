import type { Dataset, Features } from "../data/batch.js";
import type { Encoding } from "../data/encoding.js";
import type { Model } from "../shapes/models.js";
import type { Baseline } from "./baseline.js";
import type { ImportedModel } from "./imported/model.js";

/** What the pool makes of a batch. None of it depends on the given labels. */
export interface Scores {
  rows: number;
  /** Rows × members: the class that each member predicts. */
  votes: Uint16Array;
  /** Rows × classes: the calibrated chance of each true class. */
  posterior: Float32Array;
}

export interface Scorer {
  /** A row's result does not depend on the rest of its batch. */
  score(features: Features): Promise<Scores>;
}

/** How members combine: the posterior is the softmax of `bias` plus their weighted log-probabilities. */
export interface Stack {
  weights: Float32Array;
  bias: Float32Array;
}

/** The stack, and what the training rows showed of their own noise. */
export interface Calibration extends Stack {
  /** The estimated share of each true class. */
  prior: Float64Array;
  /** Classes × classes: entry [true, given] is the chance that a row of that true class has that label. */
  transition: Float64Array;
  /** The estimated share of wrong training labels. */
  noiseRate: number;
}

export interface MemberSkill {
  name: string;
  /** Agreement with the given labels on held-out rows, in 0..1. */
  accuracy: number;
}

/** All that judging and reports need to know of a pool. */
export interface Profile {
  encoding: Encoding;
  members: MemberSkill[];
  calibration: Calibration;
  /** Training rows for each class. */
  classCounts: Int32Array;
  /** 1 for a class with too few training rows to be judged. */
  rareClasses: Uint8Array;
  /** The stack's held-out agreement with the given labels. */
  accuracy: number;
  /** False if the features tell no more than the class sizes do. */
  hasSkill: boolean;
  /** Classes × (members + 1): training rows by given class and by the number of members against it, held out. */
  voteCounts: Int32Array;
  /** The training features' distribution, to detect drift. Absent when a table is judged on its own. */
  baseline?: Baseline;
}

export interface Pool extends Profile {
  /** Names the pool in verdicts: the start of its file's checksum. */
  version: string;
  /** In the order of `members`. */
  models: (Model | ImportedModel)[];
  /** A sample of the training rows, on which noise models are fitted. */
  reference: Dataset;
}
