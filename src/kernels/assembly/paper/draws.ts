let state: u64 = 1;

export function seedDraws(seed: u32): void {
  state = ((<u64>seed) << 32) | 0x9e3779b9;
}

/** Uniform in 0 … limit − 1, from the high half of Knuth's MMIX linear congruential generator. */
export function drawBelow(limit: usize): usize {
  // biome-ignore lint/correctness/noPrecisionLoss: these are 64-bit integers
  state = state * 0x5851f42d4c957f2d + 0x14057b7ef767814f;
  return <usize>(((state >> 32) * <u64>limit) >> 32);
}

/** One step of a shuffle: swaps into place `at` a word drawn from there to the end, and returns it. */
export function drawInto(words: usize, at: usize, count: usize): usize {
  const other = words + (at + inline.always(drawBelow(count - at))) * 4;
  const drawn = load<usize>(other);
  store<usize>(other, load<usize>(words + at * 4));
  store<usize>(words + at * 4, drawn);
  return drawn;
}
