import { sum } from "../core/arrays.js";
import { knob } from "../core/knob.js";
import type { Profile } from "../pool/types.js";

const SETTLING_ROUNDS = 12;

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
  private priorRows: number;
  private readonly hiddenOdds: number;
  private readonly words: Int32Array;
  private readonly stride: number;
  private readonly clockAt: number;
  private readonly rateAt: number;
  private readonly rateRowsAt: number;
  /** Of the record just assessed: each true class's unnormalised chance, their total, and its label. */
  private readonly chances: Float64Array;
  private total = 1;
  private label = 0;
  private readonly k = {
    memory: knob("suMemory", 1500),
    rateMemory: knob("suRateMemory", 600),
    mix: knob("suMix", 0.1),
    usual: knob("suUsual", 0.07),
    usualRows: knob("suUsualRows", 10),
    boost: knob("suBoost", 0),
    even: knob("suEven", 0.3),
  };
  private readonly spread: Float64Array;

  constructor({ calibration }: Pick<Profile, "calibration">) {
    const { prior, transition, noiseRate } = calibration;
    const classCount = prior.length;
    this.classCount = classCount;
    this.hiddenOdds = calibration.hiddenOdds;
    this.prior = prior.slice();
    this.inversePrior = prior.map((share) => 1 / share);
    this.spread = prior.map((share) => (1 / (1 - share + 1e-9)) * ((1 - share) / share / (classCount - 1)) ** this.k.even);
    this.priorRows = knob("suPriorRows", 10) + knob("suPriorK", 1) * classCount;
    this.stride = classCount + 2;
    this.clockAt = classCount * this.stride;
    this.rateAt = this.clockAt + 1;
    this.rateRowsAt = this.clockAt + 2;
    this.state = new Float32Array(this.clockAt + 3);
    this.words = new Int32Array(this.state.buffer);
    this.chances = new Float64Array(classCount);
    for (let given = 0; given < classCount; given++) {
      const joint = prior.map((share, actual) => share * transition[actual * classCount + given]);
      const total = sum(joint);
      const rows = knob("suStartRows", 6) + noiseRate * knob("suStartSlope", 300);
      this.state.set([...joint.map((share) => (rows * share) / total), rows], given * this.stride);
    }
    this.state[this.rateAt] = noiseRate;
    this.state[this.rateRowsAt] = knob("suRateRows", 10) + noiseRate * knob("suRateSlope", 300);
  }

  /** The score of a record whose posterior starts at `offset`. */
  assess(label: number, posterior: Float32Array, offset: number): number {
    const { classCount, state, chances, inversePrior, k } = this;
    const counts = label * this.stride;
    const seen = state[this.rateRowsAt];
    const rate = (state[this.rateAt] * seen + k.usual * k.usualRows) / (seen + k.usualRows);
    const priorRows = this.priorRows + k.mix * state[counts + classCount];
    // Before its own counts say otherwise, a label is wrong at the stream's rate, for any class in proportion to its size.
    const elsewhere = priorRows * rate * this.spread[label];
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
    const odds = this.hiddenOdds * (1 + k.boost * rate);
    return (others * odds) / (others * odds + chances[label] || 1);
  }

  /** Adapts to the record just assessed. */
  learn(): void {
    const { classCount, state, words, chances, label, k } = this;
    const counts = label * this.stride;
    const now = ++words[this.clockAt] | 0;
    const kept = k.memory / (k.memory + ((now - words[counts + classCount + 1]) >>> 0));
    words[counts + classCount + 1] = now;
    const inverse = 1 / this.total;
    for (let actual = 0; actual < classCount; actual++) {
      state[counts + actual] = state[counts + actual] * kept + chances[actual] * inverse;
    }
    state[counts + classCount] = state[counts + classCount] * kept + 1;
    state[this.rateRowsAt] = Math.min(k.rateMemory, state[this.rateRowsAt] + 1);
    state[this.rateAt] += (1 - chances[label] * inverse - state[this.rateAt]) / state[this.rateRowsAt];
  }

  /** Fits a whole table by plain EM, so that the order of its rows is of no account. */
  settle(labels: Int32Array, posterior: Float32Array): void {
    const { classCount, stride, chances, prior } = this;
    this.priorRows = knob("seRows", 4) + knob("seK", 1) * classCount;
    this.k.mix = knob("seMix", 0.05);
    this.k.usual = knob("seUsual", 0.08);
    this.k.usualRows = knob("seUsualRows", 60);
    for (let round = 0; round < SETTLING_ROUNDS; round++) {
      const counts = new Float64Array(this.clockAt);
      let right = 0;
      for (let row = 0; row < labels.length; row++) {
        this.assess(labels[row], posterior, row * classCount);
        const start = labels[row] * stride;
        const inverse = 1 / this.total;
        right += chances[labels[row]] * inverse;
        for (let actual = 0; actual < classCount; actual++) counts[start + actual] += chances[actual] * inverse;
        counts[start + classCount]++;
      }
      this.state.set(counts);
      this.state[this.rateAt] = 1 - right / labels.length;
      this.state[this.rateRowsAt] = labels.length;
      for (let actual = 0; actual < classCount; actual++) {
        let rows = 0;
        let all = 0;
        for (let given = 0; given < classCount; given++) {
          const priorRows = this.priorRows + this.k.mix * counts[given * stride + classCount];
          rows += counts[given * stride + actual] + priorRows * prior[actual];
          all += counts[given * stride + classCount] + priorRows;
        }
        this.inversePrior[actual] = (all / rows) ** knob("suT", 1) * (1 / prior[actual]) ** (1 - knob("suT", 1));
      }
    }
  }

  /** Classes × classes: entry [given, true] is the present estimate of P(true | given). */
  confusion(): Float64Array {
    const { classCount, state, prior, priorRows } = this;
    const rate = state[this.rateAt];
    return Float64Array.from({ length: classCount ** 2 }, (_, at) => {
      const [given, actual] = [Math.floor(at / classCount), at % classCount];
      const usual = given === actual ? 1 - rate : (rate * prior[actual]) / (1 - prior[given]);
      return (state[given * this.stride + actual] + priorRows * usual) / (state[given * this.stride + classCount] + priorRows);
    });
  }
}
