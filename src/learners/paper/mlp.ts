import { range, tally } from "../../core/arrays.js";
import { createRandom, type Random, randomBelow } from "../../core/random.js";
import type { Dataset } from "../../data/batch.js";
import { type Workspace, withScratch } from "../../kernels/wasm.js";
import { applyInputMap, mappedWidth } from "../../shapes/input-map.js";
import type { Layer } from "../../shapes/models.js";
import type { Learner } from "../learner.js";
import { encodeInputs, ONE_HOT } from "./encoded-inputs.js";

/** Fixed in `assembly/paper/backpropagation.ts`. */
const HIDDEN = 5;
const EPOCHS = 100;
const RATE = 0.2;
const INITIAL_WEIGHT = 0.3;
/** The bias that silences the output of a class with no rows. */
const SILENT = -1000;

/**
 * A multilayer perceptron with the defaults of R's RSNNS: five hidden units, logistic throughout, squared error, and 100
 * shuffled epochs of per-row backpropagation. Rumelhart, Hinton and Williams, "Learning representations by
 * back-propagating errors" (1986). Numbers are standardised and categories one-hot, which the package leaves to its caller.
 */
export const mlp: Learner = {
  name: "mlp",
  fit(data, seed) {
    const input = encodeInputs(data, ONE_HOT);
    const points = applyInputMap(input, data);
    const layers = withScratch((workspace) => train(workspace, data, points, mappedWidth(input), createRandom(seed)));
    return { model: { shape: "layers", input, layers, link: "share" } };
  },
};

function train(workspace: Workspace, data: Dataset, points: Float32Array, width: number, random: Random): Layer[] {
  const { rows, classCount } = data;
  const stride = Math.ceil((width + 1) / 4) * 4;
  const span = Math.ceil(classCount / 4) * 4;
  const padded = workspace.floats(rows * stride);
  for (let row = 0; row < rows; row++) {
    padded.set(points.subarray(row * width, (row + 1) * width), row * stride);
    padded[row * stride + width] = 1;
  }
  const [hidden, output] = [HIDDEN * stride, (HIDDEN + 1) * span].map((length) =>
    workspace.copy(new Float32Array(length).map(() => (2 * random() - 1) * INITIAL_WEIGHT)),
  );
  const live = workspace.copy(Float32Array.from(tally(data.y, span), Math.sign));
  const [labels, order] = [data.y, range(rows)].map((words) => workspace.copy(words).byteOffset);
  const samples = [padded.byteOffset, stride * 4, labels, order, rows];
  const network = [hidden.byteOffset, output.byteOffset, span * 4, live.byteOffset];
  for (let epoch = 0; epoch < EPOCHS; epoch++) {
    workspace.kernels.backpropagate(...samples, ...network, RATE, randomBelow(2 ** 32, random));
  }
  return [
    logisticLayer(HIDDEN, width, (unit, from) => hidden[unit * stride + from]),
    logisticLayer(classCount, HIDDEN, (label, from) =>
      from === HIDDEN && !live[label] ? SILENT : output[from * span + label],
    ),
  ];
}

/** A unit's bias is its weight from one past the last input. */
function logisticLayer(units: number, inputs: number, weightOf: (unit: number, from: number) => number): Layer {
  return {
    weights: new Float32Array(units * inputs).map((_, at) => weightOf(Math.floor(at / inputs), at % inputs)),
    bias: new Float32Array(units).map((_, unit) => weightOf(unit, inputs)),
    activation: "logistic",
  };
}
