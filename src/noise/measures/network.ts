import { argmax, sum } from "../../core/arrays.js";
import { createRandom } from "../../core/random.js";
import type { Dataset, Features } from "../../data/batch.js";
import { TILE, withScratch } from "../../kernels/wasm.js";
import { applyInputMap, mappedWidth } from "../../shapes/input-map.js";
import type { Layer, LayersModel } from "../../shapes/models.js";
import { compileModel, predict } from "../../shapes/predict.js";
import { Program } from "../../shapes/program.js";
import { standardisedMap } from "../../shapes/standard-maps.js";
import type { Beliefs } from "../reference.js";
import { descend, type Objective } from "./quasi-newton.js";

const STEPS = 100;
const LARGEST_START = 0.7;

/** A layer's place among all the weights: its matrix, then its biases. */
interface Span {
  start: number;
  inputs: number;
  outputs: number;
}

/** One hidden layer of logistic units and a softmax, trained on cross-entropy by full-batch quasi-Newton steps. */
export function fitBeliefs(data: Dataset, hidden: number, seed: string): Beliefs {
  const input = standardisedMap(data);
  const first = { start: 0, inputs: mappedWidth(input), outputs: hidden };
  const second = { start: endOf(first), inputs: hidden, outputs: data.classCount };
  const random = createRandom(seed);
  const spread = Math.min(LARGEST_START, 2 / Math.sqrt(data.levels.length));
  const start = new Float64Array(endOf(second)).map(() => spread * (2 * random() - 1));
  const loss = crossEntropy(Float64Array.from(applyInputMap(input, data)), data.y, first, second);
  const models = descend(loss, start, STEPS).map(
    (weights): LayersModel => ({
      shape: "layers",
      input,
      layers: [layerOf(weights, first, "logistic"), layerOf(weights, second, "none")],
      link: "softmax",
    }),
  );
  return {
    final: (features) => predict(models[models.length - 1], features, data.classCount),
    averaged: (features) => meanPrediction(models, features, data.classCount),
  };
}

function endOf({ start, inputs, outputs }: Span): number {
  return start + (inputs + 1) * outputs;
}

function layerOf(all: Float64Array, span: Span, activation: Layer["activation"]): Layer {
  const [weights, bias] = slices(all, span);
  return { weights: Float32Array.from(weights), bias: Float32Array.from(bias), activation };
}

function slices(all: Float64Array, span: Span): [Float64Array, Float64Array] {
  const biasStart = span.start + span.inputs * span.outputs;
  return [all.subarray(span.start, biasStart), all.subarray(biasStart, endOf(span))];
}

/** In double precision, which the line search needs near a minimum. */
function crossEntropy(x: Float64Array, y: Int32Array, first: Span, second: Span): Objective {
  const [units, unitErrors] = [new Float64Array(first.outputs), new Float64Array(first.outputs)];
  const outputs = new Float64Array(second.outputs);
  return (weights, gradient) => {
    let loss = 0;
    for (let row = 0; row < y.length; row++) {
      forward(weights, first, x, row * first.inputs, units);
      for (let unit = 0; unit < units.length; unit++) units[unit] = 1 / (1 + Math.exp(-units[unit]));
      forward(weights, second, units, 0, outputs);
      loss += toErrors(outputs, y[row]);
      addGradient(gradient, second, units, 0, outputs);
      for (let unit = 0; unit < units.length; unit++) {
        let error = 0;
        for (let label = 0; label < outputs.length; label++) {
          error += outputs[label] * weights[second.start + label * units.length + unit];
        }
        unitErrors[unit] = error * units[unit] * (1 - units[unit]);
      }
      addGradient(gradient, first, x, row * first.inputs, unitErrors);
    }
    return loss;
  };
}

function forward(weights: Float64Array, span: Span, values: Float64Array, from: number, out: Float64Array): void {
  const { start, inputs, outputs } = span;
  for (let output = 0, at = start; output < outputs; output++) {
    let total = weights[start + inputs * outputs + output];
    for (let input = 0; input < inputs; input++) total += weights[at++] * values[from + input];
    out[output] = total;
  }
}

function addGradient(
  gradient: Float64Array,
  span: Span,
  values: Float64Array,
  from: number,
  errors: Float64Array,
): void {
  const { start, inputs, outputs } = span;
  for (let output = 0, at = start; output < outputs; output++) {
    const error = errors[output];
    gradient[start + inputs * outputs + output] += error;
    for (let input = 0; input < inputs; input++) gradient[at++] += error * values[from + input];
  }
}

/** Turns outputs into softmax − truth, in place, and returns the row's loss. */
function toErrors(outputs: Float64Array, label: number): number {
  const largest = outputs[argmax(outputs)];
  const gap = largest - outputs[label];
  for (let at = 0; at < outputs.length; at++) outputs[at] = Math.exp(outputs[at] - largest);
  const total = sum(outputs);
  for (let at = 0; at < outputs.length; at++) outputs[at] /= total;
  outputs[label]--;
  return gap + Math.log(total);
}

function meanPrediction(models: LayersModel[], features: Features, classCount: number): Float32Array {
  return withScratch((workspace) => {
    const program = new Program(workspace, features.levels, classCount);
    const panels = models.map((model) => compileModel(program, model));
    const mean = program.panel(classCount);
    program.add(({ tiles }) => {
      const totals = mean.values.subarray(0, tiles * TILE * classCount).fill(0);
      for (const { values } of panels) {
        for (let at = 0; at < totals.length; at++) totals[at] += values[at] / panels.length;
      }
    });
    return program.collect(features, mean);
  });
}
