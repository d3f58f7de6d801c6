import { addProduct, sumLanes } from "../lanes";

// The search for one node's best Gini split. A sample is eight bytes: a row, then its class and its weight in 16 bits each.
// Classes are renumbered among those in the node, so that deep nodes are cheap however many classes there are.

let cells: usize = 0;
let marks: usize = 0;
let summary: usize = 0;
let totals: usize = 0;
let running: usize = 0;
let placeOf: usize = 0;
let classAt: usize = 0;
/** The ranks that occur among the samples last counted, ascending. */
export let occupied: usize = 0;
export let present: usize = 0;
/** Bytes in one rank's row of `cells`. */
let cellBytes: usize = 0;
let weight: f32 = 0;
let bestScore: f32 = 0;

/** All are zeroed words. For R ranks and C classes, rounded up to four: R · C, R / 32, R / 2048, R, and four of C. */
export function useGiniScratch(
  cellWords: usize,
  markWords: usize,
  summaryWords: usize,
  rankWords: usize,
  classWords: usize,
  classes: usize,
): void {
  cells = cellWords;
  marks = markWords;
  summary = summaryWords;
  occupied = rankWords;
  totals = classWords;
  running = classWords + classes * 4;
  placeOf = classWords + classes * 8;
  classAt = classWords + classes * 12;
  present = 0;
}

/** Counts a node's classes, and forgets the best split so far. */
export function beginNode(from: usize, to: usize): void {
  const sums = totals;
  const places = placeOf;
  for (let place: usize = 0; place < present; place++) {
    store<i32>(sums + place * 4, 0);
    store<i32>(places + load<usize>(classAt + place * 4) * 4, 0);
  }
  let count: usize = 0;
  let total = 0;
  for (; from < to; from += 8) {
    const label = <usize>load<u16>(from, 4);
    // A place is stored as a byte offset plus four, which leaves 0 for a class not yet met.
    let place = load<usize>(places + label * 4);
    if (place === 0) {
      store<usize>(classAt + count * 4, label);
      place = ++count * 4;
      store<usize>(places + label * 4, place);
    }
    store<i32>(sums + place - 4, load<i32>(sums + place - 4) + load<u16>(from, 6));
    total += load<u16>(from, 6);
  }
  present = count;
  cellBytes = count === 2 ? 8 : ((count + 3) >> 2) << 4;
  weight = <f32>total;
  bestScore = -1;
}

/** The node's heaviest class. The search starts at place `first`, which settles ties. */
export function heaviestClass(first: usize): usize {
  let best = first;
  for (let place: usize = 0; place < present; place++) {
    if (load<i32>(totals + place * 4) > load<i32>(totals + best * 4)) best = place;
  }
  return load<usize>(classAt + best * 4);
}

/** Counts samples by rank and class, which takes the place of a sort. Returns how many ranks occur. */
export function countRanks(ranks: usize, rankCount: usize, from: usize, to: usize): usize {
  const counts = cells - 4;
  const bits = marks;
  const places = placeOf;
  const step = cellBytes;
  for (let sample = from; sample < to; sample += 8) {
    const rank = load<usize>(ranks + load<usize>(sample) * 4);
    const cell = counts + rank * step + load<usize>(places + <usize>load<u16>(sample, 4) * 4);
    store<i32>(cell, load<i32>(cell) + load<u16>(sample, 6));
    inline.always(setBit(bits, rank));
  }
  const words = (rankCount + 63) >> 6;
  let end = occupied;
  if (words <= to - from) {
    for (let word: usize = 0; word < words; word++) end = inline.always(listWord(end, bits, word));
    return (end - occupied) >> 2;
  }
  // A few samples of a long column: a second level of marks says which words to read.
  for (let sample = from; sample < to; sample += 8) setBit(summary, load<usize>(ranks + load<usize>(sample) * 4) >> 6);
  for (let top: usize = 0; top * 64 < words; top++) {
    for (let left = load<u64>(summary + top * 8); left !== 0; left &= left - 1) {
      end = listWord(end, bits, top * 64 + <usize>ctz(left));
    }
    store<u64>(summary + top * 8, 0);
  }
  return (end - occupied) >> 2;
}

function setBit(words: usize, bit: usize): void {
  const word = words + ((bit >> 6) << 3);
  store<u64>(word, load<u64>(word) | ((<u64>1) << (<u64>bit)));
}

function listWord(end: usize, words: usize, word: usize): usize {
  for (let left = load<u64>(words + word * 8); left !== 0; left &= left - 1, end += 4) {
    store<usize>(end, word * 64 + <usize>ctz(left));
  }
  store<u64>(words + word * 8, 0);
  return end;
}

export function clearCounts(size: usize): void {
  const counts = cells;
  const step = cellBytes;
  for (let at = occupied, end = at + size * 4; at < end; at += 4) {
    const cell = counts + load<usize>(at) * step;
    if (step === 8) store<u64>(cell, 0);
    else for (let lane: usize = 0; lane < step; lane += 16) v128.store(cell + lane, i32x4.splat(0));
  }
}

/** Tries each cut of the `size` occupied ranks. Returns how many go left in the best, or 0 if none beats the node's best. */
export function bestCut(size: usize): usize {
  return present === 2 ? bestCutOfTwo(size) : bestCutOfMany(size);
}

/** With two classes the gain is proportional to (left₁ · total − total₁ · left)² / (left · right). */
function bestCutOfTwo(size: usize): usize {
  const counts = cells;
  const ranks = occupied;
  const total = weight;
  const totalSecond = <f32>load<i32>(totals, 4);
  let best = bestScore;
  let found: usize = 0;
  let first = 0;
  let second = 0;
  for (let taken: usize = 1; taken < size; taken++) {
    const cell = counts + load<usize>(ranks + taken * 4 - 4) * 8;
    first += load<i32>(cell);
    second += load<i32>(cell, 4);
    const left = <f32>(first + second);
    const excess = <f32>second * total - totalSecond * left;
    const score = (excess * excess) / (left * (total - left));
    // Scores are not negative, so they compare as integers, which needs no branch.
    const isBetter = reinterpret<i32>(score) > reinterpret<i32>(best);
    found = select<usize>(taken, found, isBetter);
    best = reinterpret<f32>(select<i32>(reinterpret<i32>(score), reinterpret<i32>(best), isBetter));
  }
  bestScore = best;
  return found;
}

function bestCutOfMany(size: usize): usize {
  const step = cellBytes;
  const sums = running;
  const wholes = totals;
  let found: usize = 0;
  for (let lane: usize = 0; lane < step; lane += 16) v128.store(sums + lane, i32x4.splat(0));
  for (let taken: usize = 1; taken < size; taken++) {
    const cell = cells + load<usize>(occupied + taken * 4 - 4) * step;
    let weights = f32x4.splat(0);
    let leftSquares = weights;
    let rightSquares = weights;
    for (let lane: usize = 0; lane < step; lane += 16) {
      const counted = i32x4.add(v128.load(sums + lane), v128.load(cell + lane));
      v128.store(sums + lane, counted);
      const left = f32x4.convert_i32x4_s(counted);
      const right = f32x4.convert_i32x4_s(i32x4.sub(v128.load(wholes + lane), counted));
      weights = f32x4.add(weights, left);
      leftSquares = addProduct(leftSquares, left, left);
      rightSquares = addProduct(rightSquares, right, right);
    }
    const leftWeight = inline.always(sumLanes(weights));
    const score =
      inline.always(sumLanes(leftSquares)) / leftWeight + inline.always(sumLanes(rightSquares)) / (weight - leftWeight);
    if (score > bestScore) {
      bestScore = score;
      found = taken;
    }
  }
  return found;
}

/** Reorders the occupied categories by one class's share of each. `shares` is scratch for a float each. */
export function orderByShare(size: usize, place: usize, shares: usize): void {
  for (let sorted: usize = 0; sorted < size; sorted++) {
    const code = load<usize>(occupied + sorted * 4);
    const cell = cells + code * cellBytes;
    let total = 0;
    for (let other: usize = 0; other < present; other++) total += load<i32>(cell + other * 4);
    const share = <f32>load<i32>(cell + place * 4) / <f32>total;
    let at = sorted * 4;
    for (; at > 0 && load<f32>(shares + at - 4) > share; at -= 4) {
      store<f32>(shares + at, load<f32>(shares + at - 4));
      store<usize>(occupied + at, load<usize>(occupied + at - 4));
    }
    store<f32>(shares + at, share);
    store<usize>(occupied + at, code);
  }
}
