import type { Features } from "../../data/batch.js";
import { Workspace } from "../../kernels/wasm.js";
import { KdSearch, type KdTree } from "../../shapes/kd-tree.js";
import type { Model } from "../../shapes/models.js";
import { type ExactForest, runExactForest } from "./exact-forest.js";
import type { OnnxEngine } from "./onnx-engine.js";
import { runOnnx } from "./onnx-runtime.js";

/** What turns a pretrained member's inputs into the chances of its own classes. */
export type Engine =
  | { kind: "field" }
  /** One number, the chance of the second class. */
  | { kind: "chance" }
  | { kind: "knn"; tree: KdTree }
  | ExactForest
  | OnnxEngine;

/** Rows × inputs to rows × the engine's classes. A row that is not a set of chances means "no opinion". */
export type Run = (inputs: Float64Array, rows: number) => Float32Array | Promise<Float32Array>;

/** A pretrained member. It reads numbers as the record gives them, since it was not trained on our encoding. */
export interface ImportedModel {
  shape: "imported";
  engine: Engine;
  /** For each input: its place among the carried numbers or, for a category, the complement (~) of its feature. */
  sources: Int32Array;
  /** For each input: what stands in for a gap. NaN passes the gap on. */
  fill: Float64Array;
  /** For each of the engine's classes: the pool's class, or −1 if it has none of that name. */
  classOf: Int32Array;
  /** The answer where the engine has no opinion: the classes' shares of the training rows. */
  otherwise: Float32Array;
}

export interface ImportedMember {
  name: string;
  model: ImportedModel;
  /** For each row of the training table: 1 if the member may have learnt from it, or has no opinion of it. */
  seenRows?: Uint8Array;
}

export function isImported(model: Model | ImportedModel): model is ImportedModel {
  return model.shape === "imported";
}

/** The predictor gives class probabilities, rows × classes. */
export async function createImportedPredictor(
  model: ImportedModel,
  classCount: number,
): Promise<(features: Features) => Promise<Float32Array>> {
  const run = await startEngine(model.engine, model.classOf.length);
  const { sources, fill } = model;
  return async (features) => {
    const inputs = gatherInputs(sources, features);
    for (let at = 0; at < inputs.length; at++) if (Number.isNaN(inputs[at])) inputs[at] = fill[at % fill.length];
    return inPoolClasses(await run(inputs, features.rows), model, classCount);
  };
}

/** Rows × sources. A gap or an unknown category is NaN. */
export function gatherInputs(sources: Int32Array, { rows, levels, x, carried }: Features): Float64Array {
  const inputs = new Float64Array(rows * sources.length);
  const carriedWidth = carried.length / rows;
  for (let row = 0, to = 0; row < rows; row++) {
    for (let input = 0; input < sources.length; input++, to++) {
      const source = sources[input];
      inputs[to] = source >= 0 ? carried[row * carriedWidth + source] : x[row * levels.length + ~source];
      if (source < 0 && levels[~source] > 0 && inputs[to] < 0) inputs[to] = Number.NaN;
    }
  }
  return inputs;
}

async function startEngine(engine: Engine, classCount: number): Promise<Run> {
  switch (engine.kind) {
    case "field":
      return (inputs) => Float32Array.from(inputs);
    case "chance":
      return (inputs, rows) =>
        new Float32Array(2 * rows).map((_, at) => (at % 2 ? inputs[at >> 1] : 1 - inputs[at >> 1]));
    case "knn": {
      const search = new KdSearch(new Workspace(), engine.tree, classCount);
      return (inputs, rows) => search.predict(inputs, rows);
    }
    case "forest":
      return runExactForest(engine, classCount);
    case "onnx":
      return runOnnx(engine);
  }
}

export function isChance(value: number): boolean {
  return value >= 0 && value <= 1.001;
}

function inPoolClasses(own: Float32Array, { classOf, otherwise }: ImportedModel, classCount: number): Float32Array {
  const rows = own.length / classOf.length;
  const chances = new Float32Array(rows * classCount);
  for (let row = 0, first = 0; row < rows; row++, first += classCount) {
    let total = 0;
    for (let place = 0; place < classOf.length; place++) {
      const chance = own[row * classOf.length + place];
      if (!isChance(chance)) total = Number.NaN;
      if (classOf[place] < 0) continue;
      chances[first + classOf[place]] += chance;
      total += chance;
    }
    for (let label = 0; label < classCount; label++) {
      chances[first + label] = total > 0 ? chances[first + label] / total : otherwise[label];
    }
  }
  return chances;
}
