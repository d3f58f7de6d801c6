import type { Dataset, Features } from "../data/batch.js";
import type { Encoding } from "../data/encoding.js";

/** The clean data that noise is fitted on. A `Pool` is one. */
export interface NoiseReference {
  encoding: Pick<Encoding, "classes" | "columns" | "carried">;
  /** The rows, or a sample of them. */
  reference: Dataset;
  /** Rows of each class in the data that `reference` was sampled from. */
  classCounts: Int32Array;
  /** Needed by `observed` noise only: entry [true, given] of `transition` is the chance of that label. */
  calibration?: { transition: Float64Array };
  /** Learners to use in place of the built-in ones. */
  learners?: Partial<NoiseLearners>;
}

/** For each row, how far it is from its own class's nearest boundary, and 1 if the classifier gets it right. */
export interface Margins {
  distance: Float64Array;
  correct: Uint8Array;
}

/** Each gives rows × classes: at the end of training, and averaged over its steps. */
export interface Beliefs {
  final(features: Features): Float32Array;
  averaged(features: Features): Float32Array;
}

/** The learners that some models consult. Each is given clean rows to learn from. */
export interface NoiseLearners {
  margins(data: Dataset, kernel: "linear" | "rbf"): (rows: Features & { y: Int32Array }) => Margins;
  beliefs(data: Dataset, hidden: number, seed: string): Beliefs;
  /** Classes × classes: entry [i, j] counts the rows of class i that the classifier takes for j. */
  confusion(data: Dataset): ArrayLike<number>;
  /** For each row, how many of the clean rows count it among their k nearest. */
  hubness(data: Dataset, k: number): (rows: Features & { y: Int32Array }) => Float64Array;
}
