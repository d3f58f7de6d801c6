import { readFile } from "node:fs/promises";
import { sum } from "../../core/arrays.js";
import { InputError, messageOf } from "../../core/errors.js";
import { LIMITS } from "../../core/limits.js";
import { demand } from "../../learners/mljs/demand.js";
import { type ForestJson, readSavedForest } from "../../learners/mljs/saved-forest.js";
import { type KnnJson, readSavedKnn } from "../../learners/mljs/saved-knn.js";
import { toExactForest } from "./exact-forest.js";
import type { Engine } from "./model.js";

/** A pretrained model as its file describes it, before it is tied to a table. */
export interface Source {
  engine: Engine;
  /** Its own classes, in its own order. */
  labels: string[];
  /** How many numbers it reads. A saved forest tells only the least that it can be. */
  width: number;
  mayBeWider?: boolean;
  takesGaps?: boolean;
  /** Its training rows, if it holds them all. */
  storedRows?: Float64Array;
}

/** Opens an ONNX classifier, or the JSON of ml-random-forest or ml-knn. The contents decide, not the extension. */
export async function openSource(path: string): Promise<Source> {
  const bytes = await readFile(path).catch((error) => {
    throw new InputError(error.code === "ENOENT" ? "there is no such file" : messageOf(error));
  });
  if (new TextDecoder().decode(bytes.subarray(0, 64)).trimStart().startsWith("{")) return fromJson(parseModel(bytes));
  const { engine, takesGaps } = await (await import("./onnx-file.js")).readOnnx(bytes);
  return { engine, takesGaps, labels: engine.labels, width: sum(engine.feeds.map(({ width }) => width)) };
}

type SavedJson = { name?: string } & ForestJson & KnnJson;

function parseModel(bytes: Uint8Array): SavedJson {
  try {
    return JSON.parse(new TextDecoder().decode(bytes));
  } catch (error) {
    throw new InputError(`its JSON is broken or cut short (${messageOf(error)})`);
  }
}

function fromJson(json: SavedJson): Source {
  if (json.name === "KNN") {
    const { tree, labels } = readSavedKnn(json);
    const width = tree.points.length / tree.labels.length;
    return { engine: { kind: "knn", tree }, labels: labels.map(String), width, storedRows: tree.points };
  }
  demand(json.name === "RFClassifier", "it is not what toJSON() saves for a RandomForestClassifier or a KNN");
  const saved = readSavedForest(json);
  demand(saved.leastWidth <= LIMITS.features, `it reads more than ${LIMITS.features} columns, the limit`);
  const labels = [...new Set(saved.child.filter((_, node) => saved.feature[node] < 0))].sort(
    (one, other) => one - other,
  );
  return {
    engine: toExactForest(saved, labels),
    labels: labels.map(String),
    width: saved.leastWidth,
    mayBeWider: true,
  };
}
