import { crc32c } from "@node-rs/crc32";
import { InputError } from "../../core/errors.js";
import { Attribute, BatchField, MAGIC } from "./batch-layout.js";
import { COMPRESSION_CODECS } from "./compression.js";
import { TransientError } from "./errors.js";
import { Messages } from "./messages.js";
import { VarintReader } from "./varint.js";

export interface AbortedTransaction {
  producerId: bigint;
  firstOffset: number;
}

interface Batch {
  header: Buffer;
  /** Decompressed. */
  records: Buffer;
}

/** Batches after this many decompressed bytes are left for the next fetch. */
const MOST_BYTES = 16 * 1024 * 1024;

/**
 * The committed messages of a fetch, from offset `from` on, and the offset to fetch next. That offset also passes
 * markers, aborted records and batches that compaction has emptied.
 */
export function readBatches(
  fetched: Buffer,
  aborted: readonly AbortedTransaction[],
  from: number,
): { messages: Messages; next: number } {
  const isCommitted = createAbortFilter(aborted);
  const batches: Batch[] = [];
  let next = from;
  let size = 0;
  for (const batch of wholeBatches(fetched)) {
    if (size > MOST_BYTES) break;
    const lastOffset = int64At(batch, BatchField.baseOffset) + batch.readInt32BE(BatchField.lastOffsetDelta);
    next = Math.max(next, lastOffset + 1);
    if (!isCommitted(batch, lastOffset) || batch.readInt32BE(BatchField.count) === 0) continue;
    const codec = COMPRESSION_CODECS[batch.readInt16BE(BatchField.attributes) & Attribute.codec];
    const records = codec.decompress(batch.subarray(BatchField.records));
    batches.push({ header: batch, records });
    size += records.length;
  }
  return { messages: indexMessages(batches, fetched, from), next };
}

/** A fetch may end in part of a batch, which is left out. */
function* wholeBatches(fetched: Buffer): Generator<Buffer> {
  for (let at = 0; at + BatchField.leaderEpoch <= fetched.length; ) {
    const end = at + BatchField.leaderEpoch + fetched.readUInt32BE(at + BatchField.length);
    if (end > fetched.length) return;
    const batch = fetched.subarray(at, end);
    checkBatch(batch);
    yield batch;
    at = end;
  }
}

function checkBatch(batch: Buffer): void {
  const place = () => `The batch at offset ${int64At(batch, BatchField.baseOffset)}`;
  if (batch[BatchField.magic] < MAGIC) {
    throw new InputError(`${place()} is in the message format of Kafka 0.10 or older, which is not read.`);
  }
  if (crc32c(batch.subarray(BatchField.attributes)) !== batch.readUInt32BE(BatchField.checksum)) {
    throw new TransientError(`${place()} fails its checksum.`);
  }
}

/**
 * Says of each batch, in order, whether it holds committed records. The method is that of Kafka's CompletedFetch: a
 * producer's batches are aborted from its transaction's first offset to its next marker. Brokers list the
 * transactions by their ends, so they must be sorted.
 */
function createAbortFilter(aborted: readonly AbortedTransaction[]): (batch: Buffer, lastOffset: number) => boolean {
  const upcoming = aborted.toSorted((left, right) => left.firstOffset - right.firstOffset);
  const aborting = new Set<bigint>();
  let begun = 0;
  return (batch, lastOffset) => {
    const attributes = batch.readInt16BE(BatchField.attributes);
    const isMarker = (attributes & Attribute.control) !== 0;
    if (!(attributes & Attribute.transactional)) return !isMarker;
    while (upcoming[begun]?.firstOffset <= lastOffset) aborting.add(upcoming[begun++].producerId);
    const producerId = batch.readBigInt64BE(BatchField.producerId);
    if (isMarker && isAbortMarker(batch)) aborting.delete(producerId);
    return !isMarker && !aborting.has(producerId);
  };
}

/** A marker's key is a version and a type, of which 0 is an abort. Compaction can leave a marker's batch empty. */
function isAbortMarker(batch: Buffer): boolean {
  if (batch.readInt32BE(BatchField.count) === 0) return false;
  const reader = new VarintReader(batch);
  reader.at = BatchField.records;
  // Its length, attributes, timestamp, offset and key length.
  for (let field = 0; field < 5; field++) reader.next();
  return batch.readInt16BE(reader.at + 2) === 0;
}

function indexMessages(batches: Batch[], fetched: Buffer, from: number): Messages {
  const isInPlace = batches.every(({ header }) => !(header.readInt16BE(BatchField.attributes) & Attribute.codec));
  const bytes = isInPlace ? fetched : Buffer.concat(batches.map(({ records }) => records));
  const total = batches.reduce((count, { header }) => count + header.readInt32BE(BatchField.count), 0);
  const messages = Messages.allocate(bytes, total);
  const reader = new VarintReader(bytes);
  let row = 0;
  for (const { header, records } of batches) {
    if (isInPlace) reader.at = records.byteOffset - fetched.byteOffset;
    row = indexBatch(header, reader, messages, row);
  }
  let first = 0;
  while (messages.offsets[first] < from) first++;
  return messages.slice(first, total);
}

function indexBatch(header: Buffer, reader: VarintReader, messages: Messages, firstRow: number): number {
  const baseOffset = int64At(header, BatchField.baseOffset);
  const baseTimestamp = int64At(header, BatchField.baseTimestamp);
  const endRow = firstRow + header.readInt32BE(BatchField.count);
  for (let row = firstRow; row < endRow; row++) {
    const end = reader.next() + reader.at;
    reader.at++; // attributes, unused
    messages.timestamps[row] = baseTimestamp + reader.next();
    messages.offsets[row] = baseOffset + reader.next();
    messages.bodyAt[row] = reader.at;
    reader.skipField();
    messages.valueLength[row] = reader.next();
    messages.valueAt[row] = reader.at;
    messages.bodyEnd[row] = end;
    reader.at = end;
  }
  if (header.readInt16BE(BatchField.attributes) & Attribute.appendTime) {
    messages.timestamps.fill(int64At(header, BatchField.maxTimestamp), firstRow, endRow);
  }
  return endRow;
}

function int64At(bytes: Buffer, at: number): number {
  return bytes.readInt32BE(at) * 2 ** 32 + bytes.readUInt32BE(at + 4);
}
