import { isDeepStrictEqual } from "node:util";
import { InputError } from "../../core/errors.js";
import { type Records, UNKNOWN } from "../../data/batch.js";
import { Encoder } from "../../data/encoder.js";
import { type Column, featureNames } from "../../data/encoding.js";
import { noisyCarried } from "../../noise/carried.js";
import { createScorer } from "../../pool/scorer.js";
import type { Pool, Scorer } from "../../pool/types.js";

/** For each feature: its categories, or undefined for a number. */
function categoriesOf(columns: readonly Column[]): (string[] | undefined)[] {
  return columns.flatMap((column) =>
    featureNames([column]).map(() => (column.kind === "category" ? column.levels : undefined)),
  );
}

/** Where each of `names` is in `others`, or `UNKNOWN`. */
function positionsIn(others: readonly string[], names: readonly string[]): Int32Array {
  const positions = new Map(others.map((name, at) => [name, at]));
  return Int32Array.from(names, (name) => positions.get(name) ?? UNKNOWN);
}

/** A feature that both pools read, and for a category the challenger's code of each of production's. */
interface SharedFeature {
  from: number;
  to: number;
  codes?: Int32Array;
}

function sharedFeatures(production: readonly Column[], challenger: readonly Column[]): SharedFeature[] {
  const [ours, theirs] = [categoriesOf(production), categoriesOf(challenger)];
  return [...positionsIn(featureNames(challenger), featureNames(production))].flatMap((to, from) => {
    const [source, target] = [ours[from], theirs[to]];
    if (to === UNKNOWN || !source !== !target) return [];
    return { from, to, codes: source && target && positionsIn(target, source) };
  });
}

/** A second pool, shown the same records and the same noise as production. Classes and features are matched by name. */
export class Challenger {
  /** Absent when both pools read records alike. */
  readonly encoder?: Encoder;
  private readonly classCodes: Int32Array;
  private readonly shared: SharedFeature[];

  private constructor(
    readonly pool: Pool,
    readonly scorer: Scorer,
    private readonly production: Pool,
  ) {
    const [ours, theirs] = [production.encoding, pool.encoding];
    if (!isDeepStrictEqual(ours, theirs)) this.encoder = new Encoder(theirs);
    this.classCodes = positionsIn(theirs.classes, ours.classes);
    this.shared = sharedFeatures(ours.columns, theirs.columns);
    if (ours.label !== theirs.label) {
      const [our, their] = [ours.label, theirs.label].map((label) => JSON.stringify(label));
      throw new InputError(`The challenger pool judges the column ${their}, and the pool in force ${our}.`);
    }
    if (this.classCodes.every((code) => code === UNKNOWN)) {
      throw new InputError("The challenger pool has no class in common with the pool in force.");
    }
  }

  static async create(pool: Pool, production: Pool): Promise<Challenger> {
    return new Challenger(pool, await createScorer(pool), production);
  }

  /** Production's class codes as the challenger's. Negative codes stay. */
  translate(labels: Int32Array): Int32Array {
    return labels.map((label) => (label < 0 ? label : this.classCodes[label]));
  }

  /** The challenger's own reading of a batch, with the noise that turned production's `clean` into `noisy`. */
  withNoise(own: Records, clean: Records, noisy: Records): Records {
    if (!this.encoder) return noisy;
    const labels = own.labels.slice();
    const unknownLabels = new Map(own.unknownLabels);
    noisy.labels.forEach((label, row) => {
      if (label === clean.labels[row]) return;
      labels[row] = this.classCodes[label];
      if (labels[row] === UNKNOWN) unknownLabels.set(row, this.production.encoding.classes[label]);
    });
    const x = noisy.x === clean.x ? own.x : this.noisyFeatures(own, clean, noisy);
    return { ...own, labels, unknownLabels, x, carried: noisyCarried(this.pool.encoding, own, x) };
  }

  private noisyFeatures(own: Records, clean: Records, noisy: Records): Float32Array {
    const x = own.x.slice();
    for (let row = 0; row < own.rows; row++) {
      for (const { from, to, codes } of this.shared) {
        const cell = row * clean.levels.length + from;
        const value = noisy.x[cell];
        if (!Object.is(value, clean.x[cell])) x[row * own.levels.length + to] = codes?.[value] ?? value;
      }
    }
    return x;
  }
}
