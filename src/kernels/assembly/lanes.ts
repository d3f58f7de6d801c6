// A panel holds records sixteen at a time: tile after tile, and in a tile one line of sixteen floats for each column.
// Every lane does the same arithmetic, so a record's result does not depend on its place in a batch.

/** Bytes in a line. */
export const LINE: usize = 64;

/** e^x to about seven digits; arguments are held within ±80. */
export function exp4(x: v128): v128 {
  return inline.always(boundedExp4(f32x4.pmin(f32x4.splat(80), f32x4.pmax(f32x4.splat(-80), x))));
}

/** `exp4` of arguments that are within ±80. */
export function boundedExp4(x: v128): v128 {
  const power = f32x4.mul(x, f32x4.splat(<f32>Math.LOG2E));
  // Adding 1.5 · 2^23 rounds to an integer and leaves it in the low bits.
  const shifted = f32x4.add(power, f32x4.splat(12582912));
  const rest = f32x4.sub(power, f32x4.sub(shifted, f32x4.splat(12582912)));
  let series = f32x4.add(f32x4.mul(rest, f32x4.splat(0.0013333558)), f32x4.splat(0.0096758));
  series = f32x4.add(f32x4.mul(series, rest), f32x4.splat(0.0555054));
  series = f32x4.add(f32x4.mul(series, rest), f32x4.splat(0.2402211));
  series = f32x4.add(f32x4.mul(series, rest), f32x4.splat(<f32>Math.LN2));
  series = f32x4.add(f32x4.mul(series, rest), f32x4.splat(1));
  return i32x4.add(series, i32x4.shl(shifted, 23));
}

/** The natural logarithm of a positive number, by the series for atanh. */
export function log4(x: v128): v128 {
  const exponent = i32x4.shr_s(i32x4.sub(x, i32x4.splat(0x3f3504f3)), 23);
  const mantissa = i32x4.sub(x, i32x4.shl(exponent, 23));
  const ratio = f32x4.div(f32x4.sub(mantissa, f32x4.splat(1)), f32x4.add(mantissa, f32x4.splat(1)));
  const square = f32x4.mul(ratio, ratio);
  let series = f32x4.add(f32x4.mul(square, f32x4.splat(2.0 / 7)), f32x4.splat(2.0 / 5));
  series = f32x4.add(f32x4.mul(series, square), f32x4.splat(2.0 / 3));
  series = f32x4.add(f32x4.mul(series, square), f32x4.splat(2));
  return f32x4.add(f32x4.mul(series, ratio), f32x4.mul(f32x4.convert_i32x4_s(exponent), f32x4.splat(<f32>Math.LN2)));
}

export function addProduct(total: v128, a: v128, b: v128): v128 {
  return f32x4.add(total, f32x4.mul(a, b));
}

export function sumLanes(x: v128): f32 {
  const pairs = f32x4.add(x, f32x4.shuffle(x, x, 2, 3, 0, 1));
  return f32x4.extract_lane(pairs, 0) + f32x4.extract_lane(pairs, 1);
}
