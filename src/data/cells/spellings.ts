const LONGEST_SPELLING = 256;
const LONGEST_PROBE = 16;

/** Remembers what `resolve` made of each run of bytes, so that a repeated cell or key costs no string. Bounded. */
export class Spellings<Meaning> {
  private keys: (Uint8Array | undefined)[] = new Array(16).fill(undefined);
  private meanings: Meaning[] = new Array(16).fill(undefined);
  private size = 0;

  constructor(
    private readonly resolve: (text: string) => Meaning,
    private readonly capacity = 4096,
  ) {}

  get(bytes: Buffer, start: number, end: number): Meaning {
    const slot = end - start > LONGEST_SPELLING ? -1 : this.slotOf(bytes, start, end);
    if (slot >= 0 && this.keys[slot]) return this.meanings[slot];
    const meaning = this.resolve(bytes.toString("utf8", start, end));
    if (slot >= 0 && this.size < this.capacity) {
      this.keys[slot] = new Uint8Array(bytes.subarray(start, end));
      this.meanings[slot] = meaning;
      if (++this.size * 3 > this.keys.length) this.grow();
    }
    return meaning;
  }

  /** Where these bytes are, or would go; −1 in a crowded spot. FNV-1a with linear probing. */
  private slotOf(bytes: Uint8Array, start: number, end: number): number {
    let hash = 0x811c9dc5 | 0;
    for (let at = start; at < end; at++) hash = Math.imul(hash ^ bytes[at], 0x01000193);
    hash ^= hash >>> 15;
    const length = end - start;
    for (let probe = 0; probe < LONGEST_PROBE; probe++) {
      const slot = (hash + probe) & (this.keys.length - 1);
      const key = this.keys[slot];
      if (key === undefined) return slot;
      if (key.length !== length) continue;
      let same = 0;
      while (same < length && key[same] === bytes[start + same]) same++;
      if (same === length) return slot;
    }
    return -1;
  }

  private grow(): void {
    const { keys, meanings } = this;
    this.keys = new Array(keys.length * 2).fill(undefined);
    this.meanings = new Array(keys.length * 2).fill(undefined);
    keys.forEach((key, from) => {
      const slot = key ? this.slotOf(key, 0, key.length) : -1;
      if (slot < 0) return;
      this.keys[slot] = key;
      this.meanings[slot] = meanings[from];
    });
  }
}
