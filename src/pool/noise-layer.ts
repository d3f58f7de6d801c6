import { clamp, sum } from "../core/arrays.js";
import type { Panel } from "../kernels/panel.js";
import { TILE } from "../kernels/wasm.js";

const START_NOISE = 0.1;
const START_ROWS = 0.5;
/** Each class is held to the overall rate by this many rows, and by up to four times as many under heavy noise. */
const EVEN_ROWS = 15;
/**
 * Noise and ambiguity often explain the labels equally well. This share of each class is taken off its count of right
 * labels, which settles such a tie for noise, as a penalty on the matrix's volume does (Li et al., 2021).
 */
const LEANING = 0.03;

/** P(given label | true class), fitted by EM while the stack beneath it is fitted by gradient steps. */
export class NoiseLayer {
  /** [given, true], so that a row reads it in order. */
  private readonly chances: Float64Array;
  private readonly shares: Float64Array;

  constructor(sizes: Int32Array) {
    const rows = sum(sizes) + sizes.length;
    this.shares = Float64Array.from(sizes, (size) => (size + 1) / rows);
    this.chances = this.evenNoise(START_NOISE * (1 - 1 / sizes.length));
  }

  /** One EM step. Writes the gradient with respect to the logits, and returns the log-likelihood if asked. */
  update(posterior: Panel, labels: Int32Array, errors: Panel, measures: boolean): number {
    const { chances } = this;
    const { values } = posterior;
    const gradient = errors.values;
    const classCount = this.shares.length;
    const counts = this.pseudoCounts();
    let likelihood = 0;
    for (let row = 0; row < labels.length; row++) {
      const start = posterior.indexOf(row, 0);
      const given = labels[row] * classCount;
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
    this.refit(counts);
    return likelihood;
  }

  /** True if it swaps the classes round. Held-out predictions of pure noise lean the wrong way, and invite that. */
  isInverted(): boolean {
    return sum(this.shares.map((_, label) => this.chances[label * (this.shares.length + 1)])) <= 1;
  }

  private pseudoCounts(): Float64Array {
    const { shares, chances } = this;
    const rate = sum(shares.map((share, label) => share * (1 - chances[label * (shares.length + 1)])));
    const evenRows = EVEN_ROWS * clamp((rate / START_NOISE) ** 3, 1, 4);
    const rows = evenRows + START_ROWS;
    return this.evenNoise((evenRows * rate + START_ROWS * START_NOISE * (1 - 1 / shares.length)) / rows, rows);
  }

  /** Every class loses `rate` of its labels, to the others by their size: a rare label is not presumed mostly wrong. */
  private evenNoise(rate: number, scale = 1): Float64Array {
    const { shares } = this;
    const classCount = shares.length;
    const matrix = new Float64Array(classCount ** 2);
    for (let given = 0, at = 0; given < classCount; given++) {
      for (let actual = 0; actual < classCount; actual++) {
        matrix[at++] = scale * (given === actual ? 1 - rate : (rate * shares[given]) / (1 - shares[actual]));
      }
    }
    return matrix;
  }

  private refit(counts: Float64Array): void {
    const classCount = this.shares.length;
    const totals = new Float64Array(classCount);
    for (let at = 0; at < counts.length; at++) totals[at % classCount] += counts[at];
    for (let label = 0; label < classCount; label++) {
      const taken = Math.min(LEANING * totals[label], counts[label * (classCount + 1)] / 2);
      counts[label * (classCount + 1)] -= taken;
      totals[label] -= taken;
    }
    for (let at = 0; at < counts.length; at++) this.chances[at] = counts[at] / totals[at % classCount];
  }
}
