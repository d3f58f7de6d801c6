import { sum, tally } from "../core/arrays.js";
import { Panel } from "../kernels/panel.js";
import { TILE, withScratch } from "../kernels/wasm.js";
import { expectedShares } from "./member-shares.js";
import { NoiseLayer } from "./noise-layer.js";
import { DOUBT } from "./scorer.js";
import type { Stack } from "./types.js";

export interface FittedStack extends Stack {
  /** The log-likelihood of the given labels, less that of a guess from the class sizes. */
  gain: number;
}

const STEPS = 80;
const RATE = 0.04;
/** Penalties that pull the weights toward their expected shares and the bias toward zero. They matter only on small tables. */
const WEIGHT_PULL = 10;
const BIAS_PULL = 2;

/**
 * Fits non-negative weights through a noise layer (Goldberger and Ben-Reuven, 2017): the likelihood of the given labels
 * is Σ posterior(y) · transition[y, given]. Adam moves the weights, and EM the transition matrix.
 */
export function fitStack(heldOut: readonly Float32Array[], labels: Int32Array, classCount: number): FittedStack {
  return withScratch((workspace) => {
    const { kernels } = workspace;
    const [rows, members] = [labels.length, heldOut.length];
    const logs = heldOut.map((probabilities) => {
      const panel = new Panel(workspace, classCount, Math.ceil(rows / TILE));
      const given = Panel.of(workspace, probabilities, rows, classCount);
      kernels.addLogs(panel.address, given.address, panel.values.length, 1, DOUBT / classCount);
      return panel.address;
    });
    const chances = new Panel(workspace, classCount, Math.ceil(rows / TILE));
    const errors = new Panel(workspace, classCount, chances.tiles);
    const { length } = chances.values;
    const size = Math.ceil((members + classCount) / 4) * 4;
    // The five arrays of adamStep. The weights come first, and then the bias.
    const state = workspace.floats(size * 5);
    const gradient = state.subarray(size);
    const shares = expectedShares(heldOut, labels, classCount);
    // Starting sharp lets the noise layer claim the noise before soft weights explain it away.
    state.set(shares.map((share) => (2.5 * share) / members));
    const sizes = tally(labels, classCount);
    const noise = new NoiseLayer(sizes);
    let likelihood = 0;
    for (let step = 0; step < STEPS; step++) {
      kernels.fillPanel(chances.address, classCount, state.byteOffset + members * 4, chances.tiles);
      for (const [member, address] of logs.entries())
        kernels.addScaled(chances.address, address, length, state[member]);
      kernels.softmax(chances.address, classCount, chances.tiles);
      likelihood = noise.update(chances, labels, errors, step === STEPS - 1);
      kernels.addColumnSums(gradient.byteOffset + members * 4, errors.address, classCount, errors.tiles);
      const pulls = pullsToward(shares, state.subarray(0, members));
      for (const [member, address] of logs.entries()) {
        gradient[member] = kernels.dot(errors.address, address, length) + WEIGHT_PULL * pulls[member];
      }
      for (let at = members; at < members + classCount; at++) gradient[at] += BIAS_PULL * state[at];
      kernels.adamStep(state.byteOffset, size, RATE * Math.min(1, (step + 1) / 10) * (1 - step / STEPS), 1, 0);
      for (let member = 0; member < members; member++) state[member] = Math.max(0, state[member]);
    }
    const guess = sizes.reduce((total, count) => total + (count > 0 ? count * Math.log(count / rows) : 0), 0);
    return {
      weights: state.slice(0, members),
      bias: state.slice(members, members + classCount),
      gain: noise.isInverted() ? 0 : likelihood - guess,
    };
  });
}

/** The gradient of half the squared distance between the weights and their mean, shared out by `shares`. */
function pullsToward(shares: readonly number[], weights: Float32Array): number[] {
  const mean = sum(weights) / weights.length;
  const gaps = shares.map((share, member) => weights[member] - share * mean);
  const throughMean = sum(gaps.map((gap, member) => gap * shares[member])) / weights.length;
  return gaps.map((gap) => gap - throughMean);
}
