import { createRandom } from "../core/random.js";

const GOLDEN_RATIO = 0x9e3779b9 | 0;
const UNIT = 2 ** -32;

/** Room for `rowsBelow`, kept between batches. */
let found = new Int32Array(0);

/** Two words from seedrandom that stand for a seed. */
export type DrawKey = readonly [number, number];

export function drawKey(seed: string): DrawKey {
  const random = createRandom(seed);
  return [(random() * 2 ** 32) | 0, (random() * 2 ** 32) | 0];
}

/**
 * Random numbers for the rows of one batch. Each is a hash of the seed, the row's identity and a slot, so a record
 * gets the same draws in any batch, in any order and on any replay.
 */
export class Draws {
  private constructor(
    private readonly identities: ArrayLike<number>,
    private readonly key: number,
    private readonly salt: number,
  ) {}

  /** Identities are whole numbers up to 2^53. They are not copied. */
  static of([key, salt]: DrawKey, identities: ArrayLike<number>): Draws {
    return new Draws(identities, key, salt);
  }

  /** Independent draws for the same rows: for one stage, one column or one purpose. */
  branch(index: number): Draws {
    const salt = mix(this.salt + Math.imul(index + 1, GOLDEN_RATIO));
    return new Draws(this.identities, mix(this.key ^ salt), salt);
  }

  /** Strictly between 0 and 1. A row's slots are independent. */
  uniform(row: number, slot = 0): number {
    return ((hash(this.identities[row], this.key, this.salt + Math.imul(slot, GOLDEN_RATIO)) >>> 0) + 0.5) * UNIT;
  }

  /** Each row with its stratum's chance, as `limitsOf` gives it; none of stratum −1. The hot loop of shadow tests. */
  rowsBelow(strata: Int32Array, limits: Int32Array): Int32Array {
    const { identities } = this;
    const key = this.key | 0;
    const salt = this.salt | 0;
    if (found.length < strata.length) found = new Int32Array(strata.length);
    const rows = found;
    let count = 0;
    for (let row = 0; row < strata.length; row++) {
      const stratum = strata[row];
      if (stratum >= 0 && hash(identities[row], key, salt) >>> 2 < limits[stratum]) rows[count++] = row;
    }
    return rows.slice(0, count);
  }

  below(limit: number, row: number, slot = 0): number {
    return Math.floor(this.uniform(row, slot) * limit);
  }

  /** Standard normal, by Box and Muller. Uses `slot` and the one after it. */
  normal(row: number, slot = 0): number {
    return Math.sqrt(-2 * Math.log(this.uniform(row, slot))) * Math.cos(2 * Math.PI * this.uniform(row, slot + 1));
  }
}

/** Chances as 30-bit whole numbers, which are quicker to compare. */
export function limitsOf(chances: Float64Array): Int32Array {
  return Int32Array.from(chances, (chance) => Math.round(chance * 2 ** 30));
}

function hash(identity: number, key: number, salt: number): number {
  return mix((mix(identity ^ key) + Math.imul((identity * UNIT) | 0, 0x27d4eb2f) + salt) | 0);
}

/** MurmurHash3's 32-bit finaliser: one to one, and each input bit flips each output bit half the time. */
function mix(word: number): number {
  let mixed = Math.imul(word ^ (word >>> 16), 0x85ebca6b | 0);
  mixed = Math.imul(mixed ^ (mixed >>> 13), 0xc2b2ae35 | 0);
  return mixed ^ (mixed >>> 16);
}
