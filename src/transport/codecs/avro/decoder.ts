import type { Type } from "avsc";
import { messageOf } from "../../../core/errors.js";
import { LIMITS } from "../../../core/limits.js";
import type { Fields } from "../../../data/fields.js";
import { mismatchHint, PREFIX_BYTES, SCHEMA_HEADER, type SchemaId, schemaIdOf } from "../framing.js";
import { type MessageBatch, UnreadableValue, valueIn } from "../messages.js";
import type { SchemaRegistry } from "../registry.js";
import { createReader, type ValueReader } from "./reader.js";
import { parseSchema } from "./schema.js";

/** A batch whose schemas are at hand. Tombstones are not to be asked for. Both methods throw only `UnreadableValue`. */
export class AvroBatch {
  constructor(
    private readonly batch: MessageBatch,
    private readonly framing: "bare" | "registry",
    /** Each message's reader, if it names a schema. */
    private readonly readers: (ValueReader | undefined)[],
    /** The bytes of framing before each record. */
    private readonly prefixes: Uint8Array,
  ) {}

  read(index: number): object {
    const { bytes, valueAt, valueLength } = this.batch;
    try {
      return this.readerOf(index).read(
        bytes,
        valueAt[index] + this.prefixes[index],
        valueAt[index] + valueLength[index],
      );
    } catch (error) {
      throw this.withHint(error, index);
    }
  }

  feed(index: number, fields: Fields, row: number): void {
    const { bytes, valueAt, valueLength } = this.batch;
    try {
      this.readerOf(index).feed(
        bytes,
        valueAt[index] + this.prefixes[index],
        valueAt[index] + valueLength[index],
        fields,
        row,
      );
    } catch (error) {
      throw this.withHint(error, index);
    }
  }

  private readerOf(index: number): ValueReader {
    if (this.batch.valueLength[index] > LIMITS.recordBytes)
      throw new UnreadableValue(`It is over ${LIMITS.recordBytes} bytes.`, "over-limit");
    const reader = this.readers[index];
    if (!reader) throw new UnreadableValue("It names no registry schema.");
    return reader;
  }

  private withHint(error: unknown, index: number): unknown {
    const mayBeMismatch = this.framing === "bare" || !this.readers[index];
    if (error instanceof UnreadableValue && mayBeMismatch)
      error.message += mismatchHint(valueIn(this.batch, index), this.framing);
    return error;
  }
}

export interface AvroDecoder {
  /** Fetches the schemas that the batch needs, waiting out any outage. */
  open(batch: MessageBatch): Promise<AvroBatch>;
}

export function bareDecoder(type: Type): AvroDecoder {
  const reader = createReader(type);
  return {
    open: async (batch) =>
      new AvroBatch(batch, "bare", new Array(batch.count).fill(reader), new Uint8Array(batch.count)),
  };
}

const MOST_CACHED_SCHEMAS = 1_000;

export class FramedDecoder implements AvroDecoder {
  private readonly cache = new Map<SchemaId, ValueReader>();

  constructor(
    private readonly registry: SchemaRegistry,
    private readonly wanted?: Type,
  ) {}

  async open(batch: MessageBatch): Promise<AvroBatch> {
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
    return new AvroBatch(batch, "registry", readerOf, prefixes);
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
  const refuse = (): never => {
    throw new UnreadableValue(cause);
  };
  return { read: refuse, feed: refuse };
}
