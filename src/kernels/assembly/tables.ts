import { LINE } from "./lanes";

/** Below this a density is zero in double precision. */
const LOG_UNDERFLOW: f32 = -745;

function addDensities(totals: usize, value: v128, mean: v128, scale: v128, peak: v128, floor: v128): void {
  const offset = f32x4.mul(f32x4.sub(value, mean), scale);
  const density = f32x4.sub(peak, f32x4.mul(offset, offset));
  const held = v128.bitselect(density, floor, f32x4.gt(density, f32x4.splat(LOG_UNDERFLOW)));
  v128.store(totals, f32x4.add(v128.load(totals), v128.and(held, f32x4.eq(value, value))));
}

/** Adds one numeric feature's normal log-densities. `table` holds each class's mean, 1/(sd·√2) and log-normaliser. */
export function addNormalLogs(
  totals: usize,
  classes: usize,
  line: usize,
  rawWidth: usize,
  table: usize,
  logFloor: f32,
  tiles: usize,
): void {
  const floor = f32x4.splat(logFloor);
  for (let tile: usize = 0; tile < tiles; tile++, line += rawWidth * LINE) {
    for (let entry = table, end = table + classes * 12; entry < end; entry += 12, totals += LINE) {
      const mean = v128.load32_splat(entry);
      const scale = v128.load32_splat(entry, 4);
      const peak = v128.load32_splat(entry, 8);
      inline.always(addDensities(totals, v128.load(line), mean, scale, peak, floor));
      inline.always(addDensities(totals + 16, v128.load(line, 16), mean, scale, peak, floor));
      inline.always(addDensities(totals + 32, v128.load(line, 32), mean, scale, peak, floor));
      inline.always(addDensities(totals + 48, v128.load(line, 48), mean, scale, peak, floor));
    }
  }
}

/** Adds one categorical feature's row of `table` to each record. */
export function addCategoryLogs(
  totals: usize,
  classes: usize,
  line: usize,
  rawWidth: usize,
  table: usize,
  tiles: usize,
): void {
  for (let record: usize = 0; record < tiles * 16; record++) {
    const code = load<f32>(line + (record >> 4) * rawWidth * LINE + (record & 15) * 4);
    if (!(code >= 0)) continue;
    let at = totals + (record >> 4) * classes * LINE + (record & 15) * 4;
    for (
      let entry = table + <usize>code * classes * 4, end = entry + classes * 4;
      entry < end;
      entry += 4, at += LINE
    ) {
      store<f32>(at, load<f32>(at) + load<f32>(entry));
    }
  }
}
