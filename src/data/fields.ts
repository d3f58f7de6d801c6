import { LIMITS } from "../core/limits.js";
import { Spellings } from "./cells/spellings.js";
import { foldName } from "./cells/text.js";

/** Takes one column's cells. Both forms of one value must have the same effect. A cell that never comes is a gap. */
export interface FieldReader {
  /** A cell still in its file's or message's UTF-8 bytes, without quotes. */
  text(row: number, bytes: Buffer, start: number, end: number): void;
  value(row: number, value: unknown): void;
  /** For a reader to which a number's spelling does not matter: a number that is already parsed. */
  number?(row: number, value: number): void;
  /** As `text` for each row of a column, from row `first` on, for a reader that is quicker that way. */
  texts?(first: number, cells: ColumnCells): void;
}

/** Row r's cell runs from `spans[at + r · step]` to the entry after that. */
export interface ColumnCells {
  rows: number;
  bytes: Buffer;
  spans: Int32Array;
  at: number;
  step: number;
}

export interface Field {
  reader: FieldReader;
  /** The last record that spelt this field's name exactly. */
  exactIn: number;
}

/** Keys remembered over all paths, so that records with ever new keys cannot fill the memory. */
const REMEMBERED_KEYS = 2 * LIMITS.features;
const LONGEST_KEY = 256;
/** A longer name is no column. Comparing one long key again for each of its members would take quadratic time. */
const LONGEST_PATH = 4096;

/** The columns that a caller wants, matched by name: exactly, or else in another letter case. */
export class Fields {
  readonly root: Path;
  /** Counts the records that have been fed. */
  record = 0;
  keysLeft = REMEMBERED_KEYS;
  private readonly exact = new Map<string, Field>();
  private readonly folded = new Map<string, Field>();
  private readonly bound = new WeakMap<readonly string[], (FieldReader | undefined)[]>();

  /** `discover` is asked once about each other column that turns up. */
  constructor(
    readers: Iterable<[name: string, reader: FieldReader]>,
    private readonly discover?: (name: string) => FieldReader,
  ) {
    for (const [name, reader] of readers) this.add(name, reader);
    this.root = new Path(this, undefined);
  }

  find(name: string): { field?: Field; isExact: boolean } {
    const field = this.exact.get(name);
    if (field) return { field, isExact: true };
    const similar = this.folded.get(foldName(name));
    if (similar || !this.discover) return { field: similar, isExact: false };
    return { field: this.add(name, this.discover(name)), isExact: true };
  }

  /** The reader of each column of a header. */
  bind(columns: readonly string[]): (FieldReader | undefined)[] {
    let readers = this.bound.get(columns);
    if (!readers) {
      const matches = columns.map((name) => this.find(name));
      const taken = new Set(matches.filter((match) => match.isExact).map((match) => match.field));
      readers = matches.map(({ field, isExact }) => (isExact || !taken.has(field) ? field?.reader : undefined));
      this.bound.set(columns, readers);
    }
    return readers;
  }

  /** Hands an object's values to their readers. */
  feedObject(row: number, object: object): void {
    this.record++;
    this.feedMembers(row, object as Record<string, unknown>, this.root, 1);
  }

  feedMembers(row: number, object: Record<string, unknown>, parent: Path, depth: number): void {
    for (const key of Object.keys(object)) {
      const path = parent.child(key);
      const value = object[key];
      if (!isNested(value)) path.claim()?.value(row, value);
      else if (depth < LIMITS.nesting) this.feedMembers(row, value, path, depth + 1);
    }
  }

  private add(name: string, reader: FieldReader): Field {
    const earlier = this.exact.get(name);
    const field = { reader: earlier ? both(earlier.reader, reader) : reader, exactIn: -1 };
    this.exact.set(name, field);
    this.folded.set(foldName(name), field);
    return field;
  }
}

export interface ExpectedKey {
  path: Path;
  /** Of its spelling in JSON, with the quotes: the bytes, those as little-endian words, and the last word's bits in use. */
  length: number;
  words: Int32Array;
  lastBits: number;
}

/** A place in nested records. Its name is its keys joined by dots. */
export class Path {
  private match?: { field?: Field; isExact: boolean };
  private byKey?: Map<string, Path>;
  private byBytes?: Spellings<Path>;
  /** The keys that came first inside this one, and next after it, in the last JSON record. They usually do again. */
  firstKey?: ExpectedKey;
  nextKey?: ExpectedKey;
  private ownKey?: ExpectedKey;

  constructor(
    private readonly fields: Fields,
    private readonly name: string | undefined,
  ) {}

  child(key: string): Path {
    this.byKey ??= new Map();
    let path = this.byKey.get(key);
    if (!path) {
      path = new Path(this.fields, this.name === undefined ? key.trim() : `${this.name}.${key.trim()}`);
      if (key.length <= LONGEST_KEY && this.fields.keysLeft-- > 0) this.byKey.set(key, path);
    }
    return path;
  }

  childAt(bytes: Buffer, start: number, end: number): Path {
    if (this.fields.keysLeft <= 0) return this.child(bytes.toString("utf8", start, end));
    this.byBytes ??= new Spellings((key) => this.child(key), REMEMBERED_KEYS);
    return this.byBytes.get(bytes, start, end);
  }

  /** This path's key for `firstKey` and `nextKey`, given its spelling. */
  expected(bytes: Buffer, start: number, end: number): ExpectedKey | undefined {
    if (end - start <= LONGEST_KEY && this.fields.keysLeft > 0) {
      this.ownKey ??= expectedKey(this, bytes.subarray(start, end));
    }
    return this.ownKey;
  }

  /** The reader for a value here, unless this record has already given that field under its exact name. */
  claim(): FieldReader | undefined {
    const name = this.name ?? "";
    this.match ??= name.length > LONGEST_PATH ? { isExact: false } : this.fields.find(name);
    const { field, isExact } = this.match;
    if (!field) return undefined;
    if (isExact) field.exactIn = this.fields.record;
    else if (field.exactIn === this.fields.record) return undefined;
    return field.reader;
  }
}

function expectedKey(path: Path, spelling: Buffer): ExpectedKey {
  const { length } = spelling;
  const padded = Buffer.concat([spelling], length + 3);
  const words = new Int32Array(Math.ceil(length / 4)).map((_, word) => padded.readInt32LE(4 * word));
  return { path, length, words, lastBits: (-1 >>> (8 * (4 * words.length - length))) | 0 };
}

/** True for an object whose members are columns, not for a list, bytes or a date. */
export function isNested(value: unknown): value is Record<string, unknown> {
  if (typeof value !== "object" || value === null) return false;
  return !Array.isArray(value) && !ArrayBuffer.isView(value) && !(value instanceof Date);
}

/** An object's values by dotted path. */
export function flatten(object: object, prefix = "", cells = new Map<string, unknown>()): Map<string, unknown> {
  for (const [key, value] of Object.entries(object)) {
    if (isNested(value)) flatten(value, `${prefix}${key.trim()}.`, cells);
    else cells.set(prefix + key.trim(), value);
  }
  return cells;
}

function both(first: FieldReader, second: FieldReader): FieldReader {
  return {
    text(row, bytes, start, end) {
      first.text(row, bytes, start, end);
      second.text(row, bytes, start, end);
    },
    value(row, value) {
      first.value(row, value);
      second.value(row, value);
    },
  };
}
