import { createRandom } from "../core/random.js";

const GOLDEN_RATIO = 0x9e3779b9 | 0;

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
    private readonly hashes: Int32Array,
    private readonly salt: number,
  ) {}

  /** Identities are whole numbers up to 2^53. */
  static of([first, second]: DrawKey, identities: ArrayLike<number>): Draws {
    const hashes = new Int32Array(identities.length);
    for (let row = 0; row < hashes.length; row++) {
      const highWord = (identities[row] / 2 ** 32) | 0;
      hashes[row] = mix(identities[row] ^ first) + Math.imul(highWord, GOLDEN_RATIO);
    }
    return new Draws(hashes, second);
  }

  /** Independent draws for the same rows: for one stage, one column or one purpose. */
  branch(index: number): Draws {
    return new Draws(this.hashes, mix(this.salt + Math.imul(index + 1, GOLDEN_RATIO)));
  }

  /** Strictly between 0 and 1. A row's slots are independent. */
  uniform(row: number, slot = 0): number {
    return ((mix(mix(this.hashes[row] ^ this.salt) + Math.imul(slot, GOLDEN_RATIO)) >>> 0) + 0.5) / 2 ** 32;
  }

  below(limit: number, row: number, slot = 0): number {
    return Math.floor(this.uniform(row, slot) * limit);
  }

  /** Standard normal, by Box and Muller. Uses `slot` and the one after it. */
  normal(row: number, slot = 0): number {
    return Math.sqrt(-2 * Math.log(this.uniform(row, slot))) * Math.cos(2 * Math.PI * this.uniform(row, slot + 1));
  }
}

/** MurmurHash3's 32-bit finaliser: one to one, and each input bit flips each output bit half the time. */
function mix(word: number): number {
  let mixed = Math.imul(word ^ (word >>> 16), 0x85ebca6b);
  mixed = Math.imul(mixed ^ (mixed >>> 13), 0xc2b2ae35);
  return mixed ^ (mixed >>> 16);
}
