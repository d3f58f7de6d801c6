import seedrandom from "seedrandom";

/** Draws uniformly from [0, 1). */
export type Random = () => number;

/** Marsaglia's xorshift128, for hot loops. seedrandom supplies its state, so near seeds give unrelated streams. */
export function createRandom(seed: string | number): Random {
  const source = seedrandom.alea(String(seed));
  const state = Int32Array.from({ length: 4 }, () => source.int32() || 1);
  return () => {
    const mixed = state[0] ^ (state[0] << 11);
    const last = state[3];
    state[0] = state[1];
    state[1] = state[2];
    state[2] = last;
    state[3] = last ^ (last >>> 19) ^ mixed ^ (mixed >>> 8);
    return (state[3] >>> 0) / 2 ** 32;
  };
}

export function randomBelow(limit: number, random: Random): number {
  return Math.floor(random() * limit);
}

export function randomNormal(random: Random): number {
  return Math.sqrt(-2 * Math.log(1 - random())) * Math.cos(2 * Math.PI * random());
}

/** Shuffles in place. */
export function shuffle<Items extends { length: number; [index: number]: unknown }>(
  items: Items,
  random: Random,
): Items {
  for (let last = items.length - 1; last > 0; last--) {
    const other = randomBelow(last + 1, random);
    const held = items[last];
    items[last] = items[other];
    items[other] = held;
  }
  return items;
}
