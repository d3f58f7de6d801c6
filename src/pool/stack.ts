import { tally } from "../core/arrays.js";
import { knob } from "../core/knob.js";
import { Panel } from "../kernels/panel.js";
import { TILE, withScratch } from "../kernels/wasm.js";
import { DOUBT } from "./scorer.js";
import type { Stack } from "./types.js";

export interface FittedStack extends Stack {
  /** Classes × classes: [true, given]. */
  transition: Float64Array;
  /** The log-likelihood of the given labels, less that of a guess from the class sizes. */
  gain: number;
}

const STEPS = knob("stSteps", 80);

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
    state.fill(1 / members, 0, members);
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
      const meanWeight = state.subarray(0, members).reduce((total, weight) => total + weight) / members;
      for (const [member, address] of logs.entries()) {
        gradient[member] =
          kernels.dot(errors.address, address, length) + knob("stShrink", 10) * (state[member] - meanWeight);
      }
      for (let at = members; at < members + classCount; at++) gradient[at] += knob("stBias", 2) * state[at];
      kernels.adamStep(state.byteOffset, size, knob("stRate", 0.04) * Math.min(1, (step + 1) / 10) * (1 - step / STEPS), 1, 0);
      for (let member = 0; member < members; member++) state[member] = Math.max(0, state[member]);
    }
    const guess = sizes.reduce((total, count) => total + (count > 0 ? count * Math.log(count / rows) : 0), 0);
    return {
      weights: state.slice(0, members),
      bias: state.slice(members, members + classCount),
      transition: noise.transition(),
      gain: likelihood - guess,
    };
  });
}

class NoiseLayer {
  /** [given, true], so that a row reads it in order. */
  private readonly chances: Float64Array;
  private readonly pseudoCounts: Float64Array;

  constructor(private readonly sizes: Int32Array) {
    const classCount = sizes.length;
    const rows = sizes.reduce((total, count) => total + count + 1, 0);
    const start = knob("stStart", 0.1);
    // Wrong labels start in proportion to both classes' sizes, so that a rare class is not presumed to be mostly wrong.
    this.chances = Float64Array.from({ length: classCount ** 2 }, (_, at) => {
      const [given, actual] = [Math.floor(at / classCount), at % classCount];
      return start * ((sizes[given] + 1) / rows) + (given === actual ? 1 - start : 0);
    });
    this.pseudoCounts = this.chances.map(
      (chance) => chance * knob("stPseudo", 3) * Math.max(1, classCount * knob("stPseudoK", 0)),
    );
  }

  /** One EM step. Writes the gradient with respect to the logits, and returns the log-likelihood if asked. */
  update(posterior: Panel, labels: Int32Array, errors: Panel, measures: boolean): number {
    const { chances } = this;
    const { values } = posterior;
    const gradient = errors.values;
    const classCount = this.sizes.length;
    const counts = this.pseudoCounts.slice();
    let pooled = 0;
    const rows = labels.length + classCount;
    for (let label = 0; label < classCount; label++) pooled += ((this.sizes[label] + 1) / rows) * (1 - chances[label * (classCount + 1)]);
    for (let at = 0; at < counts.length; at++) {
      const [given, actual] = [Math.floor(at / classCount), at % classCount];
      const share = given === actual ? 1 - pooled : (pooled * (this.sizes[given] + 1)) / (rows - this.sizes[actual] - 1);
      counts[at] += knob("stPooled", 15) * share;
    }
    let likelihood = 0;
    for (let row = 0; row < labels.length; row++) {
      const [start, given] = [posterior.indexOf(row, 0), labels[row] * classCount];
      let total = 0;
      for (let actual = 0; actual < classCount; actual++)
        total += values[start + actual * TILE] * chances[given + actual];
      if (measures) likelihood += Math.log(total);
      const inverse = 1 / total;
      for (let actual = 0, at = start; actual < classCount; actual++, at += TILE) {
        const share = values[at] * chances[given + actual] * inverse;
        gradient[at] = values[at] - share;
        counts[given + actual] += share;
      }
    }
    const totals = new Float64Array(classCount);
    for (let at = 0; at < counts.length; at++) totals[at % classCount] += counts[at];
    for (let label = 0; label < classCount; label++) {
      const push = Math.min(knob("stVolume", 0.03) * totals[label], counts[label * (classCount + 1)] / 2);
      counts[label * (classCount + 1)] -= push;
      totals[label] -= push;
    }
    for (let at = 0; at < counts.length; at++) chances[at] = counts[at] / totals[at % classCount];
    return likelihood;
  }

  transition(): Float64Array {
    const classCount = this.sizes.length;
    return this.chances.map((_, at) => this.chances[(at % classCount) * classCount + Math.floor(at / classCount)]);
  }
}
