import type { DateOrder } from "../cells/dates.js";
import { parseDecimal } from "../cells/numbers.js";
import { isGap } from "../cells/text.js";
import type { Chunk, Fault, Row } from "../chunk.js";
import type { FieldReader, Fields } from "../fields.js";
import { exactNumber } from "../json.js";
import { type CsvDialect, JSON_NUMBER, withDecimalPoint } from "./csv-dialect.js";

/** Rows of a delimited file, still as bytes. */
export class CsvChunk implements Chunk {
  rows = 0;
  readonly faults = new Map<number, Fault>();
  /** For each row, the start and end of its text. */
  readonly lines: number[] = [];
  /** Rows × columns: each cell's start and end, inside its quotes. */
  spans: Int32Array;
  /** The cells of the rows that `spans` cannot describe: those with escaped quotes, line breaks or a fault. */
  readonly parsed = new Map<number, string[]>();
  /** Rows whose text does not have exactly the header's cells. */
  readonly ragged = new Set<number>();
  readonly dateOrder?: DateOrder;

  constructor(
    readonly bytes: Buffer,
    readonly dialect: CsvDialect,
    readonly first: number,
  ) {
    this.spans = new Int32Array(2 * dialect.columns.length + (bytes.length >> 1));
    this.dateOrder = dialect.dateOrder;
  }

  /** A row's cells as given, one for each column. */
  texts(row: number): string[] {
    return this.parsed.get(row) ?? this.dialect.columns.map((_, column) => this.text(row, column));
  }

  cells(row: number): Map<string, unknown> {
    return new Map(this.texts(row).map((text, column) => [this.dialect.columns[column], text]));
  }

  cell(row: number, name: string): string | undefined {
    const column = this.dialect.columns.indexOf(name);
    return column < 0 ? undefined : this.text(row, column);
  }

  object(row: number): Row {
    if (this.faults.has(row)) return {};
    return Object.fromEntries(this.dialect.columns.map((name, column) => [name, this.value(row, column)]));
  }

  feed(fields: Fields, base: number): void {
    const { bytes, spans, parsed, faults } = this;
    const { hasDecimalComma } = this.dialect;
    const readers = this.feedColumns(fields.bind(this.dialect.columns), base);
    const width = readers.length;
    for (let row = 0; row < this.rows; row++) {
      const cells = parsed.size ? parsed.get(row) : undefined;
      if (cells && faults.has(row)) continue;
      for (let column = 0, at = 2 * row * width; column < width; column++, at += 2) {
        const reader = readers[column];
        if (!reader) continue;
        if (cells) reader.value(base + row, this.plain(cells[column]));
        else if (hasDecimalComma) feedWithDecimalPoint(reader, base + row, bytes, spans[at], spans[at + 1]);
        else reader.text(base + row, bytes, spans[at], spans[at + 1]);
      }
    }
  }

  /** A cell with its type, as `object` gives it. */
  value(row: number, column: number): unknown {
    if (!this.isPlainNumber(row, column)) return this.typed(this.text(row, column), column);
    const at = 2 * (row * this.dialect.columns.length + column);
    return parseDecimal(this.bytes, this.spans[at], this.spans[at + 1], true);
  }

  /** True if the cell's bytes, as they stand, are a JSON number, and not a whole one too long for a double. */
  isPlainNumber(row: number, column: number): boolean {
    const { bytes, spans, dialect } = this;
    if (!dialect.isNumeric[column] || (this.parsed.size > 0 && this.parsed.has(row))) return false;
    const slot = 2 * (row * dialect.columns.length + column);
    const start = bytes[spans[slot]] === 0x2d ? spans[slot] + 1 : spans[slot];
    const end = spans[slot + 1];
    let point = end;
    for (let at = start; at < end; at++) {
      if (bytes[at] === 0x2e && point === end && !dialect.hasDecimalComma) point = at;
      else if ((bytes[at] - 0x30) >>> 0 >= 10) return false;
    }
    const digits = point - start;
    return digits > 0 && digits <= 15 && point !== end - 1 && (digits === 1 || bytes[start] !== 0x30);
  }

  /** A cell as given. */
  text(row: number, column: number): string {
    const cells = this.parsed.size > 0 ? this.parsed.get(row) : undefined;
    if (cells) return cells[column];
    const at = 2 * (row * this.dialect.columns.length + column);
    return this.bytes.toString("utf8", this.spans[at], this.spans[at + 1]);
  }

  /** Feeds the readers that take a whole column, if `spans` describes every row. Returns the readers that are left. */
  private feedColumns(readers: (FieldReader | undefined)[], base: number): (FieldReader | undefined)[] {
    if (this.parsed.size > 0 || this.dialect.hasDecimalComma) return readers;
    const { rows, bytes, spans } = this;
    return readers.map((reader, column) => {
      if (!reader?.texts) return reader;
      reader.texts(base, { rows, bytes, spans, at: 2 * column, step: 2 * readers.length });
      return undefined;
    });
  }

  private plain(text: string): string {
    return this.dialect.hasDecimalComma ? withDecimalPoint(text.trim()) : text;
  }

  private typed(given: string, column: number): unknown {
    if (!this.dialect.isNumeric[column]) return given === "" ? null : this.plain(given);
    const text = this.plain(given).trim();
    if (JSON_NUMBER.test(text) && Number.isFinite(Number(text))) return exactNumber(text);
    return isGap(text) ? null : given;
  }
}

const respelt = Buffer.alloc(64);

/** Cells of digits and one comma, and cells with no mark at all, need no string. */
function feedWithDecimalPoint(reader: FieldReader, row: number, bytes: Buffer, start: number, end: number): void {
  let commas = 0;
  let points = 0;
  let others = 0;
  const length = Math.min(end - start, respelt.length);
  for (let at = 0; at < length; at++) {
    const byte = bytes[start + at];
    respelt[at] = byte === 0x2c ? 0x2e : byte;
    if (byte === 0x2c) commas++;
    else if (byte === 0x2e) points++;
    else if ((byte - 0x30) >>> 0 >= 10 && (at > 0 || byte !== 0x2d)) others++;
  }
  if (commas + points === 0 || end - start > length) reader.text(row, bytes, start, end);
  else if (commas === 1 && points + others === 0 && bytes[end - 1] !== 0x2c) reader.text(row, respelt, 0, length);
  else reader.value(row, withDecimalPoint(bytes.toString("utf8", start, end).trim()));
}
