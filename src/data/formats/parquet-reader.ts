import {
  type AsyncBuffer,
  asyncBufferFromFile,
  type FileMetaData,
  parquetMetadataAsync,
  parquetRead,
  parquetSchema,
  type RowGroup,
  type SchemaTree,
} from "hyparquet";
import { compressors, decompressLz4Raw } from "hyparquet-compressors";
import { InputError, messageOf } from "../../core/errors.js";
import type { DateOrder } from "../cells/dates.js";
import type { Chunk, Fault, ReadOptions, Row, Table } from "../chunk.js";
import { columnsOf, refuseTooManyColumns } from "../columns.js";
import { type Fields, flatten, isNested } from "../fields.js";
import { type Conversion, elementsOf, STORED_TIMES, toPlain, withStoredDecimals } from "./parquet-values.js";
import type { Source } from "./source.js";

const CELLS_IN_A_CHUNK = 50_000;
/** Decoded cells take far more room than packed ones, so a large row group is decoded a few columns at a time. */
const CELLS_DECODED_AT_ONCE = 200_000;
/** hyparquet's time grows with the square of a schema's width, so it is shown a part of the schema at a time. */
const FIELDS_DECODED_AT_ONCE = 64;

/** Its LZ4 decoder fails on an empty page, such as the dictionary of a column of nulls. */
const CODECS = {
  ...compressors,
  LZ4_RAW: (bytes: Uint8Array, length: number) => (length ? decompressLz4Raw(bytes, length) : new Uint8Array()),
};

export interface ParquetTable extends Table {
  metadata: FileMetaData;
}

/** One top-level field of a row group. */
class StoredColumn {
  private readonly values: ArrayLike<unknown>;
  /** Numbers are packed as doubles, with NaN for null. */
  private readonly isPacked: boolean;

  constructor(
    pieces: ArrayLike<unknown>[],
    private readonly isBigInt: boolean,
    private readonly convert: Conversion | undefined,
  ) {
    const packed = pack(pieces);
    this.isPacked = packed !== undefined;
    this.values = packed ?? (pieces.length === 1 ? pieces[0] : pieces.flatMap((piece) => Array.from(piece)));
  }

  get length(): number {
    return this.values.length;
  }

  stored(row: number): unknown {
    const value = this.values[row];
    if (!this.isPacked) return value ?? null;
    if (Number.isNaN(value)) return null;
    return this.isBigInt ? BigInt(value as number) : value;
  }

  plain(row: number): unknown {
    return this.convert ? this.convert(this.stored(row)) : this.stored(row);
  }
}

/** Undefined unless every value is null or a number that comes back exactly. */
function pack(pieces: ArrayLike<unknown>[]): Float64Array | undefined {
  const packed = new Float64Array(pieces.reduce((sum, piece) => sum + piece.length, 0));
  let to = 0;
  for (const piece of pieces) {
    for (let at = 0; at < piece.length; at++) {
      const value = piece[at];
      if (value === null || value === undefined) packed[to++] = Number.NaN;
      else if (typeof value === "number" && !Number.isNaN(value)) packed[to++] = value;
      else if (typeof value === "bigint" && Number.isSafeInteger(Number(value))) packed[to++] = Number(value);
      else return undefined;
    }
  }
  return packed;
}

/** Rows `start` and up of a row group. */
export class ParquetChunk implements Chunk {
  readonly faults = new Map<number, Fault>();

  constructor(
    private readonly names: string[],
    private readonly columns: StoredColumn[],
    private readonly start: number,
    readonly rows: number,
    readonly first: number,
    readonly dateOrder?: DateOrder,
  ) {}

  /** A top-level field as the file stores it. */
  stored(row: number, field: number): unknown {
    return this.columns[field].stored(this.start + row);
  }

  cells(row: number): Map<string, unknown> {
    return flatten(this.object(row));
  }

  cell(row: number, column: string): unknown {
    return this.columns[this.names.indexOf(column)]?.plain(this.start + row) ?? this.cells(row).get(column);
  }

  object(row: number): Row {
    return Object.fromEntries(this.names.map((name, at) => [name, this.columns[at].plain(this.start + row)]));
  }

  feed(fields: Fields, base: number): void {
    const paths = this.names.map((name) => fields.root.child(name));
    for (let row = 0; row < this.rows; row++) {
      fields.record++;
      for (let at = 0; at < paths.length; at++) {
        const value = this.columns[at].plain(this.start + row);
        if (isNested(value)) fields.feedMembers(base + row, value, paths[at], 2);
        else if (value !== null) paths[at].claim()?.value(base + row, value);
      }
    }
  }
}

/** Holds one row group at a time. A pipe or a zipped file is held whole, since Parquet is read from its end. */
export async function openParquet(source: Source, options: ReadOptions): Promise<ParquetTable> {
  const refuse = (error: unknown): never => {
    if (error instanceof InputError) throw error;
    throw new InputError(`Cannot read ${source.name} as Parquet; it may be damaged or cut short: ${messageOf(error)}`);
  };
  const file = source.plainPath ? await asyncBufferFromFile(source.plainPath) : await wholeOf(source);
  const metadata = await parquetMetadataAsync(file, { geoparquet: false }).catch(refuse);
  const fields = parquetSchema(metadata).children;
  const names = fields.map((field) => field.element.name);
  refuseTooManyColumns(metadata.schema.length - 1, source.name);
  const chunkRows = Math.ceil(CELLS_IN_A_CHUNK / Math.max(10, names.length));
  async function* chunks(): AsyncGenerator<Chunk> {
    let first = 0;
    for (const group of metadata.row_groups) {
      const rows = Number(group.num_rows);
      if (rows === 0) continue;
      const columns = await readGroup(file, metadata, group, fields).catch(refuse);
      for (let start = 0; start < rows; start += chunkRows) {
        yield new ParquetChunk(names, columns, start, Math.min(chunkRows, rows - start), first + start, options.dates);
      }
      first += rows;
    }
  }
  const declared = fields.flatMap(leafNames);
  const hasMaps = metadata.schema.some(({ converted_type }) => converted_type === "MAP" || converted_type === "JSON");
  const columns = hasMaps ? [...new Set([...declared, ...(await columnsOf(chunks(), source.name))])] : declared;
  return {
    name: source.name,
    format: "parquet",
    columns,
    metadata,
    canReread: true,
    allColumns: async () => columns,
    chunks,
  };
}

function leafNames({ element, children, path }: SchemaTree): string[] {
  if (element.converted_type === "MAP") return [];
  const isStruct = children.length > 0 && element.converted_type !== "LIST" && element.repetition_type !== "REPEATED";
  return isStruct ? children.flatMap(leafNames) : [path.map((key) => key.trim()).join(".")];
}

async function readGroup(
  file: AsyncBuffer,
  metadata: FileMetaData,
  group: RowGroup,
  fields: SchemaTree[],
): Promise<StoredColumn[]> {
  const rows = Number(group.num_rows);
  const columns: StoredColumn[] = [];
  const step = Math.min(FIELDS_DECODED_AT_ONCE, Math.ceil(CELLS_DECODED_AT_ONCE / rows));
  for (let from = 0, firstLeaf = 0; from < fields.length; from += step) {
    const some = fields.slice(from, from + step);
    const elements = some.flatMap(elementsOf);
    const leaves = elements.filter((element) => !element.num_children).length;
    const pieces = new Map(some.map(({ element }) => [element.name, [] as ArrayLike<unknown>[]]));
    await parquetRead({
      file,
      metadata: {
        ...metadata,
        schema: [{ name: "root", num_children: some.length }, ...withStoredDecimals(elements)],
        row_groups: [{ ...group, columns: group.columns.slice(firstLeaf, firstLeaf + leaves) }],
      },
      compressors: CODECS,
      parsers: STORED_TIMES,
      utf8: false,
      onChunk: ({ columnName, columnData }) => pieces.get(columnName)?.push(columnData),
    });
    firstLeaf += leaves;
    for (const field of some) {
      const { name, type } = field.element;
      const column = new StoredColumn(pieces.get(name) ?? [], type === "INT64" || type === "INT96", toPlain(field));
      if (column.length !== rows) throw new Error(`a column holds ${column.length} of ${rows} rows`);
      columns.push(column);
    }
  }
  return columns;
}

async function wholeOf(source: Source): Promise<AsyncBuffer> {
  const blocks: Buffer[] = [];
  for await (const block of source.blocks()) blocks.push(block);
  return new Uint8Array(Buffer.concat(blocks)).buffer;
}
