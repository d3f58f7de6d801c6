import { sum } from "../core/arrays.js";
import type { Profile } from "../pool/types.js";

/** Records over which the stream's past fades to a third: for each label's counts, and for the overall rate. */
const MEMORY = 1_500;
const RATE_MEMORY = 600;
const SETTLING_ROUNDS = 12;

/** How firmly the estimates are held to plain beliefs, in records' worth. */
interface Restraint {
  /** Each label is wrong at the overall rate. One more record is added for each class. */
  evenRows: number;
  /** The overall rate is `usualRate`. */
  usualRows: number;
  usualRate: number;
}

/** A stream starts from its training rows and must move quickly; a table gets one fit, and may be tiny. */
const IN_A_STREAM: Restraint = { evenRows: 50, usualRows: 15, usualRate: 0.05 };
const IN_A_TABLE: Restraint = { evenRows: 10, usualRows: 200, usualRate: 0.12 };
/** Heavy noise hides its own pattern, so `evenRows` grows by this, times a label's records and the squared rate. */
const EVENING = 6;
/** Noisy training labels foretell the stream's, and clean ones do not: the start is worth this, times their squared rate. */
const START_ROWS = 6_000;
const LEAST_START_ROWS = 3;
/** 0 expects every label to be wrong equally often; 1 expects every class to lose labels equally often. */
const RARE_LABEL_DOUBT = 0.6;

const SURE_ODDS = 99;

/** Past `SURE_ODDS` the odds grow only by their logarithm: the pool is never that sure, and scores stay distinct. */
function nearCertainty(odds: number): number {
  return 1 - 1 / (1 + SURE_ODDS * (1 + Math.log(odds / SURE_ODDS)));
}

/**
 * Estimates the chance that a label is wrong, from the pool's posterior and from what each given label has turned out to
 * mean: P(true class | given label). Keeping that by given label makes a sorted file or a topic keyed by label harmless.
 * It adapts by online EM (Cappé and Moulines, 2009), with forgetting.
 */
export class Suspicion {
  /**
   * For each given label: its expected counts by true class, their total, and the clock when they last faded. Then the
   * clock, the overall rate, and the records behind that rate. Clocks are 32-bit integers, and may wrap.
   */
  readonly state: Float32Array;
  /** After `assess`: the likeliest class other than the given one. */
  suggested = -1;
  private readonly classCount: number;
  private readonly prior: Float64Array;
  private readonly inversePrior: Float64Array;
  /** By given label: times the rate and another class's share, the chance that it is really of that class. */
  private readonly spread: Float64Array;
  private readonly words: Int32Array;
  private readonly stride: number;
  private readonly clockAt: number;
  private readonly rateAt: number;
  private readonly rateRowsAt: number;
  private restraint = IN_A_STREAM;
  /** Of the record just assessed: each true class's unnormalised chance, their total, and its label. */
  private readonly chances: Float64Array;
  private total = 1;
  private label = 0;

  constructor({ calibration: { prior, transition, noiseRate } }: Pick<Profile, "calibration">) {
    const classCount = prior.length;
    this.classCount = classCount;
    this.prior = prior;
    this.inversePrior = prior.map((share) => 1 / share);
    this.spread = prior.map((share) => ((1 - share) / share / (classCount - 1)) ** RARE_LABEL_DOUBT / (1 - share));
    this.stride = classCount + 2;
    this.clockAt = classCount * this.stride;
    this.rateAt = this.clockAt + 1;
    this.rateRowsAt = this.clockAt + 2;
    this.state = new Float32Array(this.clockAt + 3);
    this.words = new Int32Array(this.state.buffer);
    this.chances = new Float64Array(classCount);
    const rows = LEAST_START_ROWS + noiseRate ** 2 * START_ROWS;
    for (let given = 0; given < classCount; given++) {
      const joint = prior.map((share, actual) => share * transition[actual * classCount + given]);
      const scale = rows / sum(joint);
      this.state.set([...joint.map((share) => share * scale), rows], given * this.stride);
    }
    this.state[this.rateAt] = noiseRate;
    this.state[this.rateRowsAt] = 2 * rows;
  }

  /** The score of a record whose posterior starts at `offset`. */
  assess(label: number, posterior: Float32Array, offset: number): number {
    const { classCount, state, chances, inversePrior } = this;
    const counts = label * this.stride;
    const rate = this.rate();
    const evenRows = this.evenRows(label, rate);
    const elsewhere = evenRows * rate * this.spread[label];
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
    chances[label] = posterior[offset + label] * (state[counts + label] + evenRows * (1 - rate)) * inversePrior[label];
    this.total = others + chances[label] || 1;
    this.label = label;
    return others > SURE_ODDS * chances[label] ? nearCertainty(others / chances[label]) : others / this.total;
  }

  /** Adapts to the record just assessed. */
  learn(): void {
    const { classCount, state, words, chances, label } = this;
    const counts = label * this.stride;
    const now = ++words[this.clockAt] | 0;
    const kept = MEMORY / (MEMORY + ((now - words[counts + classCount + 1]) >>> 0));
    words[counts + classCount + 1] = now;
    const inverse = 1 / this.total;
    for (let actual = 0; actual < classCount; actual++) {
      state[counts + actual] = state[counts + actual] * kept + chances[actual] * inverse;
    }
    state[counts + classCount] = state[counts + classCount] * kept + 1;
    state[this.rateRowsAt] = Math.min(RATE_MEMORY, state[this.rateRowsAt] + 1);
    state[this.rateAt] += (1 - chances[label] * inverse - state[this.rateAt]) / state[this.rateRowsAt];
  }

  /**
   * Fits a whole table by plain EM, so that the order of its rows is of no account. Unlike a stretch of a stream, a table
   * shows the classes' sizes, so those are fitted too.
   */
  settle(labels: Int32Array, posterior: Float32Array): void {
    const { classCount, stride, chances } = this;
    this.restraint = IN_A_TABLE;
    for (let round = 0; round < SETTLING_ROUNDS; round++) {
      const counts = new Float64Array(this.clockAt);
      let wrong = 0;
      for (let row = 0; row < labels.length; row++) {
        wrong += this.assess(labels[row], posterior, row * classCount);
        const start = labels[row] * stride;
        const inverse = 1 / this.total;
        for (let actual = 0; actual < classCount; actual++) counts[start + actual] += chances[actual] * inverse;
        counts[start + classCount]++;
      }
      this.state.set(counts);
      this.state[this.rateAt] = wrong / labels.length;
      this.state[this.rateRowsAt] = labels.length;
      this.refitClassSizes();
    }
  }

  private rate(): number {
    const { usualRate, usualRows } = this.restraint;
    const rows = this.state[this.rateRowsAt];
    return (this.state[this.rateAt] * rows + usualRate * usualRows) / (rows + usualRows);
  }

  private evenRows(label: number, rate: number): number {
    const { classCount } = this;
    return this.restraint.evenRows + classCount + EVENING * rate * rate * this.state[label * this.stride + classCount];
  }

  private refitClassSizes(): void {
    const { classCount, state, stride, prior } = this;
    const evenRows = sum(prior.map((_, given) => this.evenRows(given, this.rate())));
    const sizes = prior.map((share) => share * evenRows);
    for (let given = 0; given < classCount; given++) {
      for (let actual = 0; actual < classCount; actual++) sizes[actual] += state[given * stride + actual];
    }
    const total = sum(sizes);
    this.inversePrior.set(sizes.map((size) => total / size));
  }
}
