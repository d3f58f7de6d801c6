import { least, squaredDistances } from "../distances";
import { addProduct, LINE, sumLanes } from "../lanes";

// Exact nearest-neighbour search. Points lie in blocks of four tiles, each with a bounding box or with its points'
// shadows on a few axes. Two cheap lower bounds, the block's and one from 16-bit dot products, leave
// a few points whose distance is then measured directly.

const BLOCK_TILES: usize = 4;
/** R's `class::knn` counts squared distances this close to the least as ties. */
const TIE: f32 = 1.0001;
/** The other class counts while its squared distance is within this many times the least. */
const REACH: f32 = 3;
/** Vectors are rounded to whole numbers at this length, so that a dot product fits 32 bits. */
const RADIUS: f32 = 32000;

let width: usize = 0;
let stride: usize = 0;
let rows: usize = 0;
let panel: usize = 0;
let tags: usize = 0;
let boxes: usize = 0;
let boxWidth: usize = 0;
let blocks: usize = 0;
let origin: usize = 0;
/** Below 1 by more than all rounding, so that the bounds stay bounds. */
let shrink: f32 = 1;
/** 1 if the nearest point of each of two classes is wanted. */
let sides: usize = 0;

/**
 * `points` are rows of `rowBytes`, padded with zeros to sixteen bytes, and so is `shift`. `rounded` is for `roundPoints`.
 * `classesAndGroups` is two words a point. A tile of `corners` has, for sixteen blocks, a low and a high line for each of
 * the first `boxColumns` columns. If queries come with shadows, it is the panel of the points' shadows instead.
 */
export function useNeighbours(
  columns: usize,
  rowBytes: usize,
  points: usize,
  rounded: usize,
  classesAndGroups: usize,
  corners: usize,
  boxColumns: usize,
  blockCount: usize,
  shift: usize,
  withMargins: usize,
): void {
  width = columns;
  stride = rowBytes;
  rows = points;
  panel = rounded;
  tags = classesAndGroups;
  boxes = corners;
  boxWidth = boxColumns;
  blocks = blockCount;
  origin = shift;
  sides = withMargins;
  shrink = 1 - (1.1 * sqrt<f32>(<f32>columns)) / RADIUS - <f32>(columns + 16) * <f32>2 ** -22;
}

/** Writes a shifted row as pairs of 16-bit numbers, `step` bytes apart, then its shrunk squared norm and its unit. */
function roundRow(to: usize, step: usize, row: usize): void {
  let squares = f32x4.splat(0);
  for (let at: usize = 0; at < stride; at += 16) {
    const shifted = f32x4.sub(v128.load(row + at), v128.load(origin + at));
    squares = addProduct(squares, shifted, shifted);
  }
  const norm = inline.always(sumLanes(squares));
  const unit = max<f32>(sqrt(norm), 1e-18) / RADIUS;
  for (let at: usize = 0; at < stride; at += 16, to += 2 * step) {
    const scaled = f32x4.div(f32x4.sub(v128.load(row + at), v128.load(origin + at)), f32x4.splat(unit));
    const whole = i32x4.trunc_sat_f32x4_s(f32x4.nearest(scaled));
    const pairs = i16x8.narrow_i32x4_s(whole, whole);
    v128.store32_lane(to, pairs, 0);
    v128.store32_lane(to + step, pairs, 1);
  }
  store<f32>(to, norm * shrink);
  store<f32>(to + step, unit);
}

function tileAt(index: usize): usize {
  return panel + index * (stride / 8 + 2) * LINE;
}

/** Fills the rounded panel: a line for each two columns of a padded row, and two more. Spare lanes must hold NaN. */
export function roundPoints(count: usize): void {
  for (let point: usize = 0; point < count; point++) {
    roundRow(tileAt(point >> 4) + (point & 15) * 4, LINE, rows + point * stride);
  }
}

/** One query's search. Its arrays follow it in memory. */
@unmanaged
class Search {
  /** The nearest point's squared distance on each side. */
  first: f32;
  second: f32;
  /** The squared distances within which a point still votes, and within which it still matters. */
  tie: f32;
  limit: f32;
  norm: f32;
  unit: f32;
  group: i32;
  nearestBlock: usize;
  row: usize;
  rounded: usize;
  /** The line and the value of each pair of columns in which the rounded query is not zero. */
  pairs: usize;
  pairsEnd: usize;
  boxDistances: usize;
  /** Points and their distances. */
  list: usize;
  listEnd: usize;
}

/** The bytes that a search among this many points needs. */
export function searchBytes(count: usize): usize {
  return (5 * LINE + 3 * stride + blocks * 4 + count * 8 + 5 * LINE) & ~15;
}

function beyond(x: v128, low: v128, high: v128, total: v128): v128 {
  const gap = f32x4.sub(f32x4.pmax(low, f32x4.pmin(high, x)), x);
  return addProduct(total, gap, gap);
}

/** Writes the squared distance to each box. */
function measureBoxes(bounds: usize, query: usize): void {
  let box = boxes;
  for (let to = bounds, last = bounds + blocks * 4; to < last; to += LINE) {
    let s0 = f32x4.splat(0);
    let s1 = s0;
    let s2 = s0;
    let s3 = s0;
    for (let at = query, end = query + boxWidth * 4; at < end; at += 4, box += 2 * LINE) {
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
}

/** Writes the least squared distance to each block's shadows, less what rounding may have added to it. */
function measureShadows(search: Search, shadow: usize): void {
  let squares = f32x4.splat(0);
  for (let at = search.row, end = at + stride; at < end; at += 16)
    squares = addProduct(squares, v128.load(at), v128.load(at));
  const rounding = <f32>width * <f32>2 ** -24;
  const slack = rounding * rounding * sumLanes(squares) * f32(boxWidth) * 400;
  for (let block: usize = 0; block < blocks; block++) {
    squaredDistances(search.list, shadow, boxes + block * BLOCK_TILES * boxWidth * LINE, boxWidth, BLOCK_TILES);
    store<f32>(search.boxDistances + block * 4, least(search.list, BLOCK_TILES * 16) * 0.98 - slack);
  }
}

function nearestOf(bounds: usize): usize {
  let nearest: usize = 0;
  let low = load<f32>(bounds);
  for (let block: usize = 1; block < blocks; block++) {
    if (load<f32>(bounds + block * 4) >= low) continue;
    low = load<f32>(bounds + block * 4);
    nearest = block;
  }
  return nearest;
}

function startSearch(search: Search, query: usize, shadow: usize, group: i32): void {
  // The second line is for `tryTile`.
  search.row = changetype<usize>(search) + 2 * LINE;
  search.rounded = search.row + stride;
  search.pairs = search.rounded + stride / 2 + 8;
  search.boxDistances = search.pairs + stride;
  search.list = search.listEnd = search.boxDistances + blocks * 4 + LINE;
  search.first = search.tie = search.limit = Infinity;
  search.second = sides ? Infinity : 0;
  search.group = group;
  for (let at: usize = 0; at < width * 4; at += 4) store<f32>(search.row + at, load<f32>(query + at));
  roundRow(search.rounded, 4, search.row);
  search.norm = load<f32>(search.rounded + stride / 2);
  search.unit = load<f32>(search.rounded + stride / 2, 4);
  let end = search.pairs;
  for (let at: usize = 0; at < stride / 2; at += 4) {
    const pair = load<i32>(search.rounded + at);
    store<usize>(end, (at / 4) * LINE);
    store<i32>(end, pair, 4);
    end += (<usize>(pair !== 0)) << 3;
  }
  search.pairsEnd = end;
  if (shadow) measureShadows(search, shadow);
  else measureBoxes(search.boxDistances, search.row);
  search.nearestBlock = nearestOf(search.boxDistances);
}

function tryPoint(search: Search, point: usize, atLeast: f32): void {
  const side = changetype<usize>(search) + (load<usize>(tags + point * 8) & sides) * 4;
  if (atLeast > load<f32>(side) * TIE || load<i32>(tags + point * 8, 4) === search.group) return;
  let squares = f32x4.splat(0);
  for (let at: usize = 0, row = rows + point * stride, query = search.row; at < stride; at += 16) {
    const gap = f32x4.sub(v128.load(row + at), v128.load(query + at));
    squares = addProduct(squares, gap, gap);
  }
  const distance = inline.always(sumLanes(squares));
  if (distance > search.limit) return;
  if (distance < load<f32>(side)) store<f32>(side, distance);
  if (distance * TIE < search.tie) search.tie = distance * TIE;
  search.limit = sides ? max(search.tie, min(search.tie * REACH, max(search.first, search.second))) : search.tie;
  if (distance > search.tie) return;
  store<usize>(search.listEnd, point);
  store<f32>(search.listEnd, distance, 4);
  search.listEnd += 8;
}

/** Writes four points' lower bounds, and marks those within `limit`. */
function bound(to: usize, products: v128, norms: usize, norm: v128, unit: v128, limit: v128): v128 {
  const scaled = f32x4.mul(f32x4.convert_i32x4_s(products), f32x4.mul(v128.load(norms, 64), unit));
  const atLeast = f32x4.add(f32x4.add(v128.load(norms), norm), scaled);
  v128.store(to, atLeast);
  return f32x4.le(atLeast, limit);
}

/** Tries the points of a tile that their dot products with the query leave in doubt. */
function tryTile(search: Search, index: usize, s0: v128, s1: v128, s2: v128, s3: v128): void {
  const bounds = changetype<usize>(search) + LINE;
  const norms = tileAt(index + 1) - 2 * LINE;
  const norm = f32x4.splat(search.norm);
  const unit = f32x4.splat(-2 * search.unit);
  const limit = f32x4.splat(search.limit);
  s0 = inline.always(bound(bounds, s0, norms, norm, unit, limit));
  s1 = inline.always(bound(bounds + 16, s1, norms + 16, norm, unit, limit));
  s2 = inline.always(bound(bounds + 32, s2, norms + 32, norm, unit, limit));
  s3 = inline.always(bound(bounds + 48, s3, norms + 48, norm, unit, limit));
  const within = i8x16.narrow_i16x8_s(i16x8.narrow_i32x4_s(s0, s1), i16x8.narrow_i32x4_s(s2, s3));
  for (let lanes = i8x16.bitmask(within); lanes !== 0; lanes &= lanes - 1) {
    const lane = <usize>ctz(lanes);
    tryPoint(search, index * 16 + lane, load<f32>(bounds + lane * 4));
  }
}

function addDot(total: v128, a: v128, b: v128): v128 {
  return i32x4.add(total, i32x4.dot_i16x8_s(a, b));
}

function searchBlock(search: Search, block: usize): void {
  for (let index = block * BLOCK_TILES, last = index + BLOCK_TILES; index < last; index++) {
    const tile = tileAt(index);
    let s0 = i32x4.splat(0);
    let s1 = s0;
    let s2 = s0;
    let s3 = s0;
    for (let pair = search.pairs, end = search.pairsEnd; pair < end; pair += 8) {
      const line = tile + load<usize>(pair);
      const x = v128.load32_splat(pair, 4);
      s0 = addDot(s0, v128.load(line), x);
      s1 = addDot(s1, v128.load(line, 16), x);
      s2 = addDot(s2, v128.load(line, 32), x);
      s3 = addDot(s3, v128.load(line, 48), x);
    }
    inline.always(tryTile(search, index, s0, s1, s2, s3));
  }
}

/** For two queries with few zeros, which then share each load of the points. */
function searchBlockTwice(one: Search, other: Search, block: usize): void {
  const apart = other.rounded - one.rounded;
  for (let index = block * BLOCK_TILES, last = index + BLOCK_TILES; index < last; index++) {
    let a0 = i32x4.splat(0);
    let a1 = a0;
    let a2 = a0;
    let a3 = a0;
    let b0 = a0;
    let b1 = a0;
    let b2 = a0;
    let b3 = a0;
    for (let line = tileAt(index), at = one.rounded, end = at + stride / 2; at < end; at += 4, line += LINE) {
      const a = v128.load32_splat(at);
      const b = v128.load32_splat(at + apart);
      let points = v128.load(line);
      a0 = addDot(a0, points, a);
      b0 = addDot(b0, points, b);
      points = v128.load(line, 16);
      a1 = addDot(a1, points, a);
      b1 = addDot(b1, points, b);
      points = v128.load(line, 32);
      a2 = addDot(a2, points, a);
      b2 = addDot(b2, points, b);
      points = v128.load(line, 48);
      a3 = addDot(a3, points, a);
      b3 = addDot(b3, points, b);
    }
    inline.always(tryTile(one, index, a0, a1, a2, a3));
    inline.always(tryTile(other, index, b0, b1, b2, b3));
  }
}

function castVotes(search: Search, votes: usize): void {
  for (let entry = search.list; entry < search.listEnd; entry += 8) {
    const vote = votes + load<usize>(tags + load<usize>(entry) * 8) * 4;
    if (load<f32>(entry, 4) <= search.tie) store<f32>(vote, load<f32>(vote) + 1);
  }
  const farther = max(search.first, search.second);
  if (farther <= search.tie || farther > search.tie * REACH) return;
  const ratio = min(search.first, search.second) / farther;
  store<f32>(votes + 4 * <usize>(search.second > search.first), ratio * ratio * (ratio * ratio));
}

/**
 * Adds each query's votes to its row of `votes`: see `NeighboursModel`. With `areOwn`, the queries are the stored points,
 * and each leaves out its group. `shadows` is 0, or a row for each query.
 * `scratch` holds `together` searches, which read a block while it is in the cache.
 */
export function voteNearest(
  votes: usize,
  classes: usize,
  queries: usize,
  shadows: usize,
  count: usize,
  areOwn: bool,
  scratch: usize,
  bytes: usize,
  together: usize,
): void {
  for (let first: usize = 0; first < count; first += together) {
    const end = scratch + min(together, count - first) * bytes;
    for (let at = scratch, query = first; at < end; at += bytes, query++) {
      const search = changetype<Search>(at);
      const shadow = shadows ? shadows + query * boxWidth * 4 : 0;
      if (areOwn) startSearch(search, rows + query * stride, shadow, load<i32>(tags + query * 8, 4));
      else startSearch(search, queries + query * width * 4, shadow, -1);
      searchBlock(search, search.nearestBlock);
    }
    // Blocks lie in the order of a k-d tree, so flipping ever higher bits goes from near to far.
    const nearest = changetype<Search>(scratch).nearestBlock;
    for (let flipped: usize = 0, last = (<usize>2) << (31 - clz(blocks)); flipped < last; flipped++) {
      const block = nearest ^ flipped;
      if (block >= blocks) continue;
      let waiting: usize = 0;
      for (let at = scratch; at < end; at += bytes) {
        const search = changetype<Search>(at);
        const isInReach = load<f32>(search.boxDistances + block * 4) * shrink <= search.limit;
        if (!isInReach || block === search.nearestBlock) continue;
        if (search.pairsEnd - search.pairs < stride - stride / 4) searchBlock(search, block);
        else if (waiting === 0) waiting = at;
        else {
          searchBlockTwice(changetype<Search>(waiting), search, block);
          waiting = 0;
        }
      }
      if (waiting !== 0) searchBlock(changetype<Search>(waiting), block);
    }
    for (let at = scratch; at < end; at += bytes, votes += classes * 4) castVotes(changetype<Search>(at), votes);
  }
}

/** Replaces each node's value with the least in its subtree. A parent comes before its children. */
export function leastInSubtrees(values: usize, parents: usize, count: usize): void {
  for (let at = (count - 1) * 4; at > 0; at -= 4) {
    const parent = values + load<usize>(parents + at) * 4;
    v128.store32_lane(parent, f32x4.min(v128.load32_zero(parent), v128.load32_zero(values + at)), 0);
  }
}
