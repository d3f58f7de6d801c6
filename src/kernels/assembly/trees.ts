import { LINE } from "./lanes";

// A node is four words: its input's offset in a tile, the threshold, the left child's address, and a fourth that is a
// leaf's values or a split's subset table. A leaf is its own left child under an infinite threshold, so it stays put.

function descend<Subsets>(node: usize, record: usize): usize {
  const value = load<f32>(record + load<usize>(node));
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

/** Walks eight records in step, so that their loads overlap and no branch depends on the data. */
function findLeaves<Subsets>(reached: usize, tree: usize, input: usize, inputs: usize, halves: usize): void {
  const root = load<usize>(tree);
  const usualDepth = load<i32>(tree, 4);
  const depth = load<i32>(tree, 8);
  for (let half: usize = 0; half < halves; half++, reached += 32) {
    const record = input + (half >> 1) * inputs * LINE + (half & 1) * 32;
    let n0 = root;
    let n1 = root;
    let n2 = root;
    let n3 = root;
    let n4 = root;
    let n5 = root;
    let n6 = root;
    let n7 = root;
    let before: usize = 0;
    for (let level = 0; level < depth; level++) {
      n0 = inline.always(descend<Subsets>(n0, record));
      n1 = inline.always(descend<Subsets>(n1, record + 4));
      n2 = inline.always(descend<Subsets>(n2, record + 8));
      n3 = inline.always(descend<Subsets>(n3, record + 12));
      n4 = inline.always(descend<Subsets>(n4, record + 16));
      n5 = inline.always(descend<Subsets>(n5, record + 20));
      n6 = inline.always(descend<Subsets>(n6, record + 24));
      n7 = inline.always(descend<Subsets>(n7, record + 28));
      if (level >= usualDepth) {
        // Children follow their parents, so an unchanged sum means that all eight are at leaves.
        const now = n0 + n1 + n2 + n3 + n4 + n5 + n6 + n7;
        if (now === before) break;
        before = now;
      }
    }
    store<usize>(reached, load<usize>(n0, 12));
    store<usize>(reached, load<usize>(n1, 12), 4);
    store<usize>(reached, load<usize>(n2, 12), 8);
    store<usize>(reached, load<usize>(n3, 12), 12);
    store<usize>(reached, load<usize>(n4, 12), 16);
    store<usize>(reached, load<usize>(n5, 12), 20);
    store<usize>(reached, load<usize>(n6, 12), 24);
    store<usize>(reached, load<usize>(n7, 12), 28);
  }
}

/** Writes each record's leaf word for one tree, given as three words: root, usual depth, greatest depth. */
export function walkTree(
  reached: usize,
  tree: usize,
  input: usize,
  inputs: usize,
  tiles: usize,
  hasSubsets: bool,
): void {
  if (hasSubsets) findLeaves<u8>(reached, tree, input, inputs, tiles * 2);
  else findLeaves<u32>(reached, tree, input, inputs, tiles * 2);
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

/** The leaf words point to `pairs` pairs of a class and a value. */
export function addSparseLeaves(totals: usize, stride: usize, reached: usize, count: usize, pairs: usize): void {
  for (const last = reached + count * 4; reached < last; reached += 4, totals += stride * 4) {
    for (let pair = load<usize>(reached), end = pair + pairs * 8; pair < end; pair += 8) {
      const at = totals + load<usize>(pair) * 4;
      store<f32>(at, load<f32>(at) + load<f32>(pair, 4));
    }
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
