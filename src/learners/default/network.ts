import { clamp } from "../../core/arrays.js";
import { createRandom, type Random } from "../../core/random.js";
import type { Dataset } from "../../data/batch.js";
import { TILE, withScratch } from "../../kernels/wasm.js";
import { mappedWidth } from "../../shapes/input-map.js";
import type { InputMap, Layer } from "../../shapes/models.js";
import type { Fit, Guide, Learner } from "../learner.js";
import { BATCH_TILES, Batches, Network } from "./backpropagation.js";
import { EarlyStop, logShares } from "./descent.js";
import { smoothViews } from "./embedding.js";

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
const MOST_VALIDATION_ROWS = 2048;

/** A multilayer perceptron of rectified units. */
export const network: Learner = {
  name: "network",
  stopsEarly: true,
  fit(data, seed, guide = {}) {
    const random = createRandom(`${seed}:network`);
    const input = smoothViews(data, seed).white;
    const hidden = [clamp(Math.floor(SCORING_COST / (mappedWidth(input) + data.classCount)), 48, 128)];
    const visits = clamp(data.rows * 36, 30_000, 300_000);
    return train(data, input, { hidden, visits, rate: 0.015, decay: 300 }, guide, random);
  },
};

/** Multinomial logistic regression. */
export const linear: Learner = {
  name: "linear",
  stopsEarly: true,
  fit(data, seed, guide = {}) {
    const input = smoothViews(data, seed).white;
    const schedule = {
      hidden: [],
      visits: clamp(data.rows * 20, 20_000, 150_000),
      rate: 0.03,
      decay: 30,
    };
    return train(data, input, schedule, guide, createRandom(`${seed}:linear`));
  },
};

/** AdamW on shuffled batches. The model is a running average of the weights, at the round that validates best. */
function train(data: Dataset, input: InputMap, schedule: Schedule, guide: Guide, random: Random): Fit {
  return withScratch((workspace) => {
    const widths = [mappedWidth(input), ...schedule.hidden, data.classCount];
    const net = new Network(workspace, widths, logShares(data), random);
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
        net.step(schedule.rate * Math.min(1, step / 30), keep, Math.min(1, 6 / step));
      }
      if (stop.improves(round, validation ? net.loss(validation) : -round)) layers = net.averagedLayers();
    }
    return { model: { shape: "layers", input, layers, link: "softmax" }, rounds: stop.bestRound };
  });
}
