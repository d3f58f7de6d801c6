import type { Features } from "../data/batch.js";
import { featureNames } from "../data/encoding.js";
import type { NoiseReference } from "./reference.js";
import { featureColumns, shownValue } from "./units.js";

/** `clean.carried` with the cells that noise changed in `x`, so that imported members see the noise too. */
export function noisyCarried(encoding: NoiseReference["encoding"], clean: Features, x: Float32Array): Float64Array {
  if (x === clean.x || clean.carried.length === 0) return clean.carried;
  const columns = featureColumns(encoding.columns);
  const positions = new Map(featureNames(encoding.columns).map((name, attribute) => [name, attribute]));
  const sources = featureNames(encoding.carried).map((name) => positions.get(name));
  return clean.carried.map((value, at) => {
    const attribute = sources[at % sources.length];
    if (attribute === undefined || clean.levels[attribute] > 0) return value;
    const cell = Math.floor(at / sources.length) * clean.levels.length + attribute;
    return Object.is(x[cell], clean.x[cell]) ? value : shownValue(x[cell], columns[attribute]);
  });
}
