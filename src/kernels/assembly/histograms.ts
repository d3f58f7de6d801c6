import { addProduct, sumLanes } from "./lanes";

// A histogram has `bins` entries for each chosen feature. An entry is `size` bytes, a multiple of sixteen: the rows' weight,
// then their summed gradients.

/** Sums the listed rows' entries by bin. `binned` is row-major, `width` bytes a row. */
export function fillHistogram(
  histogram: usize,
  bins: usize,
  size: usize,
  features: usize,
  featureCount: usize,
  binned: usize,
  width: usize,
  entries: usize,
  rows: usize,
  rowCount: usize,
): void {
  const step = bins * size;
  const lastFeature = features + featureCount * 4;
  memory.fill(histogram, 0, featureCount * step);
  for (const end = rows + rowCount * 4; rows < end; rows += 4) {
    const row = load<usize>(rows);
    const codes = binned + row * width;
    const entry = entries + row * size;
    const head = v128.load(entry);
    if (size === 16) {
      for (let feature = features, base = histogram; feature < lastFeature; feature += 4, base += step) {
        const at = base + ((<usize>load<u8>(codes + load<usize>(feature))) << 4);
        v128.store(at, f32x4.add(v128.load(at), head));
      }
      continue;
    }
    for (let feature = features, base = histogram; feature < lastFeature; feature += 4, base += step) {
      const at = base + <usize>load<u8>(codes + load<usize>(feature)) * size;
      for (let part: usize = 0; part < size; part += 32) {
        v128.store(at + part, f32x4.add(v128.load(at + part), v128.load(entry + part)));
        v128.store(at + part, f32x4.add(v128.load(at + part, 16), v128.load(entry + part, 16)), 16);
      }
    }
  }
}

/**
 * Finds the cut with the greatest gain in Σ gradient² / (weight + ridge). Returns feature position · 256 + last bin on the
 * left, or −1 if no cut gains. `sums` is room for two entries.
 */
export function bestCut(
  histogram: usize,
  bins: usize,
  size: usize,
  features: usize,
  featureCount: usize,
  binCounts: usize,
  sums: usize,
  ridge: f32,
  leastWeight: f32,
): i32 {
  const total = sums + size;
  memory.fill(total, 0, size);
  for (let at = histogram, end = histogram + bins * size; at < end; at += size)
    inline.always(addEntry(total, at, size));
  const weight = load<f32>(total);
  memory.fill(sums, 0, size);
  let bestScore = inline.always(cutScore(sums, total, size, ridge));
  let best = -1;
  for (let position: usize = 0; position < featureCount; position++) {
    for (let part: usize = 0; part < size; part += 16) v128.store(sums + part, f32x4.splat(0));
    const cuts = load<usize>(binCounts + load<usize>(features + position * 4) * 4) - 1;
    let at = histogram + position * bins * size;
    for (let bin: usize = 0; bin < cuts; bin++, at += size) {
      inline.always(addEntry(sums, at, size));
      if (load<f32>(sums) < leastWeight) continue;
      if (weight - load<f32>(sums) < leastWeight) break;
      const score = inline.always(cutScore(sums, total, size, ridge));
      if (score > bestScore) {
        bestScore = score;
        best = <i32>(position * 256 + bin);
      }
    }
  }
  return best;
}

function addEntry(sums: usize, entry: usize, size: usize): void {
  for (let part: usize = 0; part < size; part += 16) {
    v128.store(sums + part, f32x4.add(v128.load(sums + part), v128.load(entry + part)));
  }
}

function cutScore(left: usize, total: usize, size: usize, ridge: f32): f32 {
  let own = f32x4.replace_lane(v128.load(left), 0, 0);
  let rest = f32x4.replace_lane(f32x4.sub(v128.load(total), own), 0, 0);
  let leftSquares = f32x4.mul(own, own);
  let rightSquares = f32x4.mul(rest, rest);
  for (let part: usize = 16; part < size; part += 16) {
    own = v128.load(left + part);
    rest = f32x4.sub(v128.load(total + part), own);
    leftSquares = addProduct(leftSquares, own, own);
    rightSquares = addProduct(rightSquares, rest, rest);
  }
  const leftWeight = load<f32>(left) + ridge;
  const rightWeight = load<f32>(total) - load<f32>(left) + ridge;
  const both = addProduct(f32x4.mul(leftSquares, f32x4.splat(rightWeight)), rightSquares, f32x4.splat(leftWeight));
  return inline.always(sumLanes(both)) / (leftWeight * rightWeight);
}

/** Moves the rows whose code is at most `bin` to the front, and returns their number. Codes are `step` bytes apart. */
export function partitionRows(rows: usize, count: usize, codes: usize, step: usize, bin: u32): usize {
  let next = rows;
  for (let at = rows, end = rows + count * 4; at < end; at += 4) {
    const row = load<usize>(at);
    store<usize>(at, load<usize>(next));
    store<usize>(next, row);
    next += (<usize>(<u32>load<u8>(codes + row * step) <= bin)) << 2;
  }
  return (next - rows) >> 2;
}
