import { type Records, UNKNOWN } from "../data/batch.js";
import { noisyCarried } from "./carried.js";
import { fitComposition, type NoiseMarks } from "./composition.js";
import type { NoiseReference } from "./reference.js";
import type { NoiseSpec } from "./spec.js";

export interface NoisyRecords extends NoiseMarks {
  /** Row i is the input's row i. Arrays that the model does not change are shared with the input. */
  records: Records;
  /** True if the batch must be scored again. */
  featuresChanged: boolean;
}

export interface StreamNoise {
  /** True for attribute and combined models. */
  changesFeatures: boolean;
  /**
   * Never alters `records`. A record's noise depends on the seed, `laneSeed` (its partition), its identity (an offset or
   * a row number) and its content, but not on its batch. Records with a fault or an unknown label pass through.
   */
  apply(records: Records, identities: Float64Array, laneSeed: string | number): NoisyRecords;
}

/** Stream mode: fits the model once on a clean reference, such as a pool, and then decides record by record. */
export function fitStreamNoise(spec: NoiseSpec, reference: NoiseReference, seed: string | number): StreamNoise {
  const corrupt = fitComposition(spec, reference, "stream", seed);
  return {
    changesFeatures: spec.type !== "label",
    apply(records, identities, laneSeed) {
      const { rows, levels, labels, carried } = records;
      const passing = passingRows(records, reference.classCounts);
      const eligible = passing.length === 0 ? labels : labels.slice();
      for (const row of passing) eligible[row] = UNKNOWN;
      const noisy = corrupt({ rows, levels, x: records.x, carried, y: eligible }, identities, `${laneSeed}`);
      const { y, x, changed, selected, skipped, touched, dropped, smudge } = noisy;
      for (const row of passing) {
        y[row] = labels[row];
        skipped[row] = 1;
      }
      const copy = { ...records };
      [copy.labels, copy.x, copy.carried] = [y, x, noisyCarried(reference.encoding, records, x)];
      const featuresChanged = touched?.includes(1) ?? false;
      return { records: copy, featuresChanged, changed, selected, skipped, touched, dropped, smudge };
    },
  };
}

function passingRows({ rows, labels, faults }: Records, classCounts: Int32Array): number[] {
  const hasUnseen = classCounts.includes(0);
  const passing: number[] = [];
  for (let row = 0; row < rows; row++) {
    const label = labels[row];
    if (faults[row] > 0 || label < 0 || (hasUnseen && classCounts[label] === 0)) passing.push(row);
  }
  return passing;
}
