import type { Type } from "avsc";
import { messageOf } from "../../../core/errors.js";
import { LIMITS } from "../../../core/limits.js";
import { mismatchHint, PREFIX_BYTES, SCHEMA_HEADER, type SchemaId, schemaIdOf } from "../framing.js";
import { type MessageBatch, UnreadableValue, valueIn } from "../messages.js";
import type { SchemaRegistry } from "../registry.js";
import { createReader, type ValueReader } from "./reader.js";
import { parseSchema } from "./schema.js";

/** Reads the value of one of a batch's messages. Throws only `UnreadableValue`. */
export type ReadMessage = (index: number) => object;

export interface AvroDecoder {
  /** Fetches the schemas that the batch needs, waiting out any outage. */
  open(batch: MessageBatch): Promise<ReadMessage>;
}

export function bareDecoder(type: Type): AvroDecoder {
  const read = createReader(type);
  return {
    open: async (batch) => (index) => {
      try {
        return readIn(batch, index, 0, read);
      } catch (error) {
        if (error instanceof UnreadableValue) error.message += mismatchHint(valueIn(batch, index), "bare");
        throw error;
      }
    },
  };
}

function readIn(
  { bytes, valueAt, valueLength }: MessageBatch,
  index: number,
  skipped: number,
  read: ValueReader,
): object {
  if (valueLength[index] > LIMITS.recordBytes)
    throw new UnreadableValue(`It is over ${LIMITS.recordBytes} bytes.`, "over-limit");
  return read(bytes, valueAt[index] + skipped, valueAt[index] + valueLength[index]);
}

const MOST_CACHED_SCHEMAS = 1_000;

export class FramedDecoder implements AvroDecoder {
  private readonly cache = new Map<SchemaId, ValueReader>();

  constructor(
    private readonly registry: SchemaRegistry,
    private readonly wanted?: Type,
  ) {}

  async open(batch: MessageBatch): Promise<ReadMessage> {
    const readers = new Map<SchemaId, ValueReader>();
    const readerOf = new Array<ValueReader | undefined>(batch.count);
    const prefixes = new Uint8Array(batch.count);
    for (let index = 0; index < batch.count; index++) {
      const header = batch.header(index, SCHEMA_HEADER);
      const id = batch.valueLength[index] < 0 ? undefined : schemaIdOf(batch, index, header);
      if (id === undefined) continue;
      if (!readers.has(id)) readers.set(id, this.cache.get(id) ?? (await this.fetchReader(id)));
      readerOf[index] = readers.get(id);
      prefixes[index] = header ? 0 : PREFIX_BYTES;
    }
    return (index) => {
      const read = readerOf[index];
      if (read) return readIn(batch, index, prefixes[index], read);
      throw new UnreadableValue(`It names no registry schema.${mismatchHint(valueIn(batch, index), "registry")}`);
    };
  }

  /** An unknown id is not cached: it may be the next one that the registry gives out. */
  private async fetchReader(id: SchemaId): Promise<ValueReader> {
    const stored = await this.registry.schemaOf(id);
    if (!stored)
      return refusing(`The registry has no schema ${id}. The value may be bare Avro, or from another registry.`);
    let reader: ValueReader;
    try {
      if (stored.type !== "AVRO") throw new Error(`its type is ${stored.type}`);
      reader = createReader(parseSchema(stored.text, stored.references), this.wanted);
    } catch (error) {
      reader = refusing(`Schema ${id} is not an Avro schema that can be read: ${messageOf(error).slice(0, 200)}.`);
    }
    if (this.cache.size >= MOST_CACHED_SCHEMAS) this.cache.clear();
    this.cache.set(id, reader);
    return reader;
  }
}

function refusing(cause: string): ValueReader {
  return () => {
    throw new UnreadableValue(cause);
  };
}
