// Reads a JSON record that has the same text between its values as an earlier one: see `data/formats/json-layout.ts`.
// Each step returns the position after what it read, or 0 if that is not what it can read. A zero byte ends the record.

const POWERS_OF_TEN = memory.data<f64>([1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14]);
const QUOTE: u8 = 0x22;
/** The scanner's forms. */
const PLAIN = 0;
const PARSED = 2;

function passText(at: usize, text: usize, length: usize): usize {
  for (; length > 16; length -= 16, at += 16, text += 16) {
    if (v128.any_true(v128.xor(v128.load(at), v128.load(text)))) return 0;
  }
  const same = i8x16.bitmask(i8x16.eq(v128.load(at), v128.load(text)));
  return <usize>ctz(~same) >= length ? at + length : 0;
}

/** Only of ASCII, with no escape. */
function passString(at: usize): usize {
  do at++;
  while (load<i8>(at) >= 0x20 && load<u8>(at) !== QUOTE && load<u8>(at) !== 0x5c);
  return load<u8>(at) === QUOTE ? at + 1 : 0;
}

function passExponent(at: usize): usize {
  const first = at + <usize>(load<u8>(at) === 0x2b || load<u8>(at) === 0x2d);
  for (at = first; <u32>load<u8>(at) - 0x30 < 10; ) at++;
  return at === first ? 0 : at;
}

function readNumber(start: usize, span: usize, number: usize): usize {
  const whole = start + <usize>(load<u8>(start) === 0x2d);
  let at = whole;
  let digits: i64 = 0;
  for (; <u32>load<u8>(at) - 0x30 < 10; at++) digits = digits * 10 + <i64>load<u8>(at) - 0x30;
  if (at === whole || (at - whole > 1 && load<u8>(whole) === 0x30)) return 0;
  let decimals: usize = 0;
  if (load<u8>(at) === 0x2e) {
    const point = at++;
    for (; <u32>load<u8>(at) - 0x30 < 10; at++) digits = digits * 10 + <i64>load<u8>(at) - 0x30;
    decimals = at - point - 1;
    if (decimals === 0) return 0;
  }
  if ((load<u8>(at) | 0x20) === 0x65) return passExponent(at + 1);
  if (at - whole > 15) return at;
  const sign = (<u64>(whole - start)) << 63;
  store<u64>(number, reinterpret<u64>(<f64>digits / load<f64>(POWERS_OF_TEN + decimals * 8)) | sign);
  store<i32>(span, PARSED, 8);
  return at;
}

const NULL = 0x6c6c756e;
const TRUE = 0x65757274;
const ALSE = 0x65736c61;

/**
 * True if the record is `count` + 1 texts with a value between each two. Writes the values' spans, which are counted from
 * `origin`, and their numbers, as the scanner does.
 */
export function readLaidOut(
  at: usize,
  end: usize,
  origin: usize,
  texts: usize,
  lengths: usize,
  count: usize,
  spans: usize,
  numbers: usize,
): bool {
  store<u8>(end, 0);
  for (const last = lengths + count * 4; lengths < last; lengths += 4, spans += 12, numbers += 8) {
    const start = inline.always(passText(at, texts, load<usize>(lengths)));
    if (start === 0) return false;
    texts += load<usize>(lengths);
    const first = load<u8>(start);
    store<i32>(spans, PLAIN, 8);
    if (first === QUOTE) at = passString(start);
    else if (first < 0x3a) at = inline.always(readNumber(start, spans, numbers));
    else if (load<i32>(start) === NULL || load<i32>(start) === TRUE) at = start + 4;
    else at = first === 0x66 && load<i32>(start, 1) === ALSE ? start + 5 : 0;
    if (at === 0) return false;
    store<usize>(spans, start - origin + <usize>(first === QUOTE));
    store<usize>(spans, (first === 0x6e ? start : at) - origin - <usize>(first === QUOTE), 4);
  }
  return passText(at, texts, load<usize>(lengths)) === end;
}
