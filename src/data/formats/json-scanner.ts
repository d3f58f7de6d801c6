import { isUtf8 } from "node:buffer";
import { messageOf } from "../../core/errors.js";
import { LIMITS } from "../../core/limits.js";
import { Reason } from "../../core/outcomes.js";
import { POWERS_OF_TEN } from "../cells/numbers.js";
import { NOT_AN_OBJECT } from "../chunk.js";
import type { ExpectedKey, Fields, Path } from "../fields.js";
import { type FoundValues, JsonLayout } from "./json-layout.js";

const QUOTE = 0x22;
const COMMA = 0x2c;
const COLON = 0x3a;
const BACKSLASH = 0x5c;
const OPEN_LIST = 0x5b;
const CLOSE_LIST = 0x5d;
const OPEN_OBJECT = 0x7b;
const CLOSE_OBJECT = 0x7d;
/** Python's json module writes the last three, although JSON has no such words. */
const WORDS = ["true", "false", "null", "NaN", "Infinity", "-Infinity"].map(
  (word) => new Uint8Array(Buffer.from(word)),
);
const MALFORMED = -1;
const FIRST_ROOM = 64;
/** The forms of a value: bytes to be read as they are, a string with escapes, or a number already worked out. */
const PLAIN = 0;
const ESCAPED = 1;
const PARSED = 2;

/**
 * Checks one JSON record (RFC 8259) and hands its values to their readers as bytes, with no object or string made.
 * Each step returns the position after what it read, or `MALFORMED`.
 */
class JsonScanner {
  private bytes: Buffer = Buffer.alloc(0);
  private view = new DataView<ArrayBufferLike>(new ArrayBuffer(0));
  private end = 0;
  /** Of the last value read. */
  private form = PLAIN;
  private isAscii = true;
  private isTooDeep = false;
  /** The values found: their paths, and for each its start, its end, its form and its number. */
  private readonly paths: Path[] = [];
  private spans = new Int32Array(3 * FIRST_ROOM);
  private numbers = new Float64Array(FIRST_ROOM);
  private found = 0;
  private readonly readers: FoundValues["readers"] = [];
  private layout?: JsonLayout;

  /** Nothing is fed unless the whole record is sound. Without `fields`, it only checks. */
  scan(bytes: Buffer, start: number, end: number, fields?: Fields, row = 0): boolean {
    if (fields && this.layout?.read(bytes, start, end, fields)) {
      feed(bytes, this.layout, row);
      return true;
    }
    if (bytes !== this.bytes) this.view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
    this.bytes = bytes;
    this.end = end;
    this.found = 0;
    this.isAscii = true;
    this.isTooDeep = false;
    if (end - start > LIMITS.recordBytes) return false;
    const opening = skipSpace(bytes, startsWithMark(bytes, start) ? start + 3 : start, end);
    if (opening >= end || bytes[opening] !== OPEN_OBJECT) return false;
    const after = this.object(opening, fields?.root, 1);
    if (after === MALFORMED || skipSpace(bytes, after, end) !== end) return false;
    if (!this.isAscii && !isUtf8(bytes.subarray(start, end))) return false;
    if (!fields) return true;
    const values = this.claimReaders(fields);
    feed(bytes, values, row);
    this.layout ??= new JsonLayout();
    this.layout.offer(bytes, start, end, fields, values);
    return true;
  }

  /** Why the last `scan`, of these bytes, failed. */
  explain(bytes: Buffer): { reason: number; detail: string } {
    if (bytes.length > LIMITS.recordBytes) {
      return { reason: Reason["over-limit"], detail: `the record is over ${LIMITS.recordBytes} bytes` };
    }
    if (this.isTooDeep) {
      return { reason: Reason["over-limit"], detail: `the record is nested more than ${LIMITS.nesting} deep` };
    }
    if (!isUtf8(bytes)) return { reason: Reason.undecodable, detail: "the record is not UTF-8 text" };
    try {
      JSON.parse(bytes.toString());
      return { reason: Reason.undecodable, detail: NOT_AN_OBJECT };
    } catch (error) {
      return { reason: Reason.undecodable, detail: `not JSON: ${messageOf(error)}` };
    }
  }

  private claimReaders(fields: Fields): FoundValues {
    const { paths, readers, spans, numbers, found } = this;
    fields.record++;
    for (let index = 0; index < found; index++) readers[index] = paths[index].claim();
    return { count: found, readers, spans, numbers };
  }

  private object(opening: number, parent: Path | undefined, depth: number): number {
    const { bytes, view, end } = this;
    let at = skipSpace(bytes, opening + 1, end);
    if (at < end && bytes[at] === CLOSE_OBJECT) return at + 1;
    let path: Path | undefined;
    while (at < end && bytes[at] === QUOTE) {
      const expected: ExpectedKey | undefined = path ? path.nextKey : parent?.firstKey;
      if (expected && isKeyAt(view, at, end, expected)) {
        path = expected.path;
        at += expected.length;
      } else {
        const afterKey = this.string(at);
        if (afterKey === MALFORMED) break;
        path = parent && this.learnKey(parent, path, at, afterKey);
        at = afterKey;
      }
      at = skipSpace(bytes, at, end);
      if (bytes[at] !== COLON) break;
      const start = skipSpace(bytes, at + 1, end);
      const first = bytes[start];
      at = (first - 0x30) >>> 0 < 10 ? this.number(start) : this.value(start, path, depth);
      if (at === MALFORMED) break;
      if (path && first !== OPEN_OBJECT) this.keep(path, first, start, at);
      at = skipSpace(bytes, at, end);
      if (at < end && bytes[at] === CLOSE_OBJECT) return at + 1;
      if (bytes[at] !== COMMA) break;
      at = skipSpace(bytes, at + 1, end);
    }
    return MALFORMED;
  }

  private learnKey(parent: Path, previous: Path | undefined, start: number, end: number): Path {
    const { bytes } = this;
    const path =
      this.form === ESCAPED
        ? parent.child(JSON.parse(bytes.toString("utf8", start, end)))
        : parent.childAt(bytes, start + 1, end - 1);
    // An expected key is not checked again, so it must be known to be UTF-8.
    const key = this.isAscii || isUtf8(bytes.subarray(start, end)) ? path.expected(bytes, start, end) : undefined;
    if (previous) previous.nextKey = key;
    else parent.firstKey = key;
    return path;
  }

  private keep(path: Path, first: number, start: number, end: number): void {
    const { paths, spans } = this;
    const quotes = first === QUOTE ? 1 : 0;
    const index = this.found++;
    if (paths[index] !== path) paths[index] = path;
    spans[3 * index] = start + quotes;
    spans[3 * index + 1] = first === 0x6e ? start : end - quotes; // null is an empty cell
    spans[3 * index + 2] = first === OPEN_LIST ? PLAIN : this.form;
    if (this.found === this.numbers.length) this.makeRoom();
  }

  private makeRoom(): void {
    const { spans, numbers } = this;
    this.spans = new Int32Array(2 * spans.length);
    this.spans.set(spans);
    this.numbers = new Float64Array(2 * numbers.length);
    this.numbers.set(numbers);
  }

  private value(at: number, path: Path | undefined, depth: number): number {
    if (at >= this.end) return MALFORMED;
    const first = this.bytes[at];
    if (first === QUOTE) return this.string(at);
    if (first !== OPEN_OBJECT && first !== OPEN_LIST) {
      const after = this.number(at);
      return after === MALFORMED ? this.word(at) : after;
    }
    this.isTooDeep = depth >= LIMITS.nesting;
    if (this.isTooDeep) return MALFORMED;
    return first === OPEN_LIST ? this.list(at, depth + 1) : this.object(at, path, depth + 1);
  }

  private list(opening: number, depth: number): number {
    const { bytes, end } = this;
    let at = skipSpace(bytes, opening + 1, end);
    if (at < end && bytes[at] === CLOSE_LIST) return at + 1;
    for (;;) {
      at = this.value(at, undefined, depth);
      if (at === MALFORMED) return MALFORMED;
      at = skipSpace(bytes, at, end);
      if (at < end && bytes[at] === CLOSE_LIST) return at + 1;
      if (bytes[at] !== COMMA) return MALFORMED;
      at = skipSpace(bytes, at + 1, end);
    }
  }

  private string(opening: number): number {
    const { bytes, end } = this;
    this.form = PLAIN;
    for (let at = opening + 1; at < end; at++) {
      const byte = bytes[at];
      if (byte === QUOTE) return at + 1;
      if (byte < 0x20) break;
      if (byte >= 0x80) this.isAscii = false;
      else if (byte === BACKSLASH) {
        this.form = ESCAPED;
        at++;
        const isSound =
          bytes[at] === 0x75
            ? /^[\da-f]{4}$/i.test(bytes.toString("latin1", at + 1, at + 5))
            : '"\\/bfnrt'.includes(String.fromCharCode(bytes[at]));
        if (!isSound) break;
      }
    }
    return MALFORMED;
  }

  /** Also works out the value where that is exact, as `parseDecimal` would, to save a second pass. */
  private number(start: number): number {
    const { bytes, end } = this;
    const whole = bytes[start] === 0x2d ? start + 1 : start;
    let at = whole;
    let point = -1;
    let mantissa = 0;
    for (; at < end; at++) {
      const digit = bytes[at] - 0x30;
      if (digit >>> 0 < 10) mantissa = mantissa * 10 + digit;
      else if (bytes[at] === 0x2e && point < 0) point = at;
      else break;
    }
    const wholeDigits = (point < 0 ? at : point) - whole;
    this.form = PLAIN;
    if (wholeDigits === 0 || point === at - 1 || (wholeDigits > 1 && bytes[whole] === 0x30)) return MALFORMED;
    if (at < end && (bytes[at] | 0x20) === 0x65) return this.exponent(at + 1);
    if (at - whole <= 15) {
      this.form = PARSED;
      this.numbers[this.found] =
        (whole === start ? mantissa : -mantissa) / POWERS_OF_TEN[point < 0 ? 0 : at - point - 1];
    }
    return at;
  }

  private exponent(start: number): number {
    const { bytes, end } = this;
    const firstDigit = bytes[start] === 0x2b || bytes[start] === 0x2d ? start + 1 : start;
    let at = firstDigit;
    while (at < end && (bytes[at] - 0x30) >>> 0 < 10) at++;
    return at === firstDigit ? MALFORMED : at;
  }

  private word(start: number): number {
    for (const word of WORDS) if (startsWith(this.bytes, start, this.end, word)) return start + word.length;
    return MALFORMED;
  }
}

function feed(bytes: Buffer, { count, readers, spans, numbers }: FoundValues, row: number): void {
  for (let index = 0; index < count; index++) {
    const reader = readers[index];
    if (!reader) continue;
    const form = spans[3 * index + 2];
    if (form === PARSED && reader.number) {
      reader.number(row, numbers[index]);
      continue;
    }
    const start = spans[3 * index];
    const end = spans[3 * index + 1];
    if (form === ESCAPED) reader.value(row, JSON.parse(bytes.toString("utf8", start - 1, end + 1)));
    else reader.text(row, bytes, start, end);
  }
}

/** Compares four bytes at a time. A key so near the end that the last four would pass it counts as unexpected. */
function isKeyAt(view: DataView, start: number, end: number, { words, lastBits }: ExpectedKey): boolean {
  const last = words.length - 1;
  if (start + 4 * words.length > end) return false;
  for (let word = 0; word < last; word++) if (view.getInt32(start + 4 * word, true) !== words[word]) return false;
  return (view.getInt32(start + 4 * last, true) & lastBits) === words[last];
}

function startsWith(bytes: Buffer, start: number, end: number, prefix: Uint8Array): boolean {
  const { length } = prefix;
  if (start + length > end) return false;
  for (let at = 0; at < length; at++) if (prefix[at] !== bytes[start + at]) return false;
  return true;
}

function skipSpace(bytes: Buffer, start: number, end: number): number {
  let at = start;
  while (at < end && isJsonSpace(bytes[at])) at++;
  return at;
}

export function isJsonSpace(byte: number): boolean {
  return byte <= 0x20 && (byte === 0x20 || byte === 0x0a || byte === 0x0d || byte === 0x09);
}

export function startsWithMark(bytes: Buffer, at: number): boolean {
  return bytes[at] === 0xef && bytes[at + 1] === 0xbb && bytes[at + 2] === 0xbf;
}

/** Scanning never waits, so one scanner serves every caller of a thread. */
export const jsonScanner = new JsonScanner();
