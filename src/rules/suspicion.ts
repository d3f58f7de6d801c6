import { knob } from "../core/knob.js";
import type { Profile } from "../pool/types.js";

/** Records over which the stream's past fades to a third. */
const MEMORY = knob("suMemory", 1500);
const RATE_MEMORY = knob("suRateMemory", 600);
const START_ROWS = knob("suStartRows", 30);
const START_NOISE = knob("suStartNoise", 0.04);
const PRIOR_ROWS = knob("suPriorRows", 10);
const PRIOR_ROWS_PER_CLASS = knob("suPriorK", 2);
const RATE_FLOOR = knob("suFloor", 0.002);
const SETTLING_ROUNDS = 25;
const MOST_SETTLING_CELLS = 1_000_000;

/**
 * Estimates the chance that a label is wrong, from the pool's posterior and from what each given label has turned out to
 * mean: W[g] = P(true class | given g). Keeping W by given label makes a sorted file or a topic keyed by label harmless.
 * It adapts by online EM (Cappé and Moulines, 2009), with forgetting.
 */
export class Suspicion {
  /** For each given label: expected counts by true class, their total, and the clock when they last faded. Then the rest. */
  readonly state: Float32Array;
  /** After `assess`: the likeliest class other than the given one. */
  suggested = -1;
  private readonly classCount: number;
  private readonly prior: Float64Array;
  private readonly inversePrior: Float64Array;
  private readonly priorRows: number;
  private readonly words: Int32Array;
  private readonly stride: number;
  private readonly clockAt: number;
  private readonly rateAt: number;
  private readonly rateRowsAt: number;
  /** Of the record just assessed: each true class's unnormalised chance, their total, and its label. */
  private readonly chances: Float64Array;
  private total = 1;
  private label = 0;

  constructor({ calibration }: Pick<Profile, "calibration">) {
    const { prior, transition, noiseRate } = calibration;
    const classCount = prior.length;
    this.classCount = classCount;
    this.prior = prior;
    this.inversePrior = prior.map((share) => 1 / share);
    this.priorRows = PRIOR_ROWS + PRIOR_ROWS_PER_CLASS * classCount;
    this.stride = classCount + 2;
    this.clockAt = classCount * this.stride;
    this.rateAt = this.clockAt + 1;
    this.rateRowsAt = this.clockAt + 2;
    this.state = new Float32Array(this.clockAt + 3);
    this.words = new Int32Array(this.state.buffer);
    this.chances = new Float64Array(classCount);
    for (let given = 0; given < classCount; given++) {
      const joint = prior.map((share, actual) => share * transition[actual * classCount + given]);
      const total = joint.reduce((sum, share) => sum + share);
      const rows = START_ROWS * Math.min(1, knob("suStartByNoise", 0.2) + noiseRate * knob("suStartSlope", 10));
      this.state.set([...joint.map((share) => (rows * share) / total), rows], given * this.stride);
    }
    this.state[this.rateAt] = START_NOISE + noiseRate * knob("suStartKeep", 0.8);
    this.state[this.rateRowsAt] = knob("suRateRows", 20);
  }

  /** The score of a record whose posterior starts at `offset`. */
  assess(label: number, posterior: Float32Array, offset: number): number {
    const { classCount, state, chances, inversePrior, priorRows } = this;
    const counts = label * this.stride;
    const rate = Math.max(RATE_FLOOR, state[this.rateAt]);
    // Before its own counts say otherwise, a label is wrong at the stream's rate, for any class in proportion to its size.
    const elsewhere = (priorRows * rate) / Math.max(1e-9, 1 - this.prior[label]);
    let others = 0;
    let best = -1;
    for (let actual = 0; actual < classCount; actual++) {
      if (actual === label) continue;
      const chance = posterior[offset + actual] * (state[counts + actual] * inversePrior[actual] + elsewhere);
      chances[actual] = chance;
      others += chance;
      if (chance > best) {
        best = chance;
        this.suggested = actual;
      }
    }
    chances[label] = posterior[offset + label] * (state[counts + label] + priorRows * (1 - rate)) * inversePrior[label];
    this.total = others + chances[label] || 1;
    this.label = label;
    return others / this.total;
  }

  /** Adapts to the record just assessed. */
  learn(): void {
    const { classCount, state, words, chances, label } = this;
    const counts = label * this.stride;
    const now = ++words[this.clockAt] | 0;
    const kept = MEMORY / (MEMORY + (((now - words[counts + classCount + 1]) | 0) >>> 0));
    words[counts + classCount + 1] = now;
    const inverse = 1 / this.total;
    for (let actual = 0; actual < classCount; actual++) {
      state[counts + actual] = state[counts + actual] * kept + chances[actual] * inverse;
    }
    state[counts + classCount] = state[counts + classCount] * kept + 1;
    state[this.rateRowsAt] = Math.min(RATE_MEMORY, state[this.rateRowsAt] + 1);
    state[this.rateAt] += (1 - chances[label] * inverse - state[this.rateAt]) / state[this.rateRowsAt];
  }

  /** Fits a whole table by plain EM, so that the order of its rows is of no account. */
  settle(labels: Int32Array, posterior: Float32Array): void {
    const { classCount, stride, chances } = this;
    const rounds = Math.max(
      6,
      Math.min(SETTLING_ROUNDS, Math.floor((MOST_SETTLING_CELLS * SETTLING_ROUNDS) / posterior.length)),
    );
    for (let round = 0; round < rounds; round++) {
      const counts = new Float64Array(this.clockAt);
      let wrong = 0;
      for (let row = 0; row < labels.length; row++) {
        wrong += this.assess(labels[row], posterior, row * classCount);
        const [start, inverse] = [labels[row] * stride, 1 / this.total];
        for (let actual = 0; actual < classCount; actual++) counts[start + actual] += chances[actual] * inverse;
        counts[start + classCount]++;
      }
      this.state.set(counts);
      this.state[this.rateAt] = wrong / labels.length;
    }
  }

  /** Classes × classes: entry [given, true] is the present estimate of P(true | given). */
  confusion(): Float64Array {
    const { classCount, state, prior, priorRows } = this;
    const rate = state[this.rateAt];
    return Float64Array.from({ length: classCount ** 2 }, (_, at) => {
      const [given, actual] = [Math.floor(at / classCount), at % classCount];
      const usual = given === actual ? 1 - rate : (rate * prior[actual]) / (1 - prior[given]);
      return (
        (state[given * this.stride + actual] + priorRows * usual) /
        (state[given * this.stride + classCount] + priorRows)
      );
    });
  }
}
