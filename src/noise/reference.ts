import type { Dataset } from "../data/batch.js";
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
}
