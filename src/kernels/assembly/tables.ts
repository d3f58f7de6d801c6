import { LINE } from "./lanes";

/** Below this a density is zero in double precision. */
const LOG_UNDERFLOW: f32 = -745;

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
  for (let quarter: usize = 0; quarter < tiles * 4; quarter++) {
    const value = v128.load(line + (quarter >> 2) * rawWidth * LINE + (quarter & 3) * 16);
    const present = f32x4.eq(value, value);
    let at = totals + (quarter >> 2) * classes * LINE + (quarter & 3) * 16;
    for (let entry = table, end = table + classes * 12; entry < end; entry += 12, at += LINE) {
      const offset = f32x4.mul(f32x4.sub(value, v128.load32_splat(entry)), v128.load32_splat(entry, 4));
      const density = f32x4.sub(v128.load32_splat(entry, 8), f32x4.mul(offset, offset));
      const held = v128.bitselect(density, f32x4.splat(logFloor), f32x4.gt(density, f32x4.splat(LOG_UNDERFLOW)));
      v128.store(at, f32x4.add(v128.load(at), v128.and(held, present)));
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
