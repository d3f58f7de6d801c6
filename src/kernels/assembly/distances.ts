import { addProduct, exp4, LINE, log4 } from "./lanes";

/** Exact squared distances from one row-major query to every point of a panel. */
export function squaredDistances(out: usize, query: usize, points: usize, width: usize, tiles: usize): void {
  for (const last = out + tiles * LINE; out < last; out += LINE) {
    let s0 = f32x4.splat(0);
    let s1 = s0;
    let s2 = s0;
    let s3 = s0;
    for (let at = query, end = query + width * 4; at < end; at += 4, points += LINE) {
      const x = v128.load32_splat(at);
      let gap = f32x4.sub(v128.load(points), x);
      s0 = addProduct(s0, gap, gap);
      gap = f32x4.sub(v128.load(points, 16), x);
      s1 = addProduct(s1, gap, gap);
      gap = f32x4.sub(v128.load(points, 32), x);
      s2 = addProduct(s2, gap, gap);
      gap = f32x4.sub(v128.load(points, 48), x);
      s3 = addProduct(s3, gap, gap);
    }
    v128.store(out, s0);
    v128.store(out, s1, 16);
    v128.store(out, s2, 32);
    v128.store(out, s3, 48);
  }
}

/** Lists the positions of the values at or below `limit`, in order, and returns how many there are. */
export function listAtMost(found: usize, values: usize, count: usize, limit: f32): usize {
  let length: usize = 0;
  for (let at: usize = 0; at < count; at += 4) {
    let mask = i32x4.bitmask(f32x4.le(v128.load(values + at * 4), f32x4.splat(limit)));
    for (; mask !== 0; mask &= mask - 1) store<usize>(found + 4 * length++, at + <usize>ctz(mask));
  }
  return length;
}

/** The least of `count` values, a multiple of sixteen. */
export function least(values: usize, count: usize): f32 {
  let low = f32x4.splat(Infinity);
  for (const end = values + count * 4; values < end; values += LINE) {
    const first = f32x4.pmin(v128.load(values), v128.load(values, 16));
    low = f32x4.pmin(low, f32x4.pmin(first, f32x4.pmin(v128.load(values, 32), v128.load(values, 48))));
  }
  return leastLane(low);
}

function leastLane(x: v128): f32 {
  const pairs = f32x4.pmin(x, f32x4.shuffle(x, x, 2, 3, 0, 1));
  return f32x4.extract_lane(f32x4.pmin(pairs, f32x4.shuffle(pairs, pairs, 1, 0, 3, 2)), 0);
}

/** A distance's low ten bits give way to a class, so that one integer minimum keeps both. */
const CLASS_BITS: i32 = 1023;

function keepNearer(best: usize, partial: v128, tags: usize, norm: v128, group: v128): void {
  const distance = f32x4.pmax(f32x4.splat(0), f32x4.add(partial, norm));
  const key = v128.or(v128.andnot(distance, i32x4.splat(CLASS_BITS)), v128.load(tags));
  const sameGroup = i32x4.eq(v128.load(tags, LINE), group);
  v128.store(best, i32x4.min_u(v128.load(best), v128.or(key, sameGroup)));
}

/**
 * For each of sixteen lanes, finds the nearest point outside `group` and writes its key: distance and class.
 * A tile of the cell has `width` lines of −2 · point, then a line each of squared norms, classes and groups.
 */
export function nearestInLanes(best: usize, query: usize, width: usize, cell: usize, tiles: usize, group: i32): void {
  const end = query + width * 4;
  let squares: f32 = 0;
  for (let at = query; at < end; at += 4) squares += load<f32>(at) * load<f32>(at);
  const norm = f32x4.splat(squares);
  const own = i32x4.splat(group);
  for (let lane: usize = 0; lane < LINE; lane += 16) v128.store(best + lane, f32x4.splat(2 ** 126));
  for (let tile: usize = 0; tile < tiles; tile++, cell += 3 * LINE) {
    const norms = cell + width * LINE;
    let s0 = v128.load(norms);
    let s1 = v128.load(norms, 16);
    let s2 = v128.load(norms, 32);
    let s3 = v128.load(norms, 48);
    for (let at = query; at < end; at += 4, cell += LINE) {
      const x = v128.load32_splat(at);
      s0 = addProduct(s0, v128.load(cell), x);
      s1 = addProduct(s1, v128.load(cell, 16), x);
      s2 = addProduct(s2, v128.load(cell, 32), x);
      s3 = addProduct(s3, v128.load(cell, 48), x);
    }
    inline.always(keepNearer(best, s0, cell + LINE, norm, own));
    inline.always(keepNearer(best + 16, s1, cell + LINE + 16, norm, own));
    inline.always(keepNearer(best + 32, s2, cell + LINE + 32, norm, own));
    inline.always(keepNearer(best + 48, s3, cell + LINE + 48, norm, own));
  }
}

/** Adds each record's sixteen keys to a zeroed panel, each with weight (nearest ÷ its squared distance)^power. */
export function voteByDistance(
  panel: usize,
  classes: usize,
  keys: usize,
  records: usize,
  power: f32,
  weights: usize,
): void {
  const slack = f32x4.splat(1e-3);
  for (let record: usize = 0; record < records; record++, keys += LINE) {
    const nearest = f32x4.add(f32x4.splat(least(keys, 16)), slack);
    for (let lane: usize = 0; lane < LINE; lane += 16) {
      const key = v128.load(keys + lane);
      const logRatio = inline.always(log4(f32x4.div(f32x4.add(key, slack), nearest)));
      const found = f32x4.lt(key, f32x4.splat(2 ** 126));
      v128.store(weights + lane, v128.and(found, inline.always(exp4(f32x4.mul(logRatio, f32x4.splat(-power))))));
    }
    const totals = panel + (record >> 4) * classes * LINE + (record & 15) * 4;
    for (let lane: usize = 0; lane < LINE; lane += 4) {
      const at = totals + <usize>(load<i32>(keys + lane) & CLASS_BITS) * LINE;
      store<f32>(at, load<f32>(at) + load<f32>(weights + lane));
    }
  }
}
