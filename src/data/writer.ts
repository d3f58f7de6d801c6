import { promisify } from "node:util";
import { gzip } from "node:zlib";
import { InputError } from "../core/errors.js";
import { type AtomicFile, createAtomicFile, refuseOverwrite } from "./atomic-file.js";
import type { Chunk, Format, Row, Table } from "./chunk.js";
import type { ArffTable } from "./formats/arff-reader.js";
import { typesOfTable } from "./formats/cell-types.js";
import type { CsvTable } from "./formats/csv-reader.js";
import type { ParquetTable } from "./formats/parquet-reader.js";
import type { AddedCell, Changes, RowFormat } from "./formats/row-format.js";
import { TypedColumns } from "./formats/typed-columns.js";

export type { AddedCell, Changes };

export interface WriterOptions {
  /** Standard output if absent or "-". Its extension gives the format; `.gz` after that compresses. */
  out?: string;
  /** The table whose rows will be written, or the columns of the objects that will be. */
  like: Table | readonly string[];
  /** Columns to add. They replace any of the same name that the input has. */
  added?: readonly string[];
  /** Paths that must not be overwritten. */
  inputs?: readonly (string | undefined)[];
}

/** Await each call before the next, and end with `close` or `abort`. A file appears only at `close`. */
export interface TableWriter {
  /** `added` has one list of cells for each added column, with a cell for every row of the chunk. */
  write(chunk: Chunk, added?: readonly ArrayLike<AddedCell>[], changes?: Changes): Promise<void>;
  writeObjects(rows: readonly object[]): Promise<void>;
  close(): Promise<void>;
  abort(): Promise<void>;
  /** True once a pipe's reader has gone, as `head` does. Further rows are dropped, so the caller may stop. */
  readonly isClosed: boolean;
}

const FORMAT_OF_EXTENSION = new Map<string, Format>([
  ["csv", "csv"],
  ["tsv", "csv"],
  ["jsonl", "jsonl"],
  ["ndjson", "jsonl"],
  ["json", "json"],
  ["parquet", "parquet"],
  ["pq", "parquet"],
  ["arff", "arff"],
  ["dat", "arff"],
]);

export async function createTableWriter({ out, like, added = [], inputs = [] }: WriterOptions): Promise<TableWriter> {
  const path = out === "-" ? undefined : out;
  refuseOverwrite(path, inputs);
  const [, extension = "", zipped] = /(?:\.(\w+?))??(\.gz)?$/.exec(path?.toLowerCase() ?? "") ?? [];
  const format = await formatFor(extension, like, [...added]);
  const file = path === undefined ? standardOutput() : await createAtomicFile(path);
  let isClosed = false;
  // Gzip members may follow each other, so each piece is compressed alone.
  const send = async (bytes: Uint8Array) => {
    if (isClosed || bytes.length === 0) return;
    await file.write(zipped ? await promisify(gzip)(bytes) : bytes).catch((error) => {
      if (error.code !== "EPIPE") throw error;
      isClosed = true;
    });
  };
  return {
    write: async (chunk, cells = [], changes = {}) => send(format.chunk(chunk, cells, changes)),
    writeObjects: async (rows) => send(format.objects(rows as Row[])),
    async close() {
      await send(format.end());
      await file.commit();
    },
    abort: () => file.discard(),
    get isClosed() {
      return isClosed;
    },
  };
}

async function formatFor(extension: string, like: WriterOptions["like"], added: string[]): Promise<RowFormat> {
  if (/^(xlsx?|ods|avro|feather|orc|zip)$/.test(extension)) {
    throw new InputError(`Cannot write .${extension} files. Use .csv, .tsv, .jsonl, .json, .parquet or .arff.`);
  }
  const table = "chunks" in like ? like : undefined;
  const format = FORMAT_OF_EXTENSION.get(extension) ?? table?.format ?? "csv";
  if (format === "json" || format === "jsonl") {
    return new (await import("./formats/json-writer.js")).JsonFormat(added, format === "json");
  }
  const columns = "chunks" in like ? await like.allColumns() : [...like];
  if (format === "csv") {
    const dialect = table?.format === "csv" ? (table as CsvTable).dialect : undefined;
    const delimiter = delimiterFor(extension, dialect?.delimiter ?? ",", table?.name ?? "");
    return new (await import("./formats/csv-writer.js")).CsvFormat(columns, added, delimiter, dialect);
  }
  const source = table?.format === format ? table : undefined;
  const types = table && !source ? await typesOfTable(table) : new Map();
  const typed = new TypedColumns(source ? [] : columns, added, types);
  return format === "parquet"
    ? new (await import("./formats/parquet-writer.js")).ParquetFormat(typed, source as ParquetTable | undefined)
    : new (await import("./formats/arff-writer.js")).ArffFormat(typed, (source as ArffTable | undefined)?.header);
}

/** The input's delimiter stays, unless the extensions ask for a change between tabs and commas. */
function delimiterFor(extension: string, given: string, inputName: string): string {
  if (extension === "tsv") return "\t";
  return extension === "csv" && given === "\t" && !/\.csv(\.gz)?$/i.test(inputName) ? "," : given;
}

function standardOutput(): AtomicFile {
  // A failed write reaches its callback. Unheard, the same error as an event would end the process.
  if (process.stdout.listenerCount("error") === 0) process.stdout.on("error", () => {});
  return {
    write: (bytes) =>
      new Promise((resolve, reject) => process.stdout.write(bytes, (error) => (error ? reject(error) : resolve()))),
    async commit() {},
    async discard() {},
  };
}
