import { tally } from "../core/arrays.js";
import { InputError } from "../core/errors.js";
import type { Dataset } from "../data/batch.js";
import { type NoiseSpec, noiseSpec } from "../noise/spec.js";
import { sideSizes } from "./sampling.js";
import { minorityShareOf } from "./settings.js";

/**
 * The paper's equations 1 and 2, each rounded to the nearest count, as a rate for each class. With more than two classes
 * a side's wrong labels are spread over its classes at one rate, and each goes to any other class.
 */
export function ratioNoise(
  test: Dataset,
  classes: readonly string[],
  isMinority: readonly boolean[],
  { level, ratio }: { level: number; ratio: string },
): NoiseSpec {
  const counts = tally(test.y, test.classCount);
  const share = minorityShareOf(ratio);
  const [minorityRate, majorityRate] = sideSizes(counts, isMinority).map((size, side) => {
    const flips = Math.round(test.rows * level * (side === 0 ? share : 1 - share));
    if (flips <= size) return flips / size;
    throw new InputError(
      `it needs ${flips} wrong labels in the ${side === 0 ? "minority" : "majority"}, which has ${size} test rows.`,
    );
  });
  const rates = classes.flatMap((name, label) =>
    counts[label] > 0 ? [[name, isMinority[label] ? minorityRate : majorityRate]] : [],
  );
  return noiseSpec("nar", { levels: Object.fromEntries(rates) });
}
