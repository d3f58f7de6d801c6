import { LINE, log4 } from "./lanes";

/** Copies rows, `stride` floats apart, into a panel. The last tile's spare lanes keep what they held. */
export function packRows(panel: usize, rows: usize, count: usize, width: usize, stride: usize): void {
  for (let row: usize = 0; row < count; row++) {
    let to = panel + (row >> 4) * width * LINE + ((row & 15) << 2);
    for (let from = rows + row * stride * 4, end = from + width * 4; from < end; from += 4, to += LINE) {
      store<u32>(to, load<u32>(from));
    }
  }
}

export function unpackRows(rows: usize, panel: usize, count: usize, width: usize): void {
  for (let row: usize = 0; row < count; row++) {
    let from = panel + (row >> 4) * width * LINE + ((row & 15) << 2);
    for (let to = rows + row * width * 4, end = to + width * 4; to < end; to += 4, from += LINE) {
      store<u32>(to, load<u32>(from));
    }
  }
}

/** Applies an input map. A plan entry is six words: source line, lookup address or 0, centre, scale, fill, squash. */
export function mapInputs(out: usize, width: usize, raw: usize, rawWidth: usize, plan: usize, tiles: usize): void {
  for (let tile: usize = 0; tile < tiles; tile++, raw += rawWidth * LINE) {
    for (let entry = plan, end = plan + width * 24; entry < end; entry += 24, out += LINE) {
      const from = raw + load<usize>(entry) * LINE;
      if (load<usize>(entry, 4) !== 0) lookUpLine(out, from, load<usize>(entry, 4), load<f32>(entry, 16));
      else scaleLine(out, from, entry);
    }
  }
}

function lookUpLine(out: usize, from: usize, lookup: usize, fill: f32): void {
  for (let lane: usize = 0; lane < LINE; lane += 4) {
    const code = load<f32>(from + lane);
    store<f32>(out + lane, code >= 0 ? load<f32>(lookup + ((<usize>(<i32>code)) << 2)) : fill);
  }
}

function scaled(given: v128, entry: usize): v128 {
  return f32x4.mul(f32x4.sub(given, v128.load32_splat(entry, 8)), v128.load32_splat(entry, 12));
}

function squashed(value: v128, by: v128): v128 {
  const size = f32x4.pmin(f32x4.splat(1e18), f32x4.abs(value));
  const asinh = inline.always(log4(f32x4.add(size, f32x4.sqrt(f32x4.add(f32x4.mul(size, size), f32x4.splat(1))))));
  return v128.or(f32x4.mul(asinh, by), v128.and(value, i32x4.splat(0x80000000)));
}

function storeFilled(out: usize, value: v128, given: v128, fill: v128): void {
  v128.store(out, v128.bitselect(value, fill, f32x4.eq(given, given)));
}

function scaleLine(out: usize, from: usize, entry: usize): void {
  let v0 = inline.always(scaled(v128.load(from), entry));
  let v1 = inline.always(scaled(v128.load(from, 16), entry));
  let v2 = inline.always(scaled(v128.load(from, 32), entry));
  let v3 = inline.always(scaled(v128.load(from, 48), entry));
  if (load<f32>(entry, 20) > 0) {
    const by = v128.load32_splat(entry, 20);
    v0 = inline.always(squashed(v0, by));
    v1 = inline.always(squashed(v1, by));
    v2 = inline.always(squashed(v2, by));
    v3 = inline.always(squashed(v3, by));
  }
  const fill = v128.load32_splat(entry, 16);
  inline.always(storeFilled(out, v0, v128.load(from), fill));
  inline.always(storeFilled(out + 16, v1, v128.load(from, 16), fill));
  inline.always(storeFilled(out + 32, v2, v128.load(from, 32), fill));
  inline.always(storeFilled(out + 48, v3, v128.load(from, 48), fill));
}
