import { didYouMean, InputError } from "../core/errors.js";
import { Reason } from "../core/outcomes.js";
import { type Records, UNKNOWN } from "./batch.js";
import { foldName, quoted, quotedList } from "./cells/text.js";
import { GAP } from "./cells/vocabulary.js";
import { type Chunk, type Fault, NOT_AN_OBJECT, type Table } from "./chunk.js";
import { requireColumn } from "./columns.js";
import { type Column, type Encoding, featureLevels, widthOf } from "./encoding.js";
import { columnEncoder, LabelEncoder, NameReader, type Target } from "./field-encoders.js";
import { type FieldReader, Fields, isNested } from "./fields.js";
import { jsonScanner } from "./formats/json-scanner.js";

/** Turns records into numbers. One value gives the same numbers from every format. */
export class Encoder {
  /** By column: how many cells so far were neither a gap nor of the column's type, and the first of them. */
  readonly unreadable = new Map<string, { count: number; example: string }>();
  private readonly levels: Int32Array;
  private readonly target: Target;
  private readonly fields: Fields;

  constructor(readonly encoding: Encoding) {
    this.levels = featureLevels(encoding.columns);
    this.target = {
      records: this.allocate(0),
      unreadable: (column, example) => {
        const seen = this.unreadable.get(column) ?? { count: 0, example };
        seen.count++;
        this.unreadable.set(column, seen);
      },
    };
    this.fields = new Fields(this.readers());
  }

  /** Starts a batch of at most `capacity` records. Several may be open at once. */
  begin(capacity: number): RecordsBuilder {
    return new RecordsBuilder(this.allocate(capacity), this.fields, this.target, this.encoding.label);
  }

  /** A table can be read again with an option, so here an ambiguous date is an error and not a gap. */
  encodeChunk(chunk: Chunk): Records {
    const builder = this.begin(chunk.rows);
    this.target.ambiguousDate = undefined;
    builder.addChunk(chunk);
    if (this.target.ambiguousDate) throw this.target.ambiguousDate;
    return builder.finish();
  }

  /** Refuses a table that lacks the label or a feature column, naming them. */
  async check(table: Table): Promise<void> {
    const wanted = [...new Set([...this.encoding.columns, ...this.encoding.carried].map((column) => column.name))];
    const missingFrom = (columns: string[]) => {
      const present = new Set(columns.map(foldName));
      return wanted.filter((name) => !present.has(foldName(name)));
    };
    const missing = missingFrom(table.columns).length ? missingFrom(await table.allColumns()) : [];
    if (missing.length > 0) {
      const others = table.columns.filter((name) => !wanted.includes(name) && name !== this.encoding.label);
      throw new InputError(
        `${table.name} lacks the pool's feature ${missing.length === 1 ? "column" : "columns"} ` +
          `${quotedList(missing)}.${didYouMean(missing[0], others)}`,
      );
    }
    await requireColumn(table, this.encoding.label, "The pool's label");
  }

  /** One line for each column with unreadable cells so far. */
  notices(): string[] {
    return [...this.unreadable].map(
      ([column, { count, example }]) =>
        `Column ${quoted(column)}: ${count} unreadable ${count === 1 ? "cell" : "cells"} taken as gaps, such as ${quoted(example)}.`,
    );
  }

  private *readers(): Generator<[string, FieldReader]> {
    const { label, classes, columns, carried, annotator } = this.encoding;
    yield [label, new LabelEncoder(classes, this.target)];
    yield* this.columnReaders(columns, false);
    yield* this.columnReaders(carried, true);
    if (annotator === undefined) return;
    const store = (row: number, name: string) => {
      (this.target.records.annotators as string[])[row] = name;
    };
    yield [annotator, new NameReader(store)];
  }

  private *columnReaders(columns: Column[], isCarried: boolean): Generator<[string, FieldReader]> {
    const width = widthOf(columns);
    let at = 0;
    for (const column of columns) {
      yield [column.name, columnEncoder(column, { at, width, isCarried }, this.target)];
      at += widthOf([column]);
    }
  }

  private allocate(rows: number): Records {
    return {
      rows,
      levels: this.levels,
      x: new Float32Array(rows * this.levels.length).fill(Number.NaN),
      carried: new Float64Array(rows * widthOf(this.encoding.carried)).fill(Number.NaN),
      labels: new Int32Array(rows).fill(GAP),
      faults: new Uint8Array(rows),
      unknownLabels: new Map(),
      details: new Map(),
      annotators: this.encoding.annotator === undefined ? undefined : new Array<string>(rows).fill(""),
    };
  }
}

/** Each `add` appends records in order. Bad input becomes a record with a fault, never an exception. */
export class RecordsBuilder {
  private rows = 0;

  constructor(
    private readonly records: Records,
    private readonly fields: Fields,
    private readonly target: Target,
    private readonly label: string,
  ) {}

  addObject(value: unknown): void {
    if (isNested(value)) this.fields.feedObject(this.reserve(1), value);
    else this.addFault(Reason.undecodable, NOT_AN_OBJECT);
  }

  /** One JSON object in UTF-8, which may be a part of a larger buffer. */
  addJson(value: Uint8Array, start = 0, end = value.length): void {
    const bytes = Buffer.isBuffer(value) ? value : Buffer.from(value.buffer, value.byteOffset, value.length);
    const row = this.reserve(1);
    if (jsonScanner.scan(bytes, start, end, this.fields, row)) return;
    const { reason, detail } = jsonScanner.explain(bytes.subarray(start, end));
    this.setFault(row, reason, detail);
  }

  addChunk(
    chunk: Pick<Chunk, "rows" | "dateOrder" | "feed"> & { faults: ReadonlyMap<number, Omit<Fault, "text">> },
  ): void {
    const base = this.reserve(chunk.rows);
    this.target.dateOrder = chunk.dateOrder;
    chunk.feed(this.fields, base);
    for (const [row, { reason, detail }] of chunk.faults) this.setFault(base + row, reason, detail);
  }

  /** `reason` is a `Reason` code. */
  addFault(reason: number, detail?: string): void {
    this.setFault(this.reserve(1), reason, detail);
  }

  finish(): Records {
    const { records, rows } = this;
    const { x, carried, labels, faults } = records;
    const width = records.levels.length;
    const noLabel = `${quoted(this.label)} is missing or empty`;
    for (let row = 0; row < rows; row++) {
      if (labels[row] === GAP && !faults[row]) this.setFault(row, Reason["missing-label"], noLabel);
      if (faults[row]) {
        labels[row] = UNKNOWN;
        records.unknownLabels.delete(row);
      } else if (isAllGaps(x, row * width, width)) faults[row] = Reason["no-features"];
    }
    if (rows === records.rows) return records;
    return {
      ...records,
      rows,
      x: x.subarray(0, rows * width),
      carried: carried.subarray(0, (rows * carried.length) / records.rows),
      labels: labels.subarray(0, rows),
      faults: faults.subarray(0, rows),
      annotators: records.annotators?.slice(0, rows),
    };
  }

  private reserve(count: number): number {
    if (this.rows + count > this.records.rows) throw new RangeError("More records than the batch was begun for.");
    this.target.records = this.records;
    this.rows += count;
    return this.rows - count;
  }

  private setFault(row: number, reason: number, detail?: string): void {
    this.records.faults[row] = reason;
    if (detail !== undefined) this.records.details.set(row, detail);
  }
}

function isAllGaps(x: Float32Array, start: number, width: number): boolean {
  for (let at = start; at < start + width; at++) if (!Number.isNaN(x[at])) return false;
  return true;
}
