import { addProduct, LINE, sumLanes } from "./lanes";

/** Zeroes the gradient wherever the unit was off. */
export function reluGradient(gradient: usize, activations: usize, count: usize): void {
  for (let at: usize = 0; at < count * 4; at += 16) {
    v128.store(
      gradient + at,
      v128.and(v128.load(gradient + at), f32x4.gt(v128.load(activations + at), f32x4.splat(0))),
    );
  }
}

/** sums[column] += the column's total over a panel. */
export function addColumnSums(sums: usize, panel: usize, width: usize, tiles: usize): void {
  for (let tile: usize = 0; tile < tiles; tile++) {
    for (let at = sums, end = sums + width * 4; at < end; at += 4, panel += LINE) {
      const half = f32x4.add(v128.load(panel), v128.load(panel, 16));
      const total = f32x4.add(half, f32x4.add(v128.load(panel, 32), v128.load(panel, 48)));
      store<f32>(at, load<f32>(at) + inline.always(sumLanes(total)));
    }
  }
}

/**
 * One AdamW step (Loshchilov and Hutter, 2019), which also clears the gradient and moves a running average of the weights.
 * `state` is five arrays of `count` floats: weights, gradient, first moment, second moment, average.
 */
export function adamStep(state: usize, count: usize, rate: f32, keep: f32, averaging: f32): void {
  const size = count * 4;
  for (let at = state, end = state + size; at < end; at += 16) {
    // The nudge keeps idle units' moments from decaying into denormal numbers, which are slow.
    const gradient = f32x4.add(v128.load(at + size), f32x4.splat(1e-12));
    const first = addProduct(f32x4.mul(v128.load(at + 2 * size), f32x4.splat(0.9)), gradient, f32x4.splat(0.1));
    const square = f32x4.mul(gradient, gradient);
    const second = addProduct(f32x4.mul(v128.load(at + 3 * size), f32x4.splat(0.99)), square, f32x4.splat(0.01));
    const direction = f32x4.div(first, f32x4.add(f32x4.sqrt(second), f32x4.splat(1e-4)));
    const weight = addProduct(f32x4.mul(v128.load(at), f32x4.splat(keep)), direction, f32x4.splat(-rate));
    const average = v128.load(at + 4 * size);
    v128.store(at, weight);
    v128.store(at + size, f32x4.splat(0));
    v128.store(at + 2 * size, first);
    v128.store(at + 3 * size, second);
    v128.store(at + 4 * size, addProduct(average, f32x4.sub(weight, average), f32x4.splat(averaging)));
  }
}

/** totals += weight · values. */
export function addScaled(totals: usize, values: usize, count: usize, weight: f32): void {
  for (let at: usize = 0; at < count * 4; at += 16) {
    v128.store(totals + at, addProduct(v128.load(totals + at), v128.load(values + at), f32x4.splat(weight)));
  }
}

/** The dot product of `count` floats, a multiple of eight. */
export function dot(a: usize, b: usize, count: usize): f64 {
  let total: f64 = 0;
  // Short runs keep single precision from piling up error.
  for (let start: usize = 0; start < count * 4; start += 2048) {
    let even = f32x4.splat(0);
    let odd = even;
    for (let at = start, end = min(start + 2048, count * 4); at < end; at += 32) {
      even = addProduct(even, v128.load(a + at), v128.load(b + at));
      odd = addProduct(odd, v128.load(a + at, 16), v128.load(b + at, 16));
    }
    total += <f64>inline.always(sumLanes(f32x4.add(even, odd)));
  }
  return total;
}

function dotDoubles(a: usize, b: usize, count: usize): f64 {
  let first = f64x2.splat(0);
  let second = first;
  let at: usize = 0;
  for (; at + 32 <= count * 8; at += 32) {
    first = f64x2.add(first, f64x2.mul(v128.load(a + at), v128.load(b + at)));
    second = f64x2.add(second, f64x2.mul(v128.load(a + at, 16), v128.load(b + at, 16)));
  }
  first = f64x2.add(first, second);
  let total = f64x2.extract_lane(first, 0) + f64x2.extract_lane(first, 1);
  for (; at < count * 8; at += 8) total += load<f64>(a + at) * load<f64>(b + at);
  return total;
}

/**
 * Solves A·x = b in place for `count` rows b, by Cholesky's method, in double precision. Only A's lower triangle is read,
 * and A is overwritten. A pivot that rounding has spoilt drops its unknown.
 */
export function solveSymmetric(matrix: usize, size: usize, sides: usize, count: usize): void {
  const step = size * 8;
  for (let row: usize = 0; row < size; row++) {
    const own = matrix + row * step;
    for (let column: usize = 0; column < row; column++) {
      const other = matrix + column * step;
      const value = (load<f64>(own + column * 8) - dotDoubles(own, other, column)) / load<f64>(other + column * 8);
      store<f64>(own + column * 8, value);
      store<f64>(other + row * 8, value);
    }
    const pivot = load<f64>(own + row * 8) - dotDoubles(own, own, row);
    store<f64>(own + row * 8, pivot > 1e-9 * load<f64>(own + row * 8) ? Math.sqrt(pivot) : Infinity);
  }
  for (let side = sides, end = sides + count * step; side < end; side += step) {
    for (let row: usize = 0; row < size; row++) {
      const own = matrix + row * step;
      store<f64>(side + row * 8, (load<f64>(side + row * 8) - dotDoubles(own, side, row)) / load<f64>(own + row * 8));
    }
    for (let after = size; after > 0; after--) {
      const pivot = matrix + (after - 1) * step + (after - 1) * 8;
      const at = side + (after - 1) * 8;
      store<f64>(at, (load<f64>(at) - dotDoubles(pivot + 8, at + 8, size - after)) / load<f64>(pivot));
    }
  }
}
