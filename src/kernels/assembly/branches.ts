import { LINE } from "./lanes";

// Trees over a few inputs with a few cuts each, walked four levels at a step ("tree tiling": Prasad et al., 2022).
// A record is a row of signed bytes: for each input, the number of cuts below its value, less 128.
// A branch is fifteen nodes: sixteen bytes of their inputs, sixteen of their cuts, a word whose bits mark the exits that lead to
// another branch, and a word for each exit, which is that branch's address or else the leaf's word.

const CUTS = 16;
const ONWARD = 32;
const EXITS = 36;

/** How many of a line of cuts lie below `value`. */
function cutsBelow(value: v128, line: usize): usize {
  const first = i16x8.narrow_i32x4_s(f32x4.lt(v128.load(line), value), f32x4.lt(v128.load(line, 16), value));
  const second = i16x8.narrow_i32x4_s(f32x4.lt(v128.load(line, 32), value), f32x4.lt(v128.load(line, 48), value));
  return <usize>popcnt(i8x16.bitmask(i8x16.narrow_i16x8_s(first, second)));
}

/**
 * Writes one input's byte into each record. `line` is that input in a panel's first tile. `cuts` is a line of every
 * sixteenth cut, then sixteen lines of them all, padded with infinity.
 */
export function writeCutCodes(
  codes: usize,
  rowBytes: usize,
  line: usize,
  inputs: usize,
  cuts: usize,
  tiles: usize,
): void {
  for (let tile: usize = 0; tile < tiles; tile++, line += inputs * LINE) {
    for (let at = line, end = line + LINE; at < end; at += 4, codes += rowBytes) {
      const value = v128.load32_splat(at);
      const coarse = inline.always(cutsBelow(value, cuts));
      store<u8>(codes, coarse * 16 + inline.always(cutsBelow(value, cuts + LINE + coarse * LINE)) - 128);
    }
  }
}

/** A record is sixteen bytes for each byte of `Row`. `exits` turns the nodes' fifteen answers into the exit. */
function exitOf<Row>(inputs: v128, cuts: v128, record: usize, exits: usize): usize {
  let codes = i8x16.swizzle(v128.load(record), inputs);
  if (sizeof<Row>() > 1) {
    inputs = i8x16.sub(inputs, i8x16.splat(16));
    codes = v128.or(codes, i8x16.swizzle(v128.load(record, 16), inputs));
  }
  if (sizeof<Row>() > 2) {
    inputs = i8x16.sub(inputs, i8x16.splat(16));
    codes = v128.or(codes, i8x16.swizzle(v128.load(record, 32), inputs));
    codes = v128.or(codes, i8x16.swizzle(v128.load(record, 48), i8x16.sub(inputs, i8x16.splat(16))));
  }
  return <usize>load<u8>(exits + <usize>i8x16.bitmask(i8x16.gt_s(codes, cuts)));
}

/** Moves a record on from `branch`, and returns 1 if it has come to another. */
function step<Row>(reached: usize, branch: usize, record: usize, exits: usize): u64 {
  const exit = inline.always(exitOf<Row>(v128.load(branch), v128.load(branch, CUTS), record, exits));
  store<usize>(reached, load<usize>(branch + exit * 4, EXITS));
  return <u64>((load<usize>(branch, ONWARD) >> exit) & 1);
}

/** The first two steps, which every record takes. With `Deep`, marks the records that go on. */
function start<Row, Deep>(reached: usize, root: usize, codes: usize, count: usize, exits: usize, marks: usize): void {
  const inputs = v128.load(root);
  const cuts = v128.load(root, CUTS);
  for (let first: usize = 0; first < count; first += 64, marks += 8) {
    let onward: u64 = 0;
    for (let record = min(count, first + 64); record-- > first; ) {
      const row = codes + record * 16 * sizeof<Row>();
      const branch = load<usize>(root + inline.always(exitOf<Row>(inputs, cuts, row, exits)) * 4, EXITS);
      const goesOn = inline.always(step<Row>(reached + record * 4, branch, row, exits));
      if (sizeof<Deep>() > 1) onward = onward * 2 + goesOn;
    }
    store<u64>(marks, onward);
  }
}

/** One more step for each marked record. Marks are bits and not a list, so that no store waits for a step's result. */
function goOn<Row>(reached: usize, codes: usize, count: usize, exits: usize, marks: usize): bool {
  let any: u64 = 0;
  for (const end = reached + count * 4; reached < end; reached += 256, codes += 1024 * sizeof<Row>(), marks += 8) {
    let onward: u64 = 0;
    for (let left = load<u64>(marks); left !== 0; left &= left - 1) {
      const record = ctz(left);
      const at = reached + <usize>record * 4;
      const row = codes + <usize>record * 16 * sizeof<Row>();
      onward |= inline.always(step<Row>(at, load<usize>(at), row, exits)) << record;
    }
    store<u64>(marks, onward);
    any |= onward;
  }
  return any !== 0;
}

function walk<Row>(reached: usize, tree: usize, codes: usize, count: usize, exits: usize, marks: usize): void {
  if (load<bool>(tree, 4)) {
    start<Row, u16>(reached, load<usize>(tree), codes, count, exits, marks);
    while (goOn<Row>(reached, codes, count, exits, marks)) {}
  } else {
    start<Row, u8>(reached, load<usize>(tree), codes, count, exits, marks);
  }
}

/**
 * Writes each record's leaf word for one tree, given as two words: its root, whose exits all lead to branches, and whether
 * any of those leads on. The next word is where the tree ends. `marks` is room for a bit a record. The result means nothing.
 */
export function walkBranches(
  reached: usize,
  tree: usize,
  codes: usize,
  rowBytes: usize,
  count: usize,
  exits: usize,
  marks: usize,
): u32 {
  // Reading a tree from end to end fetches it sooner than the walk's scattered reads would.
  let touched: u32 = 0;
  const root = load<usize>(tree);
  const end = load<usize>(tree, 8);
  if (end - root < count * 256) for (let at = root; at < end; at += LINE) touched += load<u32>(at);
  if (rowBytes === 16) walk<u8>(reached, tree, codes, count, exits, marks);
  else if (rowBytes === 32) walk<u16>(reached, tree, codes, count, exits, marks);
  else walk<u32>(reached, tree, codes, count, exits, marks);
  return touched;
}
