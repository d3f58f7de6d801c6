import { addProduct, LINE, sumLanes } from "../lanes";

// Exact nearest-neighbour search. Points lie in blocks of four tiles, each with a bounding box. Two cheap lower bounds, the
// box's and one from dot products, leave a few points whose distance is then measured directly.

const BLOCK_TILES: usize = 4;
/** R's `class::knn` counts squared distances this close to the least as ties. */
const TIE: f32 = 1.0001;

let width: usize = 0;
let stride: usize = 0;
let rows: usize = 0;
let panel: usize = 0;
let tags: usize = 0;
let boxes: usize = 0;
let blocks: usize = 0;
let origin: usize = 0;
let shrink: f32 = 1;
let scratch: usize = 0;

/**
 * `points` are rows of `rowBytes`, padded with zeros to sixteen bytes. A tile of `shifted` has a line for each column, less
 * `shift`, then one of squared norms times `safety`, which is NaN past the last point. `classesAndGroups` is two words a point. A
 * tile of `corners` has, for sixteen blocks, a low and a high line for each column.
 */
export function useNeighbours(
  columns: usize,
  rowBytes: usize,
  points: usize,
  shifted: usize,
  classesAndGroups: usize,
  corners: usize,
  blockCount: usize,
  shift: usize,
  safety: f32,
  spare: usize,
): void {
  width = columns;
  stride = rowBytes;
  rows = points;
  panel = shifted;
  tags = classesAndGroups;
  boxes = corners;
  blocks = blockCount;
  origin = shift;
  shrink = safety;
  scratch = spare;
}

// The search in hand: its query, the distance within which points still count, and the end of its list of (point, distance).
let query: usize = 0;
let excluded: i32 = -1;
let limit: f32 = 0;
let listed: usize = 0;

function beyond(x: v128, low: v128, high: v128, total: v128): v128 {
  const gap = f32x4.sub(f32x4.pmax(low, f32x4.pmin(high, x)), x);
  return addProduct(total, gap, gap);
}

/** Writes the squared distance to each box, and returns the nearest box. */
function measureBoxes(bounds: usize): usize {
  let box = boxes;
  for (let to = bounds, last = bounds + blocks * 4; to < last; to += LINE) {
    let s0 = f32x4.splat(0);
    let s1 = s0;
    let s2 = s0;
    let s3 = s0;
    for (let at = query, end = query + width * 4; at < end; at += 4, box += 2 * LINE) {
      const x = v128.load32_splat(at);
      s0 = inline.always(beyond(x, v128.load(box), v128.load(box, 64), s0));
      s1 = inline.always(beyond(x, v128.load(box, 16), v128.load(box, 80), s1));
      s2 = inline.always(beyond(x, v128.load(box, 32), v128.load(box, 96), s2));
      s3 = inline.always(beyond(x, v128.load(box, 48), v128.load(box, 112), s3));
    }
    v128.store(to, s0);
    v128.store(to, s1, 16);
    v128.store(to, s2, 32);
    v128.store(to, s3, 48);
  }
  let nearest: usize = 0;
  let least = load<f32>(bounds);
  for (let block: usize = 1; block < blocks; block++) {
    if (load<f32>(bounds + block * 4) >= least) continue;
    least = load<f32>(bounds + block * 4);
    nearest = block;
  }
  return nearest;
}

function tryPoint(point: usize): void {
  if (load<i32>(tags + point * 8, 4) === excluded) return;
  let squares = f32x4.splat(0);
  for (let at: usize = 0, row = rows + point * stride; at < stride; at += 16) {
    const gap = f32x4.sub(v128.load(row + at), v128.load(query + at));
    squares = addProduct(squares, gap, gap);
  }
  const distance = inline.always(sumLanes(squares));
  if (distance > limit) return;
  limit = min(limit, distance * TIE);
  store<usize>(listed, point);
  store<f32>(listed, distance, 4);
  listed += 8;
}

/** `pairs` lists the line and −2 · value of each column in which the shifted query is not zero. */
function searchBlock(block: usize, pairs: usize, pairsEnd: usize, norm: f32): void {
  const normsAt = width * LINE;
  for (let index = block * BLOCK_TILES, last = index + BLOCK_TILES; index < last; index++) {
    const tile = panel + index * (normsAt + LINE);
    let s0 = v128.load(tile + normsAt);
    let s1 = v128.load(tile + normsAt, 16);
    let s2 = v128.load(tile + normsAt, 32);
    let s3 = v128.load(tile + normsAt, 48);
    for (let pair = pairs; pair < pairsEnd; pair += 8) {
      const line = tile + load<usize>(pair);
      const x = v128.load32_splat(pair, 4);
      s0 = addProduct(s0, v128.load(line), x);
      s1 = addProduct(s1, v128.load(line, 16), x);
      s2 = addProduct(s2, v128.load(line, 32), x);
      s3 = addProduct(s3, v128.load(line, 48), x);
    }
    const within = f32x4.splat(limit - norm);
    const first = i16x8.narrow_i32x4_s(f32x4.le(s0, within), f32x4.le(s1, within));
    const second = i16x8.narrow_i32x4_s(f32x4.le(s2, within), f32x4.le(s3, within));
    for (let lanes = i8x16.bitmask(i8x16.narrow_i16x8_s(first, second)); lanes !== 0; lanes &= lanes - 1) {
      tryPoint(index * 16 + <usize>ctz(lanes));
    }
  }
}

/**
 * Adds a vote for the class of each point that is nearest to a padded row, or tied with it, leaving out those of `group`.
 * The classes' votes are `step` bytes apart. The scratch holds two words a column, then a word a block and two a point.
 */
export function voteNearest(votes: usize, step: usize, row: usize, group: i32): void {
  query = row;
  excluded = group;
  limit = Infinity;
  const pairs = scratch;
  let pairsEnd = pairs;
  let norm: f32 = 0;
  for (let column: usize = 0; column < width; column++) {
    const value = load<f32>(row + column * 4) - load<f32>(origin + column * 4);
    store<usize>(pairsEnd, column * LINE);
    store<f32>(pairsEnd, -2 * value, 4);
    pairsEnd += (<usize>(value !== 0)) << 3;
    norm += value * value;
  }
  norm *= shrink;
  const bounds = pairs + width * 8;
  const list = bounds + blocks * 4 + LINE;
  listed = list;
  const nearest = measureBoxes(bounds);
  searchBlock(nearest, pairs, pairsEnd, norm);
  // Blocks lie in the order of a k-d tree, so flipping ever higher bits goes from near to far.
  for (let flipped: usize = 1, end = (<usize>2) << (31 - clz(blocks)); flipped < end; flipped++) {
    const block = nearest ^ flipped;
    if (block < blocks && load<f32>(bounds + block * 4) * shrink <= limit) searchBlock(block, pairs, pairsEnd, norm);
  }
  for (let entry = list; entry < listed; entry += 8) {
    const vote = votes + load<usize>(tags + load<usize>(entry) * 8) * step;
    if (load<f32>(entry, 4) <= limit) store<f32>(vote, load<f32>(vote) + 1);
  }
}

/** Replaces each node's value with the least in its subtree. A parent comes before its children. */
export function leastInSubtrees(values: usize, parents: usize, count: usize): void {
  for (let at = (count - 1) * 4; at > 0; at -= 4) {
    const parent = values + load<usize>(parents + at) * 4;
    v128.store32_lane(parent, f32x4.min(v128.load32_zero(parent), v128.load32_zero(values + at)), 0);
  }
}
