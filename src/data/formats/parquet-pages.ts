/** The decoding process that `parquet-decoder.ts` starts: it answers each job with one message. */
import { Worker } from "node:worker_threads";
import { crc32 } from "@node-rs/crc32";
import { type AsyncBuffer, type ColumnMetaData, type FileMetaData, parquetMetadata, parquetRead } from "hyparquet";
import { parquetHeader } from "hyparquet/src/column.js";
import { compressors, decompressLz4Raw } from "hyparquet-compressors";
import { messageOf } from "../../core/errors.js";
import { pagesStart, STORED_TIMES } from "./parquet-values.js";

/** A file's last bytes, or the pages of some columns of one row group, which lie at `start` in the file. */
export type Job = { footer: Uint8Array } | { metadata: FileMetaData; bytes: Uint8Array; start: number };
export type Answer = { result: unknown } | { problem: string };

/** A top-level field's values. Numbers are packed as doubles, with NaN for null. */
export interface DecodedColumn {
  values: ArrayLike<unknown>;
  isPacked: boolean;
}

/** Its LZ4 decoder fails on an empty page, such as the dictionary of a column of nulls. */
const CODECS = {
  ...compressors,
  LZ4_RAW: (bytes: Uint8Array, length: number) => (length ? decompressLz4Raw(bytes, length) : new Uint8Array()),
};

// A stalled decoder cannot hear that the program has ended, so another thread watches for that.
const WATCH_PARENT = `setInterval(() => {
  try { process.kill(${process.ppid}, 0); } catch { process.kill(process.pid, "SIGKILL"); }
}, 1000);`;
new Worker(WATCH_PARENT, { eval: true, execArgv: [] }).unref();

process.on("message", async (job: Job) => {
  const answer: Answer = await perform(job).then(
    (result) => ({ result }),
    (error) => ({ problem: messageOf(error) }),
  );
  process.send?.(answer);
});

async function perform(job: Job): Promise<FileMetaData | Map<string, DecodedColumn>> {
  if ("footer" in job) return parquetMetadata(new Uint8Array(job.footer).buffer, { geoparquet: false });
  const { metadata, bytes, start } = job;
  for (const { meta_data: column } of metadata.row_groups[0].columns) {
    if (column) checkPages(column, bytes.subarray(pagesStart(column) - start));
  }
  const file: AsyncBuffer = {
    byteLength: start + bytes.length,
    slice: (from, to) => new Uint8Array(bytes.subarray(from - start, to && to - start)).buffer,
  };
  const pieces = new Map<string, ArrayLike<unknown>[]>();
  await parquetRead({
    file,
    metadata,
    compressors: CODECS,
    parsers: STORED_TIMES,
    utf8: false,
    onChunk({ columnName, columnData }) {
      if (!pieces.has(columnName)) pieces.set(columnName, []);
      pieces.get(columnName)?.push(columnData);
    },
  });
  return new Map([...pieces].map(([name, some]) => [name, joined(some)]));
}

/** hyparquet ignores checksums, and allocates whatever a page's header declares. */
function checkPages(column: ColumnMetaData, bytes: Uint8Array): void {
  const reader = { view: new DataView(bytes.buffer, bytes.byteOffset, bytes.length), offset: 0 };
  const aPage = `a page of the column ${JSON.stringify(column.path_in_schema.join("."))}`;
  for (let valuesLeft = Number(column.num_values); valuesLeft > 0; ) {
    const header = parquetHeader(reader);
    const page = bytes.subarray(reader.offset, reader.offset + header.compressed_page_size);
    const values = (header.data_page_header ?? header.data_page_header_v2)?.num_values ?? 0;
    if (page.length !== header.compressed_page_size || values < 0 || values > valuesLeft) {
      throw new Error(`${aPage} has an impossible size`);
    }
    if (header.crc !== undefined && header.crc >>> 0 !== crc32(page)) throw new Error(`${aPage} fails its checksum`);
    reader.offset += page.length;
    valuesLeft -= values;
  }
}

function joined(pieces: ArrayLike<unknown>[]): DecodedColumn {
  const packed = pack(pieces);
  if (packed) return { values: packed, isPacked: true };
  return { values: pieces.length === 1 ? pieces[0] : pieces.flatMap((piece) => Array.from(piece)), isPacked: false };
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
