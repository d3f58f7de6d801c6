import { clamp, range, takeRows, tally } from "../../core/arrays.js";
import { knob } from "../../core/knob.js";
import { createRandom, type Random, randomNormal, shuffle } from "../../core/random.js";
import type { Dataset } from "../../data/batch.js";
import { Panel } from "../../kernels/panel.js";
import { TILE, type Workspace, withScratch } from "../../kernels/wasm.js";
import { applyInputMap, mappedWidth } from "../../shapes/input-map.js";
import type { InputMap, Layer } from "../../shapes/models.js";
import type { Fit, Guide, Learner } from "../learner.js";
import { smoothMap } from "./embedding.js";
import { EarlyStop } from "./stopping.js";

interface Schedule {
  hidden: number[];
  /** Rows visited in all, at most. */
  visits: number;
  rate: number;
  /** Weight decay, times the number of rows. */
  decay: number;
}

/** Multiplications in scoring one record. */
const SCORING_COST = 6_000;
const ROUNDS = 40;
const BATCH_TILES = 4;
const MOST_VALIDATION_ROWS = 2048;

/** A multilayer perceptron of rectified units. */
export const network: Learner = {
  name: "network",
  stopsEarly: true,
  fit(data, seed, guide = {}) {
    const random = createRandom(`${seed}:network`);
    const input = smoothMap(data, 96, createRandom(`${seed}:smooth`));
    const hidden = [clamp(Math.floor(SCORING_COST / (mappedWidth(input) + data.classCount)), 48, 128)];
    const visits = clamp(data.rows * knob("nnEpochs", 36), 30_000, knob("nnVisits", 300_000));
    return train(
      data,
      input,
      { hidden, visits, rate: knob("nnRate", 0.015), decay: knob("nnDecay", 300) },
      guide,
      random,
    );
  },
};

/** Multinomial logistic regression. */
export const linear: Learner = {
  name: "linear",
  stopsEarly: true,
  fit(data, seed, guide = {}) {
    const input = smoothMap(data, knob("liWidth", 96), createRandom(`${seed}:smooth`));
    const schedule = {
      hidden: [],
      visits: clamp(data.rows * 20, 20_000, 150_000),
      rate: knob("liRate", 0.03),
      decay: knob("liDecay", 30),
    };
    return train(data, input, schedule, guide, createRandom(`${seed}:linear`));
  },
};

/** AdamW on shuffled batches. The model is a running average of the weights, at the round that validates best. */
function train(data: Dataset, input: InputMap, schedule: Schedule, guide: Guide, random: Random): Fit {
  return withScratch((workspace) => {
    const widths = [mappedWidth(input), ...schedule.hidden, data.classCount];
    const net = new Network(workspace, widths, tally(data.y, data.classCount), random);
    const batches = new Batches(workspace, data, input, data.rows, random);
    const validation = guide.validation?.rows
      ? new Batches(workspace, guide.validation, input, MOST_VALIDATION_ROWS, random)
      : undefined;
    const steps = Math.ceil(schedule.visits / ROUNDS / (BATCH_TILES * TILE));
    const keep = 1 - schedule.rate * Math.min(1, schedule.decay / data.rows);
    const stop = new EarlyStop(5);
    let layers: Layer[] = [];
    for (let round = 1, step = 1; round <= Math.min(ROUNDS, guide.rounds ?? ROUNDS) && !stop.isOver(round); round++) {
      for (; step <= round * steps; step++) {
        net.learn(batches, Math.floor(random() * (batches.panel.tiles - BATCH_TILES + 1)));
        net.step(schedule.rate * Math.min(1, step / 30), keep, Math.min(1, knob("nnAverage", 6) / step));
      }
      if (stop.improves(round, validation ? net.loss(validation) : -round)) layers = net.averagedLayers();
    }
    return { model: { shape: "layers", input, layers, link: "softmax" }, rounds: stop.bestRound };
  });
}

/** Rows in shuffled order. They wrap round to fill whole batches, and a small table is shuffled several times over. */
class Batches {
  readonly panel: Panel;
  readonly labels: Int32Array;

  constructor(workspace: Workspace, data: Dataset, input: InputMap, mostRows: number, random: Random) {
    const batch = BATCH_TILES * TILE;
    const rows = new Int32Array(
      Math.ceil(Math.min(Math.max(data.rows, 4 * batch), mostRows + 4 * batch) / batch) * batch,
    );
    for (let start = 0; start < rows.length && data.rows > 0; start += data.rows) {
      rows.set(shuffle(range(data.rows), random).subarray(0, rows.length - start), start);
    }
    const width = mappedWidth(input);
    this.panel = Panel.of(workspace, takeRows(applyInputMap(input, data), width, rows), rows.length, width);
    this.labels = takeRows(data.y, 1, rows);
  }
}

class Network {
  /** The five arrays of `adamStep`. */
  private readonly state: Float32Array;
  private readonly size: number;
  private readonly slip: number;
  private readonly layers: { inputs: number; weightsAt: number; biasAt: number; out: Panel; gradient: Panel }[] = [];

  constructor(
    private readonly workspace: Workspace,
    widths: number[],
    classSizes: Int32Array,
    random: Random,
  ) {
    let size = 0;
    for (const [below, width] of widths.slice(1).entries()) {
      const [out, gradient] = [new Panel(workspace, width, BATCH_TILES), new Panel(workspace, width, BATCH_TILES)];
      this.layers.push({ inputs: widths[below], weightsAt: size, biasAt: size + width * widths[below], out, gradient });
      size += width * (widths[below] + 1);
    }
    this.size = Math.ceil(size / 4) * 4;
    this.state = workspace.floats(this.size * 5);
    this.slip = knob("nnSlip", 0.1) / classSizes.length;
    for (const { inputs, weightsAt, biasAt } of this.layers.slice(0, -1)) {
      for (let at = weightsAt; at < biasAt; at++) this.state[at] = randomNormal(random) / Math.sqrt(inputs);
    }
    const rows = classSizes.reduce((total, count) => total + count, 1);
    const logShares = Array.from(classSizes, (count) => Math.log(((count + 0.5) * classSizes.length) / rows));
    this.state.set(logShares, size - classSizes.length);
  }

  /** Adds one batch's gradient. The loss is −log(chance + slip), which lets go of a firmly contradicted row. */
  learn(batches: Batches, firstTile: number): void {
    const { kernels } = this.workspace;
    const weights = this.state.byteOffset;
    const gradients = weights + this.size * 4;
    const chances = this.forward(weights, batches.panel.tileAddress(firstTile));
    const errors = this.layers[this.layers.length - 1].gradient.values;
    for (let row = 0; row < BATCH_TILES * TILE; row++) {
      const own = chances.indexOf(row, batches.labels[firstTile * TILE + row]);
      const trust = chances.values[own] / (chances.values[own] + this.slip);
      for (let at = chances.indexOf(row, 0), end = at + chances.width * TILE; at < end; at += TILE) {
        errors[at] = trust * chances.values[at];
      }
      errors[own] -= trust;
    }
    for (let index = this.layers.length - 1; index >= 0; index--) {
      const { inputs, weightsAt, biasAt, gradient } = this.layers[index];
      const below = index > 0 ? this.layers[index - 1] : undefined;
      const input = below ? below.out.address : batches.panel.tileAddress(firstTile);
      kernels.addCrossProducts(gradients + weightsAt * 4, gradient.address, gradient.width, input, inputs, BATCH_TILES);
      kernels.addColumnSums(gradients + biasAt * 4, gradient.address, gradient.width, BATCH_TILES);
      if (!below) break;
      const transposed = weights + weightsAt * 4;
      kernels.multiply(
        below.gradient.address,
        inputs,
        gradient.address,
        gradient.width,
        transposed,
        1,
        inputs,
        0,
        BATCH_TILES,
      );
      kernels.reluGradient(below.gradient.address, input, below.out.values.length);
    }
  }

  step(rate: number, keep: number, averaging: number): void {
    this.workspace.kernels.adamStep(this.state.byteOffset, this.size, rate, keep, averaging);
  }

  loss({ panel, labels }: Batches): number {
    let loss = 0;
    for (let tile = 0; tile < panel.tiles; tile += BATCH_TILES) {
      const chances = this.forward(this.state.byteOffset + this.size * 16, panel.tileAddress(tile));
      for (let row = 0; row < BATCH_TILES * TILE; row++) {
        loss -= Math.log(chances.values[chances.indexOf(row, labels[tile * TILE + row])] + this.slip);
      }
    }
    return loss;
  }

  averagedLayers(): Layer[] {
    const average = this.state.subarray(this.size * 4);
    return this.layers.map(({ weightsAt, biasAt, out }, index) => ({
      weights: average.slice(weightsAt, biasAt),
      bias: average.slice(biasAt, biasAt + out.width),
      activation: index < this.layers.length - 1 ? "relu" : "none",
    }));
  }

  private forward(weights: number, batch: number): Panel {
    const { kernels } = this.workspace;
    const last = this.layers[this.layers.length - 1].out;
    let input = batch;
    for (const { inputs, weightsAt, biasAt, out } of this.layers) {
      kernels.multiply(
        out.address,
        out.width,
        input,
        inputs,
        weights + weightsAt * 4,
        inputs,
        1,
        weights + biasAt * 4,
        BATCH_TILES,
      );
      if (out !== last) kernels.relu(out.address, out.values.length);
      input = out.address;
    }
    kernels.softmax(last.address, last.width, BATCH_TILES);
    return last;
  }
}
