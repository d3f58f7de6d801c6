import { type SavedForest, toOrderedForest } from "../../learners/mljs/saved-forest.js";
import { rankAt } from "../../learners/paper/ranks.js";
import { buildInputMap } from "../../shapes/input-map.js";
import type { OrderedForestModel } from "../../shapes/ordered-forest.js";
import { createPredictor } from "../../shapes/predict.js";
import type { Run } from "./model.js";

/**
 * The kernels compare in single precision, and a value that lies on a cut could then go the other way than in the library.
 * So each input is first replaced by its place among the cuts on its column, found in double precision.
 */
export interface ExactForest {
  kind: "forest";
  /** For each column: −∞, then its distinct cuts, ascending. */
  cuts: Float64Array[];
  model: OrderedForestModel;
}

/** `labels` are those of the forest's leaves. The engine's classes are their places in that list. */
export function toExactForest(saved: SavedForest, labels: number[]): ExactForest {
  const distinct = Array.from({ length: saved.leastWidth }, () => new Set([Number.NEGATIVE_INFINITY]));
  for (const [node, column] of saved.feature.entries()) distinct[column]?.add(saved.cut[node]);
  const cuts = distinct.map((column) => Float64Array.from(column).sort());
  const child = saved.child.map((next, node) => (saved.feature[node] < 0 ? labels.indexOf(next) : next));
  const input = buildInputMap(cuts.map((_, source) => ({ source })));
  const model = toOrderedForest(
    { ...saved, child },
    input,
    labels.length,
    (cut, column) => rankAt(cuts[column], cut) - 1,
  );
  return { kind: "forest", cuts, model };
}

export function runExactForest({ cuts, model }: ExactForest, classCount: number): Run {
  const predict = createPredictor(model, classCount);
  const levels = new Int32Array(cuts.length);
  return (inputs, rows) => {
    const x = new Float32Array(rows * cuts.length);
    const width = inputs.length / rows;
    for (const [column, columnCuts] of cuts.entries()) {
      for (let row = 0; row < rows; row++)
        x[row * cuts.length + column] = rankAt(columnCuts, inputs[row * width + column]);
    }
    return predict({ rows, levels, x, carried: new Float64Array(0) });
  };
}
