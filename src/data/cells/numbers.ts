export const POWERS_OF_TEN = Float64Array.from({ length: 23 }, (_, power) => Number(`1e${power}`));
const [PLUS, MINUS, POINT, ZERO] = Buffer.from("+-.0");

/**
 * Reads a plain decimal such as `-12.5e3` without making a string; NaN for anything else. Up to 15 digits the result
 * is correctly rounded (Clinger 1990, the fast path). Beyond that, unless `isExact`, it may be a few units off in the
 * last place of a double, which a float32 feature does not keep.
 */
export function parseDecimal(bytes: Buffer, start: number, end: number, isExact: boolean): number {
  let at = start;
  const isNegative = bytes[at] === MINUS;
  if (isNegative || bytes[at] === PLUS) at++;
  const firstDigit = at;
  let mantissa = 0;
  let point = -1;
  for (; at < end; at++) {
    const digit = bytes[at] - ZERO;
    if (digit >>> 0 < 10) mantissa = mantissa * 10 + digit;
    else if (bytes[at] === POINT && point < 0) point = at;
    else break;
  }
  if (at - firstDigit <= (point < 0 ? 0 : 1)) return Number.NaN;
  const decimals = point < 0 ? 0 : at - point - 1;
  if (at < end && (bytes[at] | 0x20) !== 0x65) return Number.NaN;
  if (at < end || decimals > 22 || mantissa > (isExact ? Number.MAX_SAFE_INTEGER : 1e22)) {
    return Number(bytes.toString("latin1", start, end));
  }
  const magnitude = mantissa / POWERS_OF_TEN[decimals];
  return isNegative ? -magnitude : magnitude;
}

const DECIMAL = /^[-+]?(\d+(\.\d*)?|\.\d+)(e[-+]?\d+)?$/i;
const GROUPED = /^[-+]?[1-9]\d{0,2}(([,' \u00a0\u202f’])\d{3}(\2\d{3})*|(,\d\d)+,\d{3})(\.\d*)?$/;
const LONGEST_NUMBER = 400;

export function isDecimal(text: string): boolean {
  return DECIMAL.test(text);
}

/** Reads a number as a spreadsheet shows it: `1,234.5`, `$5`, `12%`, `(3)`, `3-`, `−3`. NaN for anything else. */
export function parseFormattedNumber(text: string): number {
  if (text.length > LONGEST_NUMBER) return Number.NaN;
  if (DECIMAL.test(text)) return Number(text);
  if (/[:a-df-z]/i.test(text)) return Number.NaN;
  const signed = text
    .replace(/[！-～]/g, (wide) => wide.normalize("NFKC"))
    .replace(/^'/, "")
    .replace(/\s?\p{Sc}\s?/u, "")
    .replace(/^\((.*)\)$/, "-$1")
    .replace("−", "-")
    .replace(/^(.*)-$/, "-$1");
  const bare = signed.replace(/\s?%$/, "");
  const plain = GROUPED.test(bare) ? bare.replace(/[^-+\d.]/g, "") : bare;
  if (!DECIMAL.test(plain)) return Number.NaN;
  return bare === signed ? Number(plain) : Number(`${plain}e-2`);
}

/** The numbers of a list such as `[1, 2.5, null]`, or NumPy's `[1. 2.5 nan]`. Undefined if it is no such list. */
export function parseVector(bytes: Buffer, start: number, end: number, isExact: boolean): number[] | undefined {
  if (bytes[start] !== 0x5b || bytes[end - 1] !== 0x5d) return undefined;
  const numbers: number[] = [];
  for (let at = start + 1; at < end - 1; at++) {
    const from = at;
    while (at < end - 1 && bytes[at] > 0x22 && bytes[at] !== 0x2c) at++;
    if (at === from) continue;
    const value = parseDecimal(bytes, from, at, isExact);
    if (Number.isNaN(value) && !/^(null|nan|none|-?inf(inity)?)$/i.test(bytes.toString("latin1", from, at))) {
      return undefined;
    }
    numbers.push(value);
  }
  return numbers;
}
