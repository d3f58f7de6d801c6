import type { InputError } from "../core/errors.js";
import { Reason } from "../core/outcomes.js";
import { type Records, UNKNOWN } from "./batch.js";
import { ambiguousDate, type DateOrder, dateOrderOf, parseDate, timeOfCount } from "./cells/dates.js";
import { isDecimal, parseDecimal, parseFormattedNumber, parseVector } from "./cells/numbers.js";
import { Spellings } from "./cells/spellings.js";
import { cellText, isGap, isNumericGap, quoted, withoutZeroFraction } from "./cells/text.js";
import { createVocabulary, GAP } from "./cells/vocabulary.js";
import type { Column } from "./encoding.js";
import type { ColumnCells, FieldReader } from "./fields.js";

/** Features are cut off here, so that float32 holds their squares too. */
const LARGEST_FEATURE = 1e18;

/** What all of an encoder's readers write to. */
export interface Target {
  records: Records;
  /** How the table being read spells dates. */
  dateOrder?: DateOrder;
  /** Set when a date's day and month could not be told apart. */
  ambiguousDate?: InputError;
  /** Told of a cell that is neither a gap nor of its column's type. It is encoded as a gap. */
  unreadable(column: string, text: string): void;
}

/** Where in a row a column's numbers go: among the features, or among the carried numbers. */
export interface Place {
  at: number;
  width: number;
  isCarried: boolean;
}

export function columnEncoder(column: Column, place: Place, target: Target): FieldReader {
  if (column.kind === "category") return new CategoryEncoder(column, place, target);
  return column.kind === "vector" ? new VectorEncoder(column, place, target) : new NumberEncoder(column, place, target);
}

function bounded(value: number): number {
  if (Math.abs(value) <= LARGEST_FEATURE) return value + 0; // −0 and 0 are one value
  return Number.isFinite(value) ? Math.sign(value) * LARGEST_FEATURE : Number.NaN;
}

/** Numbers and dates. */
class NumberEncoder implements FieldReader {
  private readonly offset: number;
  private readonly scale: number;
  private readonly isDate: boolean;
  private readonly isExact: boolean;

  constructor(
    private readonly column: Column & { kind: "number" | "date" },
    private readonly place: Place,
    private readonly target: Target,
  ) {
    this.offset = column.offset ?? 0;
    this.scale = column.scale ?? 1;
    this.isDate = column.kind === "date";
    this.isExact = place.isCarried || this.offset !== 0;
  }

  text(row: number, bytes: Buffer, start: number, end: number): void {
    const value = this.isDate ? Number.NaN : parseDecimal(bytes, start, end, this.isExact);
    if (!Number.isNaN(value) || start === end) this.store(row, value);
    else this.store(row, this.parse(bytes.toString("utf8", start, end).trim()));
  }

  texts(first: number, { rows, bytes, spans, at, step }: ColumnCells): void {
    const { offset, scale, isExact } = this;
    const { x } = this.target.records;
    const { width } = this.place;
    const isPlain = !this.isDate && !this.place.isCarried;
    for (let row = first, to = first * width + this.place.at; row < first + rows; row++, at += step, to += width) {
      const value = isPlain ? parseDecimal(bytes, spans[at], spans[at + 1], isExact) : Number.NaN;
      if (Number.isNaN(value)) this.text(row, bytes, spans[at], spans[at + 1]);
      else x[to] = bounded((value - offset) * scale);
    }
  }

  value(row: number, value: unknown): void {
    this.store(row, typeof value === "number" && !this.isDate ? value : this.parse(cellText(value).trim()));
  }

  number(row: number, value: number): void {
    if (this.isDate) this.value(row, value);
    else this.store(row, value);
  }

  private parse(text: string): number {
    if (isNumericGap(text)) return Number.NaN;
    const value = this.column.kind === "date" ? this.parseTime(text, this.column) : this.parseNumber(text);
    if (Number.isNaN(value)) {
      if (this.isDate && dateOrderOf(text) === "either")
        this.target.ambiguousDate ??= ambiguousDate(this.column.name, text);
      this.target.unreadable(this.column.name, text);
    }
    return value;
  }

  private parseNumber(text: string): number {
    return /^(true|false)$/i.test(text) ? Number(text.length === 4) : parseFormattedNumber(text);
  }

  private parseTime(text: string, { order, latest = this.offset }: Column & { kind: "date" }): number {
    return isDecimal(text)
      ? timeOfCount(Number(text), this.offset, latest)
      : parseDate(text, this.target.dateOrder ?? order);
  }

  private store(row: number, value: number): void {
    const { at, width, isCarried } = this.place;
    if (isCarried) this.target.records.carried[row * width + at] = Number.isFinite(value) ? value : Number.NaN;
    else this.target.records.x[row * width + at] = bounded((value - this.offset) * this.scale);
  }
}

class VectorEncoder implements FieldReader {
  constructor(
    private readonly column: Column & { kind: "vector" },
    private readonly place: Place,
    private readonly target: Target,
  ) {}

  text(row: number, bytes: Buffer, start: number, end: number): void {
    const numbers = parseVector(bytes, start, end, this.place.isCarried);
    if (numbers) this.store(row, numbers);
    else this.value(row, bytes.toString("utf8", start, end));
  }

  value(row: number, value: unknown): void {
    const numbers = vectorOf(value);
    if (numbers) this.store(row, numbers);
    else if (!isNumericGap(cellText(value).trim())) this.target.unreadable(this.column.name, cellText(value));
  }

  private store(row: number, numbers: ArrayLike<number>): void {
    const { name, length } = this.column;
    const { records } = this.target;
    const start = row * this.place.width + this.place.at;
    if (numbers.length === length) {
      if (this.place.isCarried) records.carried.set(numbers, start);
      else for (let at = 0; at < length; at++) records.x[start + at] = bounded(numbers[at]);
    } else if (numbers.length > 0) {
      records.faults[row] = Reason.undecodable;
      records.details.set(row, `${quoted(name)} holds ${numbers.length} numbers, not ${length}`);
    }
  }
}

/** The numbers of a list, or of a list's text. */
export function vectorOf(value: unknown): ArrayLike<number> | undefined {
  if (value instanceof Float32Array || value instanceof Float64Array) return value;
  if (Array.isArray(value) && value.every((item) => typeof item === "number")) return value;
  const text = cellText(value).trim();
  if (!text.startsWith("[")) return undefined;
  const bytes = Buffer.from(text);
  return parseVector(bytes, 0, bytes.length, true);
}

/** A reader that looks each distinct spelling up once. */
export abstract class LookupReader<Meaning> implements FieldReader {
  private readonly spellings = new Spellings((text) => this.resolve(text.trim()));
  private readonly values = new Map<unknown, Meaning>();

  protected abstract resolve(text: string): Meaning;
  protected abstract store(row: number, meaning: Meaning): void;

  text(row: number, bytes: Buffer, start: number, end: number): void {
    this.store(row, this.spellings.get(bytes, start, end));
  }

  value(row: number, value: unknown): void {
    let meaning = this.values.get(value);
    if (meaning === undefined) {
      const text = cellText(value);
      meaning = this.resolve(text.trim());
      if (typeof value !== "object" && text.length <= 256 && this.values.size < 4096) this.values.set(value, meaning);
    }
    this.store(row, meaning);
  }
}

class CategoryEncoder extends LookupReader<number> {
  private readonly codeOf: (text: string) => number;
  private readonly unlisted: number;

  constructor(
    column: Column & { kind: "category" },
    private readonly place: Place,
    private readonly target: Target,
  ) {
    super();
    this.codeOf = createVocabulary(column.levels);
    this.unlisted = column.hasOther ? column.levels.length - 1 : UNKNOWN;
  }

  protected resolve(text: string): number {
    const code = this.codeOf(text);
    return code === UNKNOWN ? this.unlisted : code;
  }

  protected store(row: number, code: number): void {
    this.target.records.x[row * this.place.width + this.place.at] = code === GAP ? Number.NaN : code;
  }
}

/** Leaves `GAP` for a missing label. An unknown label's meaning is its text. */
export class LabelEncoder extends LookupReader<number | string> {
  private readonly codeOf: (text: string) => number;

  constructor(
    classes: string[],
    private readonly target: Target,
  ) {
    super();
    this.codeOf = createVocabulary(classes);
  }

  protected resolve(text: string): number | string {
    const code = this.codeOf(text);
    return code === UNKNOWN ? text : code;
  }

  protected store(row: number, meaning: number | string): void {
    const { labels, unknownLabels } = this.target.records;
    if (labels[row] === UNKNOWN) unknownLabels.delete(row);
    labels[row] = typeof meaning === "number" ? meaning : UNKNOWN;
    if (typeof meaning === "string") unknownLabels.set(row, meaning);
  }
}

/** Reads who or what a row belongs to; "" for a gap. */
export class NameReader extends LookupReader<string> {
  constructor(protected readonly store: (row: number, name: string) => void) {
    super();
  }

  protected resolve(text: string): string {
    return isGap(text) ? "" : withoutZeroFraction(text);
  }
}
