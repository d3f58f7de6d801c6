import { crc32c } from "@node-rs/crc32";
import { Attribute, BatchField, MAGIC } from "./batch-layout.js";
import { COMPRESSION_CODECS, type Compression } from "./compression.js";
import type { Header, Messages } from "./messages.js";
import { VarintReader, varintSize, writeVarint } from "./varint.js";

export interface OutgoingMessage {
  key: Buffer | string | null;
  value: Buffer | string | null;
  headers?: Header[];
  /** Now, by default. */
  timestamp?: number;
}

export interface Destination {
  name: string;
  /** The topic's `max.message.bytes`. It limits a whole batch, after compression. */
  sizeLimit: number;
}

/** One partition's share of a write. */
export interface PartitionWrite {
  topic: string;
  partition: number;
  batches: Buffer[];
}

const NO_HEADERS: Header[] = [];
const MOST_BATCH_BYTES = 1024 * 1024;
/** Leaves room in a batch of many messages, in case the broker compresses it again and it grows. */
const FILL = 0.95;

/** Encodes messages for one partition straight into record batches, each under the topic's size limit. */
export class BatchWriter {
  private readonly fullAt: number;
  private batches: Buffer[] = [];
  private bytes = Buffer.allocUnsafeSlow(4096);
  private size: number = BatchField.records;
  private count = 0;
  private baseTimestamp = 0;
  private maxTimestamp = 0;

  constructor(
    private readonly topic: Destination,
    private readonly partition: number,
    private readonly compression: Compression = "none",
  ) {
    this.fullAt = FILL * Math.min(topic.sizeLimit, MOST_BATCH_BYTES);
  }

  /** False, with nothing written, if the message cannot fit the topic's limit even when compressed. */
  add({ key, value, headers = NO_HEADERS, timestamp = Date.now() }: OutgoingMessage): boolean {
    this.beginRecord(fieldSize(key) + fieldSize(value) + varintSize(headers.length) + headersSize(headers), timestamp);
    this.writeField(key);
    this.writeField(value);
    this.writeNumber(headers.length);
    this.writeHeaders(headers);
    return this.endRecord();
  }

  /** As `add`, for a message that was read: its key, value and headers go byte for byte. */
  copy(messages: Messages, row: number, added = NO_HEADERS, timestamp = messages.timestamps[row]): boolean {
    const start = messages.bodyAt[row];
    const end = messages.bodyEnd[row];
    if (added.length === 0) {
      this.beginRecord(end - start, timestamp);
      this.writeRange(messages.bytes, start, end);
      return this.endRecord();
    }
    const headersAt = messages.headersAt(row);
    const reader = new VarintReader(messages.bytes);
    reader.at = headersAt;
    const headerCount = reader.next() + added.length;
    this.beginRecord(headersAt - start + varintSize(headerCount) + end - reader.at + headersSize(added), timestamp);
    this.writeRange(messages.bytes, start, headersAt);
    this.writeNumber(headerCount);
    this.writeRange(messages.bytes, reader.at, end);
    this.writeHeaders(added);
    return this.endRecord();
  }

  /** Hands over all that was written since the last call. */
  take(): PartitionWrite {
    this.closeBatch(this.compression);
    const { batches } = this;
    this.batches = [];
    return { topic: this.topic.name, partition: this.partition, batches };
  }

  private beginRecord(bodySize: number, timestamp: number): void {
    const mostSize = bodySize + 21; // a length, attributes, a timestamp and an offset
    if (this.size + mostSize > this.fullAt) this.closeBatch(this.compression);
    if (this.size + mostSize > this.bytes.length) this.grow(this.size + mostSize);
    if (this.count === 0) this.baseTimestamp = this.maxTimestamp = timestamp;
    else if (timestamp > this.maxTimestamp) this.maxTimestamp = timestamp;
    const elapsed = timestamp - this.baseTimestamp;
    this.writeNumber(1 + varintSize(elapsed) + varintSize(this.count) + bodySize);
    this.bytes[this.size++] = 0;
    this.writeNumber(elapsed);
    this.writeNumber(this.count++);
  }

  /** A message past the limit is alone in its batch. It may have reached its own topic compressed, so that is tried. */
  private endRecord(): boolean {
    if (this.size <= this.topic.sizeLimit) return true;
    this.closeBatch("zstd");
    if (this.batches[this.batches.length - 1].length <= this.topic.sizeLimit) return true;
    this.batches.pop();
    return false;
  }

  private closeBatch(compression: Compression): void {
    if (this.count === 0) return;
    const code = COMPRESSION_CODECS.findIndex(({ name }) => name === compression);
    const plain = this.bytes.subarray(BatchField.records, this.size);
    const packed = COMPRESSION_CODECS[code].compress(plain);
    const isSmaller = packed.length < plain.length;
    const batch = Buffer.concat([Buffer.alloc(BatchField.records), isSmaller ? packed : plain]);
    batch.writeInt32BE(batch.length - BatchField.leaderEpoch, BatchField.length);
    batch.writeInt32BE(-1, BatchField.leaderEpoch);
    batch[BatchField.magic] = MAGIC;
    batch.writeInt16BE(isSmaller ? code : 0, BatchField.attributes);
    batch.writeInt32BE(this.count - 1, BatchField.lastOffsetDelta);
    batch.writeBigInt64BE(BigInt(this.baseTimestamp), BatchField.baseTimestamp);
    batch.writeBigInt64BE(BigInt(this.maxTimestamp), BatchField.maxTimestamp);
    batch.writeInt32BE(this.count, BatchField.count);
    this.batches.push(batch);
    this.size = BatchField.records;
    this.count = 0;
  }

  private grow(needed: number): void {
    const larger = Buffer.allocUnsafeSlow(Math.max(needed, Math.min(2 * this.bytes.length, MOST_BATCH_BYTES)));
    this.bytes.copy(larger, 0, 0, this.size);
    this.bytes = larger;
  }

  private writeNumber(value: number): void {
    this.size = writeVarint(this.bytes, this.size, value);
  }

  private writeRange(source: Buffer, start: number, end: number): void {
    this.size += source.copy(this.bytes, this.size, start, end);
  }

  private writeField(field: Buffer | string | null): void {
    this.writeNumber(field === null ? -1 : Buffer.byteLength(field));
    if (typeof field === "string") this.size += this.bytes.write(field, this.size);
    else if (field) this.writeRange(field, 0, field.length);
  }

  private writeHeaders(headers: Header[]): void {
    for (const [name, value] of headers) {
      this.writeField(name);
      this.writeField(value);
    }
  }
}

function fieldSize(field: Buffer | string | null): number {
  const length = field === null ? 0 : Buffer.byteLength(field);
  return varintSize(length) + length;
}

function headersSize(headers: Header[]): number {
  return headers.reduce((size, [name, value]) => size + fieldSize(name) + fieldSize(value), 0);
}

export interface ProducerIdentity {
  producerId: string;
  producerEpoch: number;
  transactionalId: string | null;
}

/** Completes a batch's header, in place. Gives the next batch's sequence, which wraps at 2^31 as brokers expect. */
export function sealBatch(batch: Buffer, producer: ProducerIdentity, sequence: number): number {
  if (producer.transactionalId !== null) batch[BatchField.attributes + 1] |= Attribute.transactional;
  batch.writeBigInt64BE(BigInt(producer.producerId), BatchField.producerId);
  batch.writeInt16BE(producer.producerEpoch, BatchField.producerEpoch);
  batch.writeInt32BE(sequence, BatchField.baseSequence);
  batch.writeUInt32BE(crc32c(batch.subarray(BatchField.attributes)), BatchField.checksum);
  return (sequence + batch.readInt32BE(BatchField.count)) % 2 ** 31;
}
