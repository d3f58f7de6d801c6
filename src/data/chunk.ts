import { Reason } from "../core/outcomes.js";
import type { DateOrder } from "./cells/dates.js";
import { cellText } from "./cells/text.js";
import { type Fields, flatten, isNested } from "./fields.js";

export type Row = Record<string, unknown>;

/** Why a row is no record. */
export interface Fault {
  /** A `Reason` code. */
  reason: number;
  detail: string;
  /** The row as it stood in the file. */
  text: string;
}

/** Consecutive rows of a table, malformed ones included. It stays valid when later chunks are read. */
export interface Chunk {
  readonly rows: number;
  /** The number of the table's rows before this chunk. */
  readonly first: number;
  /** By row of the chunk. */
  readonly faults: ReadonlyMap<number, Fault>;
  /** How the table spells dates, if it shows that or was told. */
  readonly dateOrder?: DateOrder;
  /** A row's cells as given, by column name: text from a CSV file, typed values from the other formats. */
  cells(row: number): Map<string, unknown>;
  cell(row: number, column: string): unknown;
  /** A row with typed values: numbers (bigint past 2^53), null for a gap. Empty for a malformed row. */
  object(row: number): Row;
  /** Hands the cells of well-formed rows to their readers, as rows `base` and up. */
  feed(fields: Fields, base: number): void;
}

export type Format = "csv" | "jsonl" | "json" | "parquet" | "arff";

export interface Table {
  /** Its path, or what to call it in a message. */
  readonly name: string;
  readonly format: Format;
  /** Nested fields have dotted paths. For JSON, those of the first rows. */
  readonly columns: string[];
  /** Columns that the file declares to be categories. */
  readonly categorical?: ReadonlySet<string>;
  /** False for a pipe that was not opened with `reread`. */
  readonly canReread: boolean;
  /** Every column. For JSON this reads the whole table, if it can be read twice. */
  allColumns(): Promise<string[]>;
  /** Starts again at the first row. Holds one chunk at a time. */
  chunks(): AsyncIterable<Chunk>;
}

/** What a file leaves open, or what detection got wrong. */
export interface ReadOptions {
  inputFormat?: Format;
  delimiter?: string;
  decimal?: "." | ",";
  dates?: DateOrder;
  /** The line of the header, from 1. */
  headerLine?: number;
  /** A WHATWG encoding label. UTF-8 unless given. */
  encoding?: string;
  /** Keep a pipe's bytes so that it can be read more than once. */
  reread?: boolean;
}

export const NOT_AN_OBJECT = "the record is not an object with named fields";

/** Rows that are already objects. */
export class ObjectChunk implements Chunk {
  readonly rows: number;
  readonly faults = new Map<number, Fault>();

  constructor(
    private readonly objects: readonly unknown[],
    readonly first: number,
    readonly dateOrder?: DateOrder,
  ) {
    this.rows = objects.length;
    for (const [row, object] of objects.entries()) {
      if (isNested(object)) continue;
      this.faults.set(row, { reason: Reason.undecodable, detail: NOT_AN_OBJECT, text: cellText(object) });
    }
  }

  cells(row: number): Map<string, unknown> {
    return flatten(this.object(row));
  }

  cell(row: number, column: string): unknown {
    return this.cells(row).get(column);
  }

  object(row: number): Row {
    return this.faults.has(row) ? {} : (this.objects[row] as Row);
  }

  feed(fields: Fields, base: number): void {
    for (let row = 0; row < this.rows; row++) fields.feedObject(base + row, this.object(row));
  }
}
