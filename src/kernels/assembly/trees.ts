import { LINE } from "./lanes";

// A node is four words: its input's offset in a tile, the threshold, the left child's address, and a fourth that is a
// leaf's values or a split's subset table. A leaf is its own left child under an infinite threshold, so it stays put.

function descend<Subsets>(node: usize, record: usize, lane: usize): usize {
  const value = load<f32>(record + load<usize>(node) + lane);
  let right = <usize>(value > load<f32>(node, 4));
  if (sizeof<Subsets>() === 1) {
    // A subset split has a NaN threshold. Other nodes read address 0, which holds 0.
    const threshold = load<f32>(node, 4);
    // biome-ignore lint/suspicious/noSelfCompare: the NaN test
    const isSubset = <usize>0 - <usize>(threshold !== threshold);
    right |= <usize>load<u8>((load<usize>(node, 12) + <usize>(reinterpret<u32>(value + 8388608) & 0xffff)) & isSubset);
  }
  return load<usize>(node, 8) + (right << 4);
}

function stepFour<Subsets>(nodes: usize, records: usize, lane: usize): usize {
  const first = inline.always(descend<Subsets>(load<usize>(nodes + lane), records, lane));
  store<usize>(nodes + lane, first);
  const second = inline.always(descend<Subsets>(load<usize>(nodes + lane, 4), records, lane + 4));
  store<usize>(nodes + lane, second, 4);
  const third = inline.always(descend<Subsets>(load<usize>(nodes + lane, 8), records, lane + 8));
  store<usize>(nodes + lane, third, 8);
  const fourth = inline.always(descend<Subsets>(load<usize>(nodes + lane, 12), records, lane + 12));
  store<usize>(nodes + lane, fourth, 12);
  return first + second + third + fourth;
}

/** Walks a tile's records in step, so that their loads overlap and no branch depends on the data. */
function findLeaves<Subsets>(nodes: usize, tree: usize, records: usize, inputs: usize, tiles: usize): void {
  const depth = load<i32>(tree, 4);
  for (const end = nodes + tiles * LINE; nodes < end; nodes += LINE, records += inputs * LINE) {
    for (let lane: usize = 0; lane < LINE; lane += 16) v128.store(nodes + lane, v128.load32_splat(tree));
    let before: usize = 0;
    for (let level = 0; level < depth; level++) {
      const now =
        inline.always(stepFour<Subsets>(nodes, records, 0)) +
        inline.always(stepFour<Subsets>(nodes, records, 16)) +
        inline.always(stepFour<Subsets>(nodes, records, 32)) +
        inline.always(stepFour<Subsets>(nodes, records, 48));
      // Children follow their parents, so an unchanged sum means that all are at leaves.
      if (now === before) break;
      before = now;
    }
    for (let lane: usize = 0; lane < LINE; lane += 4)
      store<usize>(nodes + lane, load<usize>(load<usize>(nodes + lane), 12));
  }
}

/** Writes each record's leaf word for one tree, given as two words: root and depth. */
export function walkTree(
  reached: usize,
  tree: usize,
  input: usize,
  inputs: usize,
  tiles: usize,
  hasSubsets: bool,
): void {
  if (hasSubsets) findLeaves<u8>(reached, tree, input, inputs, tiles);
  else findLeaves<u32>(reached, tree, input, inputs, tiles);
}

/** The leaf words are the values themselves. */
export function addScalarLeaves(totals: usize, reached: usize, count: usize): void {
  for (let at: usize = 0; at < count * 4; at += 16) {
    v128.store(totals + at, f32x4.add(v128.load(totals + at), v128.load(reached + at)));
  }
}

/** The leaf words point to `stride` floats, a multiple of four. */
export function addDenseLeaves(totals: usize, stride: usize, reached: usize, count: usize): void {
  for (const last = reached + count * 4; reached < last; reached += 4) {
    let leaf = load<usize>(reached);
    for (const end = totals + stride * 4; totals < end; totals += 16, leaf += 16) {
      v128.store(totals, f32x4.add(v128.load(totals), v128.load(leaf)));
    }
  }
}

/**
 * The leaf words point to `pairs` pairs of a class's byte offset and a value. They are first copied to `staged`:
 * where a processor lets no load pass a store whose address is unknown, as on many cloud hosts, each cache miss would
 * hold up the next. `count` is a multiple of four.
 */
export function addSparseLeaves(
  totals: usize,
  stride: usize,
  reached: usize,
  count: usize,
  pairs: usize,
  staged: usize,
): void {
  let end = staged;
  for (const last = reached + count * 4; reached < last; reached += 4, totals += stride * 4, end += pairs * 8) {
    const leaf = load<usize>(reached);
    const row = i64x2.splat(<i64>totals);
    for (let at: usize = 0; at < pairs * 8; at += 16) v128.store(end + at, i32x4.add(v128.load(leaf + at), row));
  }
  for (; staged < end; staged += 32) {
    const first = load<usize>(staged);
    const second = load<usize>(staged, 8);
    const third = load<usize>(staged, 16);
    const fourth = load<usize>(staged, 24);
    store<f32>(first, load<f32>(first) + load<f32>(staged, 4));
    store<f32>(second, load<f32>(second) + load<f32>(staged, 12));
    store<f32>(third, load<f32>(third) + load<f32>(staged, 20));
    store<f32>(fourth, load<f32>(fourth) + load<f32>(staged, 28));
  }
}

/** Writes a two-class panel: the second class gets `totals`, and the first what is left of `both`. */
export function spreadTwoClasses(panel: usize, totals: usize, both: f32, tiles: usize): void {
  for (let quarter: usize = 0; quarter < tiles * 4; quarter++) {
    const at = panel + (quarter >> 2) * 2 * LINE + (quarter & 3) * 16;
    const second = v128.load(totals + quarter * 16);
    v128.store(at, f32x4.pmax(f32x4.splat(0), f32x4.sub(f32x4.splat(both), second)));
    v128.store(at + LINE, second);
  }
}
