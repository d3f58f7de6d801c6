/** A set of row numbers, a bit each. */
export class RowSet {
  private constructor(private readonly words: Int32Array) {}

  static of(rows: Int32Array, capacity: number): RowSet {
    const words = new Int32Array((capacity + 31) >> 5);
    for (let at = 0; at < rows.length; at++) words[rows[at] >> 5] |= 1 << rows[at];
    return new RowSet(words);
  }

  and(other: RowSet): RowSet {
    return this.masked(other, 0);
  }

  without(other: RowSet): RowSet {
    return this.masked(other, -1);
  }

  countShared(other: RowSet): number {
    let count = 0;
    for (let at = 0; at < this.words.length; at++) count += countBits(this.words[at] & other.words[at]);
    return count;
  }

  /** Takes the other's rows out of this set, and says how many went. */
  remove(other: RowSet): number {
    let count = 0;
    for (let at = 0; at < this.words.length; at++) {
      count += countBits(this.words[at] & other.words[at]);
      this.words[at] &= ~other.words[at];
    }
    return count;
  }

  /** Ascending. */
  rows(): Int32Array {
    const rows = new Int32Array(this.countShared(this));
    for (let at = 0, to = 0; at < this.words.length; at++) {
      for (let bits = this.words[at]; bits !== 0; bits &= bits - 1)
        rows[to++] = at * 32 + 31 - Math.clz32(bits & -bits);
    }
    return rows;
  }

  private masked(other: RowSet, flip: number): RowSet {
    const words = this.words.slice();
    for (let at = 0; at < words.length; at++) words[at] &= other.words[at] ^ flip;
    return new RowSet(words);
  }
}

function countBits(word: number): number {
  const pairs = word - ((word >>> 1) & 0x55555555);
  const nibbles = (pairs & 0x33333333) + ((pairs >>> 2) & 0x33333333);
  return Math.imul((nibbles + (nibbles >>> 4)) & 0x0f0f0f0f, 0x01010101) >>> 24;
}
