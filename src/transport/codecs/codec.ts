import type { Connection } from "../../config/settings.js";
import { InputError, messageOf } from "../../core/errors.js";
import { Reason } from "../../core/outcomes.js";
import type { Records } from "../../data/batch.js";
import type { Encoder, RecordsBuilder } from "../../data/encoder.js";
import { type Fields, isNested } from "../../data/fields.js";
import { parseJson, stringifyJson } from "../../data/json.js";
import { type AvroBatch, type AvroDecoder, bareDecoder, FramedDecoder } from "./avro/decoder.js";
import { inferSchema } from "./avro/infer.js";
import { parseSchema, readSchemaFile } from "./avro/schema.js";
import { createWriter } from "./avro/writer.js";
import { mismatchHint, PREFIX_BYTES, prefixFor, SCHEMA_HEADER, schemaIdOf } from "./framing.js";
import { batchOf, type Message, type MessageBatch, UnreadableValue, valueIn } from "./messages.js";
import { type RegistryOptions, SchemaRegistry } from "./registry.js";
import { encodeAvroVerdict, encodeJsonVerdict, VERDICT_SCHEMA, type Verdict } from "./verdict.js";

export { batchOf, type Message, type MessageBatch, UnreadableValue };

export interface RecordWriter {
  (row: object): Buffer;
  /** An Avro schema that was inferred and is in no registry. The user must keep it, or the records cannot be read. */
  unsavedSchema?: string;
}

/** Between Kafka values and records, in the configured format and framing. */
export class Codec {
  private readonly registry?: SchemaRegistry;
  private readonly schemaFile?: ReturnType<typeof readSchemaFile>;
  private avro?: AvroDecoder;

  constructor(
    private readonly connection: Connection,
    options: RegistryOptions,
  ) {
    if (connection.registry) this.registry = new SchemaRegistry(connection, options);
    if (connection.avroSchema) this.schemaFile = readSchemaFile(connection.avroSchema);
  }

  /** Throws an InputError unless the settings say how to read values. Call it before reading a topic. */
  checkReadable(): void {
    if (this.connection.format === "avro") this.avroDecoder();
  }

  /** Row i is message i. A message that cannot be read becomes a fault; a registry outage only delays the result. */
  async decode(batch: MessageBatch, encoder: Encoder): Promise<Records> {
    const builder = encoder.begin(batch.count);
    if (this.connection.format === "avro") addAvro(builder, batch, await this.avroDecoder().open(batch));
    else this.addJson(builder, batch);
    return builder.finish();
  }

  /** One message's record, for `export`. Throws `UnreadableValue`, for a tombstone too. */
  async readObject(message: Message): Promise<object> {
    if (message.value === null) throw new UnreadableValue("It has no value.");
    const batch = batchOf([message]);
    if (this.connection.format === "avro") return (await this.avroDecoder().open(batch)).read(0);
    return parseJsonObject(message.value.subarray(this.jsonPrefix(batch, 0)));
  }

  /** The record that a verdict carries. Throws `UnreadableValue`. */
  readOriginal({ value, schemaHeader }: Verdict): Promise<object> {
    return this.readObject({ value, headers: { [SCHEMA_HEADER]: schemaHeader } });
  }

  /** For `produce`. `rows` is read, to its end, only if an Avro schema must be inferred. */
  async recordWriter(topic: string, rows: () => AsyncIterable<object[]> | Iterable<object[]>): Promise<RecordWriter> {
    const { format, framing } = this.connection;
    if (format === "json" && framing === "registry")
      throw new InputError("Registry-framed JSON can be read, but not written.");
    if (format === "json") return (row) => Buffer.from(stringifyJson(row));
    const schema = this.schemaFile?.text ?? (await inferSchema(rows()));
    const write = createWriter(parseSchema(schema));
    if (this.registry && framing === "registry")
      return framed(await this.registry.register(`${topic}-value`, schema), write);
    return Object.assign(write, { unsavedSchema: this.schemaFile ? undefined : schema });
  }

  /** With a registry, Avro verdicts are framed, and their schema is registered as `<topic>-value`. */
  async verdictWriter(topic: string, format = this.connection.format): Promise<(verdict: Verdict) => Buffer> {
    if (format === "json") return encodeJsonVerdict;
    if (!this.registry) return encodeAvroVerdict;
    return framed(await this.registry.register(`${topic}-value`, VERDICT_SCHEMA), encodeAvroVerdict);
  }

  private avroDecoder(): AvroDecoder {
    if (this.avro) return this.avro;
    const type = this.schemaFile?.type;
    if (this.registry && this.connection.framing === "registry") this.avro = new FramedDecoder(this.registry, type);
    else if (type) this.avro = bareDecoder(type);
    else throw new InputError("Reading Avro needs avro-schema for bare values, or registry for framed ones.");
    return this.avro;
  }

  private addJson(builder: RecordsBuilder, batch: MessageBatch): void {
    const { bytes, valueAt, valueLength } = batch;
    for (let index = 0; index < batch.count; index++) {
      try {
        if (valueLength[index] < 0) builder.addFault(Reason.tombstone);
        else
          builder.addJson(bytes, valueAt[index] + this.jsonPrefix(batch, index), valueAt[index] + valueLength[index]);
      } catch (error) {
        const { reason, detail } = faultOf(error);
        builder.addFault(reason, detail);
      }
    }
  }

  /** The bytes before a JSON value's text. It needs no schema to be read, so a framed one only loses its prefix. */
  private jsonPrefix(batch: MessageBatch, index: number): number {
    if (this.connection.framing === "bare") {
      if (batch.valueLength[index] === 0 || batch.bytes[batch.valueAt[index]] !== 0) return 0;
      throw new UnreadableValue(`It is not JSON.${mismatchHint(valueIn(batch, index), "json")}`);
    }
    if (batch.header(index, SCHEMA_HEADER)) return 0;
    if (schemaIdOf(batch, index) !== undefined) return PREFIX_BYTES;
    throw new UnreadableValue("It names no registry schema. If it is plain JSON, set framing to bare.");
  }
}

export function createCodec(connection: Connection, options: RegistryOptions = {}): Codec {
  return new Codec(connection, options);
}

function addAvro(builder: RecordsBuilder, batch: MessageBatch, avro: AvroBatch): void {
  const faults = new Map<number, { reason: number; detail: string }>();
  const feed = (fields: Fields, base: number): void => {
    for (let index = 0; index < batch.count; index++) {
      try {
        if (batch.valueLength[index] < 0) faults.set(index, { reason: Reason.tombstone, detail: "" });
        else avro.feed(index, fields, base + index);
      } catch (error) {
        faults.set(index, faultOf(error));
      }
    }
  };
  builder.addChunk({ rows: batch.count, faults, feed });
}

/** Rethrows any error that is not the message's fault. */
function faultOf(error: unknown): { reason: number; detail: string } {
  if (!(error instanceof UnreadableValue)) throw error;
  return { reason: Reason[error.reason], detail: error.message };
}

function framed<Value>(id: number, write: (value: Value) => Buffer): (value: Value) => Buffer {
  const prefix = prefixFor(id);
  return (value) => Buffer.concat([prefix, write(value)]);
}

const UTF8 = new TextDecoder("utf-8", { fatal: true });

function parseJsonObject(bytes: Buffer): object {
  let value: unknown;
  try {
    value = parseJson(UTF8.decode(bytes));
  } catch (error) {
    throw new UnreadableValue(`It is not JSON: ${messageOf(error)}.`);
  }
  if (!isNested(value)) throw new UnreadableValue("It is not a JSON object.");
  return value;
}
