// The search for a classification tree's cuts. Codes are one feature's bins, a byte for each row. A cut's score is
// Σ count² / size over its two sides, which is highest where Gini impurity is lowest.

/** The lowest code among the rows, plus 256 times the highest. */
export function codeRange(codes: usize, rows: usize, count: usize): u32 {
  let low: u32 = 255;
  let high: u32 = 0;
  for (const end = rows + count * 4; rows < end; rows += 4) {
    const code = <u32>load<u8>(codes + load<usize>(rows));
    low = min(low, code);
    high = max(high, code);
  }
  return low | (high << 8);
}

/** Scores one cut. `labels` follows `rows`, and `totals` counts its `classes` classes; `left` is room for as many. */
export function scoreCut(
  codes: usize,
  rows: usize,
  labels: usize,
  count: usize,
  bin: u32,
  totals: usize,
  left: usize,
  classes: usize,
  leastLeaf: i32,
): f64 {
  for (let at: usize = 0; at < classes * 4; at += 4) store<i32>(left + at, 0);
  for (let at: usize = 0; at < count * 4; at += 4) {
    const counter = left + load<usize>(labels + at) * 4;
    store<i32>(counter, load<i32>(counter) + <i32>(<u32>load<u8>(codes + load<usize>(rows + at)) <= bin));
  }
  let size = 0;
  let leftSquares: f64 = 0;
  let rightSquares: f64 = 0;
  for (let at: usize = 0; at < classes * 4; at += 4) {
    const own = load<i32>(left + at);
    const rest = <f64>(load<i32>(totals + at) - own);
    size += own;
    leftSquares += <f64>own * <f64>own;
    rightSquares += rest * rest;
  }
  if (min(size, <i32>count - size) < leastLeaf) return -1;
  return leftSquares / <f64>size + rightSquares / <f64>(<i32>count - size);
}

/**
 * Scores every cut, writes the best one's bin to `best` and returns its score, or −1. `room` holds 256 words, which are
 * zero before and after, and then a word for each row.
 */
export function scoreAllCuts(
  codes: usize,
  rows: usize,
  labels: usize,
  count: usize,
  totals: usize,
  left: usize,
  classes: usize,
  leastLeaf: i32,
  room: usize,
  best: usize,
): f64 {
  // Each bin's rows are chained together, and a bit mask finds the bins in use.
  const chain = room + 1024;
  const used = best + 8;
  memory.fill(used, 0, 32);
  for (let at: usize = 0; at < count * 4; at += 4) {
    const code = <usize>load<u8>(codes + load<usize>(rows + at));
    store<usize>(chain + at, load<usize>(room + code * 4));
    store<usize>(room + code * 4, at + 4);
    store<u64>(used + (code >> 6) * 8, load<u64>(used + (code >> 6) * 8) | ((<u64>1) << (<u64>code)));
  }
  let leftSquares: i64 = 0;
  let rightSquares: i64 = 0;
  for (let at: usize = 0; at < classes * 4; at += 4) {
    store<i32>(left + at, 0);
    rightSquares += <i64>load<i32>(totals + at) * <i64>load<i32>(totals + at);
  }
  let bestScore: f64 = -1;
  let size = 0;
  let previous: usize = 0;
  for (let word: usize = 0; word < 4; word++) {
    for (let mask = load<u64>(used + word * 8); mask !== 0; mask &= mask - 1) {
      const code = word * 64 + <usize>ctz(mask);
      if (min(size, <i32>count - size) >= leastLeaf) {
        const rest = <f64>(<i32>count - size);
        const score = (<f64>leftSquares * rest + <f64>rightSquares * <f64>size) / (<f64>size * rest);
        if (score > bestScore) {
          bestScore = score;
          store<usize>(best, (previous + code - 1) >> 1);
        }
      }
      for (let link = load<usize>(room + code * 4); link !== 0; link = load<usize>(chain + link - 4)) {
        const label = load<usize>(labels + link - 4) * 4;
        const own = load<i32>(left + label);
        leftSquares += <i64>(2 * own + 1);
        rightSquares -= <i64>(2 * (load<i32>(totals + label) - own) - 1);
        store<i32>(left + label, own + 1);
        size++;
      }
      store<usize>(room + code * 4, 0);
      previous = code;
    }
  }
  return bestScore;
}

/**
 * Renumbers the classes that occur among the rows from 0, so that small nodes do not pay for absent ones. Writes each row's
 * new number to `labels`, and each one's class and count to `present` and `totals`. `numbers` is zero before and after.
 */
export function countClasses(
  rows: usize,
  count: usize,
  classOf: usize,
  labels: usize,
  present: usize,
  totals: usize,
  numbers: usize,
): usize {
  let classes: usize = 0;
  for (let at: usize = 0; at < count * 4; at += 4) {
    const label = load<usize>(classOf + load<usize>(rows + at) * 4);
    let next = load<usize>(numbers + label * 4);
    if (next === 0) {
      store<usize>(present + classes * 4, label);
      store<i32>(totals + classes * 4, 0);
      next = ++classes;
      store<usize>(numbers + label * 4, next);
    }
    store<usize>(labels + at, next - 1);
    store<i32>(totals + next * 4 - 4, load<i32>(totals + next * 4 - 4) + 1);
  }
  for (let at: usize = 0; at < classes * 4; at += 4) store<usize>(numbers + load<usize>(present + at) * 4, 0);
  return classes;
}
