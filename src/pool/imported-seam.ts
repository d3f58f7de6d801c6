import type { Features } from "../data/batch.js";
import type { Model } from "../shapes/models.js";
import type { ImportedModel } from "./imported/model.js";

export interface ImportedMember {
  name: string;
  model: Model | ImportedModel;
  seenRows?: Uint8Array;
}

export function isImported(model: Model | ImportedModel): model is ImportedModel {
  return model.shape === "field" || model.shape === "onnx";
}

export async function createImportedPredictor(
  model: ImportedModel,
  _classCount: number,
): Promise<(features: Features) => Promise<Float32Array>> {
  throw new Error(`Members of shape ${model.shape} cannot be scored yet.`);
}
