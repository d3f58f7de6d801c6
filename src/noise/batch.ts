import { range, tally } from "../core/arrays.js";
import type { Dataset } from "../data/batch.js";
import { noisyCarried } from "./carried.js";
import { fitComposition, type NoiseMarks } from "./composition.js";
import type { NoiseReference } from "./reference.js";
import type { NoiseSpec } from "./spec.js";

export interface NoisyDataset extends NoiseMarks {
  /** Row i is the clean data's row i, dropped rows included. */
  data: Dataset;
}

/** Repeats on the same data share statistics and fitted learners. */
const REFERENCES = new WeakMap<Dataset, NoiseReference>();

/**
 * Batch mode: fits the model on `data` and corrupts a copy of it, with exact counts. `calibration` is needed by
 * `observed` only. What is learnt from `data` is kept for the next call, so do not change it in place.
 */
export function injectNoise(
  spec: NoiseSpec,
  data: Dataset,
  encoding: NoiseReference["encoding"],
  seed: string | number,
  calibration?: NoiseReference["calibration"],
  learners?: NoiseReference["learners"],
): NoisyDataset {
  let reference = REFERENCES.get(data);
  if (reference?.encoding !== encoding || reference.calibration !== calibration || reference.learners !== learners) {
    reference = { encoding, reference: data, classCounts: tally(data.y, data.classCount), calibration, learners };
    REFERENCES.set(data, reference);
  }
  const { y, x, ...marks } = fitComposition(spec, reference, "batch", seed)(data, range(data.rows), "");
  return { ...marks, data: { ...data, y, x, carried: noisyCarried(encoding, data, x) } };
}
