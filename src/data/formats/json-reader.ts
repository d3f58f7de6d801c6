import { InputError } from "../../core/errors.js";
import { type DateOrder, shownDateOrder } from "../cells/dates.js";
import type { Chunk, Fault, ReadOptions, Row, Table } from "../chunk.js";
import { columnsOf } from "../columns.js";
import { type Fields, flatten } from "../fields.js";
import { parseJson } from "../json.js";
import { isJsonSpace, jsonScanner } from "./json-scanner.js";
import { type Source, type Splitter, split } from "./source.js";

/** JSON records, still as bytes. */
export class JsonChunk implements Chunk {
  readonly rows: number;
  private knownFaults?: Map<number, Fault>;

  /** `spans` holds each record's start and end. */
  constructor(
    readonly bytes: Buffer,
    readonly spans: number[],
    readonly first: number,
    readonly dateOrder?: DateOrder,
  ) {
    this.rows = spans.length / 2;
  }

  get faults(): ReadonlyMap<number, Fault> {
    return this.knownFaults ?? this.scan(undefined, 0);
  }

  cells(row: number): Map<string, unknown> {
    return flatten(this.object(row));
  }

  cell(row: number, column: string): unknown {
    return this.cells(row).get(column);
  }

  object(row: number): Row {
    if (this.faults.has(row)) return {};
    const text = this.bytes.toString("utf8", this.spans[2 * row], this.spans[2 * row + 1]).trimStart();
    return parseJson(/NaN|Infinity/.test(text) ? withNullForNonFinite(text) : text) as Row;
  }

  feed(fields: Fields, base: number): void {
    this.scan(fields, base);
  }

  private scan(fields: Fields | undefined, base: number): Map<number, Fault> {
    const { bytes, spans } = this;
    const faults = new Map<number, Fault>();
    for (let row = 0; row < this.rows; row++) {
      if (jsonScanner.scan(bytes, spans[2 * row], spans[2 * row + 1], fields, base + row)) continue;
      const record = bytes.subarray(spans[2 * row], spans[2 * row + 1]);
      faults.set(row, { ...jsonScanner.explain(record), text: record.toString() });
    }
    this.knownFaults = faults;
    return faults;
  }
}

function withNullForNonFinite(text: string): string {
  return text.replace(/("[^"\\]*(?:\\.[^"\\]*)*")|NaN|-?Infinity/g, (_, string) => string ?? "null");
}

const QUOTED_DATE = /(?<=")\d\d?[-/.]\d\d?[-/.][^"]{2,40}(?=")/g;

/** Reads JSON Lines, one array of records, or indented records that follow each other, as jq prints them. */
export async function openJson(source: Source, options: ReadOptions): Promise<Table> {
  const opening = source.head.toString("latin1", 0, 1024).trimStart();
  const isArray = opening.startsWith("[");
  const isIndented = /^\{\s*\n\s*"/.test(opening);
  const dateOrder = options.dates ?? shownDateOrder(source.head.toString("latin1").match(QUOTED_DATE) ?? []);
  const splitter = (): Splitter<JsonChunk> => {
    const findRecords = isArray || isIndented ? valueFinder(isArray, source.name) : lineFinder(source.head);
    let first = 0;
    return (bytes, isLast) => {
      const spans: number[] = [];
      const used = findRecords(bytes, isLast, spans);
      const piece = spans.length ? new JsonChunk(bytes, spans, first, dateOrder) : undefined;
      first += spans.length / 2;
      return { piece, used };
    };
  };
  const sample = splitter()(source.head, source.isWhole).piece;
  const columns = await columnsOf(sample ? [sample] : [], source.name);
  const firstFault = sample?.faults.get(0);
  if (firstFault && columns.length === 0) {
    throw new InputError(`${source.name} does not hold JSON records. Its first row: ${firstFault.detail}.`);
  }
  const chunks = () => split(source, splitter());
  let allColumns: Promise<string[]> | undefined;
  return {
    name: source.name,
    format: isArray ? "json" : "jsonl",
    columns,
    canReread: source.canReread,
    chunks,
    async allColumns() {
      if (source.isWhole || !source.canReread) return columns;
      allColumns ??= columnsOf(chunks(), source.name);
      return allColumns;
    },
  };
}

/** Adds the span of each whole record to `spans`, and returns the number of bytes used. */
type RecordFinder = (bytes: Buffer, isLast: boolean, spans: number[]) => number;

function lineFinder(head: Buffer): RecordFinder {
  const lineEnd = head.includes(0x0d) && !head.includes(0x0a) ? 0x0d : 0x0a;
  return (bytes, isLast, spans) => {
    let start = 0;
    while (start < bytes.length) {
      const found = bytes.indexOf(lineEnd, start);
      if (found < 0 && !isLast) return start;
      const end = found < 0 ? bytes.length : found;
      addTrimmed(bytes, start, end, spans);
      start = end + 1;
    }
    return bytes.length;
  };
}

/** Cuts at the commas of an array, or at the line breaks between values, by counting brackets outside strings. */
function valueFinder(isArray: boolean, tableName: string): RecordFinder {
  const separator = isArray ? 0x2c : 0x0a;
  let isInArray = false;
  return (bytes, isLast, spans) => {
    let start = 0;
    let depth = 0;
    for (let at = 0; at < bytes.length; at++) {
      const byte = bytes[at];
      if (byte === 0x22) {
        for (at++; at < bytes.length && bytes[at] !== 0x22; at++) if (bytes[at] === 0x5c) at++;
      } else if (depth === 0 && (byte === separator || (isArray && byte === (isInArray ? 0x5d : 0x5b)))) {
        addTrimmed(bytes, start, at, spans);
        start = at + 1;
        if (byte !== separator) isInArray = !isInArray;
      } else if (byte === 0x7b || byte === 0x5b) depth++;
      else if ((byte === 0x7d || byte === 0x5d) && depth > 0) depth--;
    }
    if (!isLast) return start;
    if (isInArray || depth > 0) {
      throw new InputError(`${tableName} is cut short, or has a bracket or quotation mark that is never closed.`);
    }
    addTrimmed(bytes, start, bytes.length, spans);
    return bytes.length;
  };
}

function addTrimmed(bytes: Buffer, from: number, to: number, spans: number[]): void {
  let start = from;
  let end = to;
  while (start < end && isJsonSpace(bytes[start])) start++;
  while (start < end && isJsonSpace(bytes[end - 1])) end--;
  if (start < end) spans.push(start, end);
}
