/** The bits of a float, changed so that they sort as unsigned integers do. The change is undone by `fromKey`. */
function toKey(bits: i32): u32 {
  return <u32>(bits ^ ((bits >> 31) | 0x80000000));
}

function fromKey(key: i32): i32 {
  return key ^ ((~key >> 31) | 0x80000000);
}

const STARTS = memory.data(1024);

/** One stable pass of a radix sort, on byte `digit` of (key, row) pairs. Returns false, having moved nothing, if all agree in it. */
function sortOnByte(from: usize, to: usize, bytes: usize, digit: usize): bool {
  for (let at: usize = 0; at < 1024; at += 16) v128.store(STARTS + at, i32x4.splat(0));
  for (let pair = from + digit, end = pair + bytes; pair < end; pair += 8) {
    const slot = STARTS + <usize>load<u8>(pair) * 4;
    store<usize>(slot, load<usize>(slot) + 8);
  }
  if (load<usize>(STARTS + <usize>load<u8>(from + digit) * 4) === bytes) return false;
  for (let slot = STARTS; slot < STARTS + 1024; slot += 4) {
    const size = load<usize>(slot);
    store<usize>(slot, to);
    to += size;
  }
  for (let pair = from, end = from + bytes; pair < end; pair += 8) {
    const slot = STARTS + <usize>load<u8>(pair + digit) * 4;
    const place = load<usize>(slot);
    store<u64>(place, load<u64>(pair));
    store<usize>(slot, place + 8);
  }
  return true;
}

/**
 * Writes a column's distinct values, ascending, and each row's place among them or −1 for NaN. Returns how many there are.
 * The cells are `step` bytes apart, and `scratch` is four words for each row.
 */
export function rankColumn(ranks: usize, values: usize, cells: usize, step: usize, rows: usize, scratch: usize): i32 {
  let sorted = scratch;
  let spare = scratch + rows * 8;
  let bytes: usize = 0;
  for (let row: usize = 0; row < rows; row++, cells += step) {
    const bits = load<i32>(cells);
    const size = bits & 0x7fffffff;
    store<i32>(ranks + row * 4, -1);
    store<u32>(sorted + bytes, toKey(select<i32>(bits, 0, size !== 0)));
    store<usize>(sorted + bytes, row, 4);
    bytes += (<usize>(size <= 0x7f800000)) << 3;
  }
  for (let digit: usize = 0; digit < 4; digit++) {
    if (!sortOnByte(sorted, spare, bytes, digit)) continue;
    const emptied = sorted;
    sorted = spare;
    spare = emptied;
  }
  let rank = -1;
  for (let pair = sorted, last = 0; pair < sorted + bytes; pair += 8) {
    const key = load<i32>(pair);
    rank += <i32>(key !== last);
    last = key;
    store<i32>(values + rank * 4, fromKey(key));
    store<i32>(ranks + load<usize>(pair, 4) * 4, rank);
  }
  return rank + 1;
}
