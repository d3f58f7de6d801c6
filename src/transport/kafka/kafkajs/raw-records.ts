/* Fetch and Produce with their record batches left as bytes, in place of kafkajs's object for each record. */
import type { AbortedTransaction } from "../batch-reader.js";
import { Decoder, Encoder, type Exchange, errorOfCode } from "./internals.js";

export interface RawFetch {
  records: Buffer;
  aborted: AbortedTransaction[];
  /** Where the first open transaction starts, or else the partition's end. */
  stableEnd: number;
}

export interface RawWrite {
  topic: string;
  partition: number;
  batch: Buffer;
}

/** For a fetch of one partition. */
export function withRawAnswer(exchange: Exchange): Exchange {
  const decode = async (bytes: Buffer) => decodeFetch(new Decoder(bytes), exchange.request.apiVersion);
  return { ...exchange, response: { decode, parse: async (decoded) => decoded } };
}

function decodeFetch(decoder: Decoder, version: number): RawFetch & { clientSideThrottleTime: number } {
  const readOffset = () => Number(decoder.readInt64().toString());
  const checkError = () => {
    const code = decoder.readInt16();
    if (code !== 0) throw errorOfCode(code);
  };
  const clientSideThrottleTime = decoder.readInt32();
  checkError();
  decoder.readInt32(); // session
  decoder.readInt32(); // one topic
  decoder.readString();
  decoder.readInt32(); // one partition
  decoder.readInt32();
  checkError();
  readOffset(); // high watermark
  const stableEnd = readOffset();
  readOffset(); // log start
  const aborted = decoder.readArray(() => ({
    producerId: BigInt(decoder.readInt64().toString()),
    firstOffset: readOffset(),
  }));
  if (version >= 11) decoder.readInt32(); // preferred replica
  return { records: decoder.readBytes() ?? Buffer.alloc(0), aborted, stableEnd, clientSideThrottleTime };
}

const ALL_REPLICAS = -1;

/** For Produce versions 3 to 7, whose requests are alike. They take one batch for each partition. */
export function withRawBatches(transactionalId: string | null, timeout: number, writes: RawWrite[]) {
  const topics = [...new Set(writes.map(({ topic }) => topic))];
  const parts = [new Encoder().writeString(transactionalId).writeInt16(ALL_REPLICAS).writeInt32(timeout).buffer];
  parts.push(new Encoder().writeInt32(topics.length).buffer);
  for (const name of topics) {
    const partitions = writes.filter(({ topic }) => topic === name);
    parts.push(new Encoder().writeString(name).writeInt32(partitions.length).buffer);
    for (const { partition, batch } of partitions) {
      parts.push(new Encoder().writeInt32(partition).writeInt32(batch.length).buffer, batch);
    }
  }
  return (exchange: Exchange): Exchange => ({ ...exchange, body: parts });
}

/** kafkajs fails a whole answer for one topic's or partition's error. This leaves the error codes to the caller. */
export function withErrorCodes(exchange: Exchange): Exchange {
  return { ...exchange, response: { ...exchange.response, parse: async (decoded) => decoded } };
}
