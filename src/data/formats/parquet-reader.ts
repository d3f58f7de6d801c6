import {
  type AsyncBuffer,
  asyncBufferFromFile,
  type FileMetaData,
  parquetSchema,
  type RowGroup,
  type SchemaTree,
} from "hyparquet";
import { InputError, messageOf } from "../../core/errors.js";
import type { DateOrder } from "../cells/dates.js";
import type { Chunk, Fault, ReadOptions, Row, Table } from "../chunk.js";
import { columnsOf, refuseTooManyColumns } from "../columns.js";
import { type Fields, flatten, isNested } from "../fields.js";
import { decodeApart } from "./parquet-decoder.js";
import type { DecodedColumn } from "./parquet-pages.js";
import { type Conversion, elementsOf, pagesStart, toPlain, withStoredDecimals } from "./parquet-values.js";
import type { Source } from "./source.js";

const CELLS_IN_A_CHUNK = 50_000;
/** Decoded cells take far more room than packed ones, so a large row group is decoded a few columns at a time. */
const CELLS_DECODED_AT_ONCE = 200_000;
/** hyparquet's time grows with the square of a schema's width, so it is shown a part of the schema at a time. */
const FIELDS_DECODED_AT_ONCE = 64;
/** A file ends with its footer's length and "PAR1". */
const TAIL_BYTES = 8;

export interface ParquetTable extends Table {
  metadata: FileMetaData;
}

/** One top-level field of a row group. */
class StoredColumn {
  private readonly values: ArrayLike<unknown>;
  private readonly isPacked: boolean;

  constructor(
    { values, isPacked }: DecodedColumn,
    private readonly isBigInt: boolean,
    private readonly convert: Conversion | undefined,
  ) {
    this.values = values;
    this.isPacked = isPacked;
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
  const { metadata, fields } = await readFooter(file).catch(refuse);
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

async function readFooter(file: AsyncBuffer): Promise<{ metadata: FileMetaData; fields: SchemaTree[] }> {
  const tail = Buffer.from(await file.slice(Math.max(0, file.byteLength - TAIL_BYTES), file.byteLength));
  const start = tail.toString("latin1", 4) === "PAR1" ? file.byteLength - TAIL_BYTES - tail.readUInt32LE() : -1;
  if (start < 0) throw new Error("it does not end with a footer");
  const footer = new Uint8Array(await file.slice(start, file.byteLength));
  const metadata = await decodeApart<FileMetaData>({ footer }, { values: footer.length, bytes: footer.length });
  const rows = metadata.row_groups.reduce((total, group) => total + Number(group.num_rows), 0);
  if (rows < Number(metadata.num_rows)) throw new Error(`its row groups hold ${rows} of ${metadata.num_rows} rows`);
  const fields = parquetSchema(metadata).children;
  if (metadata.schema.some(({ name }) => typeof name !== "string")) throw new Error("a column has no name");
  return { metadata, fields };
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
    const decoded = await decodeColumns(file, {
      ...metadata,
      key_value_metadata: undefined,
      schema: [{ name: "root", num_children: some.length }, ...withStoredDecimals(elements)],
      row_groups: [{ ...group, columns: group.columns.slice(firstLeaf, firstLeaf + leaves) }],
    });
    firstLeaf += leaves;
    for (const field of some) {
      const { name, type } = field.element;
      const column = decoded.get(name);
      if (column?.values.length !== rows)
        throw new Error(`a column holds ${column?.values.length ?? 0} of ${rows} rows`);
      columns.push(new StoredColumn(column, type === "INT64" || type === "INT96", toPlain(field)));
    }
  }
  return columns;
}

/** `metadata` describes one row group, and only the columns that are wanted. */
async function decodeColumns(file: AsyncBuffer, metadata: FileMetaData): Promise<Map<string, DecodedColumn>> {
  const work = { values: 0, bytes: 0 };
  let [start, end] = [file.byteLength, 0];
  for (const column of metadata.row_groups[0].columns.flatMap(({ meta_data }) => meta_data ?? [])) {
    start = Math.min(start, pagesStart(column));
    end = Math.max(end, pagesStart(column) + Number(column.total_compressed_size));
    work.values += Number(column.num_values);
    work.bytes += Number(column.total_uncompressed_size);
  }
  if (!(start >= 0 && start < end && end <= file.byteLength)) throw new Error("a column lies outside the file");
  return decodeApart({ metadata, bytes: new Uint8Array(await file.slice(start, end)), start }, work);
}

async function wholeOf(source: Source): Promise<AsyncBuffer> {
  const blocks: Buffer[] = [];
  for await (const block of source.blocks()) blocks.push(block);
  return new Uint8Array(Buffer.concat(blocks)).buffer;
}
