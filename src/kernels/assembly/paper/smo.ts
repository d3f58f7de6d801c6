import { addProduct, exp4, LINE } from "../lanes";

// One sub-problem of the SVM dual. Each row has a signed weight within its own bounds, and a residual: its sign less its
// decision value. `rising` is 0 where a weight can rise and −∞ elsewhere; `falling` is 0 where it can fall and +∞ elsewhere.

/** The least curvature that single precision can tell from none. */
const FLAT: f32 = 1e-6;

let panel: usize = 0;
let norms: usize = 0;
let tiles: usize = 0;
let width: usize = 0;
let gamma: f32 = 0;
let nonZero: usize = 0;

/** Names the points that kernel rows run over. A `kernelGamma` of 0 is the linear kernel. `pairs` is 2 · width words of scratch. */
export function useSvmPoints(
  points: usize,
  squaredNorms: usize,
  tileCount: usize,
  columns: usize,
  kernelGamma: f32,
  pairs: usize,
): void {
  panel = points;
  norms = squaredNorms;
  tiles = tileCount;
  width = columns;
  gamma = kernelGamma;
  nonZero = pairs;
}

/** The kernel between a query and every point. Its zeros, which one-hot columns are full of, are skipped. */
function kernelRow(out: usize, query: usize, step: usize): void {
  const first = nonZero;
  let last = first;
  let norm: f32 = 0;
  for (let column: usize = 0; column < width; column++, query += step) {
    const value = load<f32>(query);
    store<usize>(last, column * LINE);
    store<f32>(last, value, 4);
    last += (<usize>(value !== 0)) << 3;
    norm += value * value;
  }
  const end = out + tiles * LINE;
  for (let to = out, tile = panel, tileBytes = width * LINE; to < end; to += LINE, tile += tileBytes) {
    let s0 = f32x4.splat(0);
    let s1 = s0;
    let s2 = s0;
    let s3 = s0;
    for (let pair = first; pair < last; pair += 8) {
      const line = tile + load<usize>(pair);
      const x = v128.load32_splat(pair, 4);
      s0 = addProduct(s0, v128.load(line), x);
      s1 = addProduct(s1, v128.load(line, 16), x);
      s2 = addProduct(s2, v128.load(line, 32), x);
      s3 = addProduct(s3, v128.load(line, 48), x);
    }
    v128.store(to, s0);
    v128.store(to, s1, 16);
    v128.store(to, s2, 32);
    v128.store(to, s3, 48);
  }
  if (gamma > 0) toRadialBasis(out, end, norm);
}

function toRadialBasis(products: usize, end: usize, norm: f32): void {
  const own = f32x4.splat(norm);
  const scale = f32x4.splat(-gamma);
  const zero = f32x4.splat(0);
  const floor = f32x4.splat(-30);
  for (let other = norms; products < end; products += 16, other += 16) {
    const product = v128.load(products);
    const distance = f32x4.pmax(zero, f32x4.sub(f32x4.add(own, v128.load(other)), f32x4.add(product, product)));
    v128.store(products, inline.always(exp4(f32x4.pmax(floor, f32x4.mul(distance, scale)))));
  }
}

/** residuals −= weight · kernel(query, ·), for a row-major query. `row` is scratch for one kernel row. */
export function subtractKernelRow(residuals: usize, row: usize, query: usize, weight: f32): void {
  kernelRow(row, query, 4);
  for (let at: usize = 0, end = tiles * LINE; at < end; at += 16) {
    v128.store(residuals + at, addProduct(v128.load(residuals + at), v128.load(row + at), f32x4.splat(-weight)));
  }
}

/**
 * A first-in, first-out cache of kernel rows. It is five words: the rows' address, their number, the next slot to fill, the
 * address of each point's row (0 if it has none), and the address of each slot's point plus one. The row at `kept` stays.
 */
function cachedRow(cache: usize, point: usize, kept: usize): usize {
  const rowOf = load<usize>(cache, 12);
  let row = load<usize>(rowOf + point * 4);
  if (row !== 0) return row;
  let slot: usize = 0;
  do {
    slot = load<usize>(cache, 8);
    store<usize>(cache, (slot + 1) % load<usize>(cache, 4), 8);
    row = load<usize>(cache) + slot * tiles * LINE;
  } while (row === kept);
  const owner = load<usize>(cache, 16) + slot * 4;
  if (load<usize>(owner) !== 0) store<usize>(rowOf + (load<usize>(owner) - 1) * 4, 0);
  store<usize>(owner, point + 1);
  store<usize>(rowOf + point * 4, row);
  kernelRow(row, panel + (point >> 4) * width * LINE + (point & 15) * 4, LINE);
  return row;
}

/** residuals −= step · (one − other). Returns the point that can rise with the greatest residual, or −1. */
function updateAndFindHighest(residuals: usize, rising: usize, one: usize, other: usize, step: f32): i32 {
  const scale = f32x4.splat(step);
  let best = f32x4.splat(-Infinity);
  let found = -1;
  for (let at: usize = 0, end = tiles * LINE; at < end; at += 16) {
    const residual = addProduct(
      v128.load(residuals + at),
      f32x4.sub(v128.load(other + at), v128.load(one + at)),
      scale,
    );
    v128.store(residuals + at, residual);
    const offered = f32x4.add(residual, v128.load(rising + at));
    if (!v128.any_true(f32x4.gt(offered, best))) continue;
    best = inline.always(spreadGreatest(offered));
    found = <i32>(at >> 2) + ctz(i32x4.bitmask(f32x4.eq(offered, best)));
  }
  return found;
}

function spreadGreatest(x: v128): v128 {
  const pairs = f32x4.pmax(x, f32x4.shuffle(x, x, 2, 3, 0, 1));
  return f32x4.pmax(pairs, f32x4.shuffle(pairs, pairs, 1, 0, 3, 2));
}

let violation: f32 = 0;

/** The partner that lowers the objective most, by its second derivative. Sets `violation`. */
function findPartner(residuals: usize, falling: usize, diagonal: usize, row: usize, point: usize): usize {
  const highest = v128.load32_splat(residuals + point * 4);
  const own = v128.load32_splat(diagonal + point * 4);
  const zero = f32x4.splat(0);
  const flat = f32x4.splat(FLAT);
  let widest = zero;
  let best = zero;
  let found: usize = 0;
  for (let at: usize = 0, end = tiles * LINE; at < end; at += 16) {
    const gap = f32x4.pmax(zero, f32x4.sub(highest, f32x4.add(v128.load(residuals + at), v128.load(falling + at))));
    widest = f32x4.pmax(widest, gap);
    const shared = v128.load(row + at);
    const curvature = f32x4.pmax(flat, f32x4.sub(f32x4.add(own, v128.load(diagonal + at)), f32x4.add(shared, shared)));
    const square = f32x4.mul(gap, gap);
    if (!v128.any_true(f32x4.gt(square, f32x4.mul(best, curvature)))) continue;
    const gain = f32x4.div(square, curvature);
    best = inline.always(spreadGreatest(gain));
    found = (at >> 2) + <usize>ctz(i32x4.bitmask(f32x4.eq(gain, best)));
    // A hair above, so that the equal gains of the first steps do not all come this way.
    best = f32x4.mul(best, f32x4.splat(1.000001));
  }
  violation = f32x4.extract_lane(spreadGreatest(widest), 0);
  return found;
}

/** A weight lies between 0 and its point's signed cost, `limit`. */
function moveWeight(weights: usize, limit: f64, rising: usize, falling: usize, point: usize, change: f64): void {
  let weight = load<f64>(weights + point * 8) + change;
  if (abs(weight) < 1e-14) weight = 0;
  if (abs(weight - limit) < 1e-14) weight = limit;
  store<f64>(weights + point * 8, weight);
  store<f32>(rising + point * 4, weight < max(limit, 0) ? 0 : -Infinity);
  store<f32>(falling + point * 4, weight > min(limit, 0) ? 0 : Infinity);
}

/**
 * Takes up to `steps` steps of sequential minimal optimisation, fewer if the greatest violation of optimality falls below
 * `tolerance`. Returns the last violation seen. `weights` and `limits` are doubles.
 */
export function stepSvm(
  weights: usize,
  limits: usize,
  residuals: usize,
  rising: usize,
  falling: usize,
  diagonal: usize,
  cache: usize,
  steps: i32,
  tolerance: f32,
): f32 {
  let highest = updateAndFindHighest(residuals, rising, diagonal, diagonal, 0);
  for (; steps > 0 && highest >= 0; steps--) {
    const up = <usize>highest;
    const upRow = cachedRow(cache, up, 0);
    const down = findPartner(residuals, falling, diagonal, upRow, up);
    if (violation < tolerance) break;
    const downRow = cachedRow(cache, down, upRow);
    const curvature = load<f32>(diagonal + up * 4) + load<f32>(diagonal + down * 4) - 2 * load<f32>(upRow + down * 4);
    const upLimit = load<f64>(limits + up * 8);
    const downLimit = load<f64>(limits + down * 8);
    const room = min(max(upLimit, 0) - load<f64>(weights + up * 8), load<f64>(weights + down * 8) - min(downLimit, 0));
    const step = min(
      room,
      <f64>((load<f32>(residuals + up * 4) - load<f32>(residuals + down * 4)) / max(curvature, FLAT)),
    );
    moveWeight(weights, upLimit, rising, falling, up, step);
    moveWeight(weights, downLimit, rising, falling, down, -step);
    highest = updateAndFindHighest(residuals, rising, upRow, downRow, <f32>step);
  }
  return highest < 0 ? 0 : violation;
}
