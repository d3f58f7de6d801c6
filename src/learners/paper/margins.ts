import type { KernelModel, LayersModel } from "../../shapes/models.js";

/**
 * Shares of the wins are only 0 or 1 when there are two classes. The softmax of the decision value and its negative gives the
 * same vote, and tells the pool how far from the boundary a row lies.
 */
export function withMargins(model: LayersModel | KernelModel, classCount: number): LayersModel | KernelModel {
  if (classCount !== 2) return model;
  if (model.shape === "kernel") {
    const { classEnds: _, ...expansion } = model;
    return { ...mirrored(expansion), link: "softmax" };
  }
  return { ...model, layers: model.layers.map(mirrored), link: "softmax" };
}

function mirrored<Output extends { weights: Float32Array; bias: Float32Array }>(output: Output): Output {
  const withNegative = (values: Float32Array) => Float32Array.from([...values, ...values.map((value) => -value)]);
  return { ...output, weights: withNegative(output.weights), bias: withNegative(output.bias) };
}
