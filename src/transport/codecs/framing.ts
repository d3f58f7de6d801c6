import type { MessageBatch } from "./messages.js";

/*
 * Confluent's wire format (confluentinc/schema-registry, SchemaId and DualSchemaIdDeserializer). A value names its
 * schema in a header or, failing that, in a prefix. Either is byte 0 and a big-endian id, or byte 1 and a 16-byte GUID.
 */

export const SCHEMA_HEADER = "__value_schema_id";
export const PREFIX_BYTES = 5;

/** A number is an id, a string a GUID. */
export type SchemaId = number | string;

export function prefixFor(id: number): Buffer {
  const prefix = Buffer.alloc(PREFIX_BYTES);
  prefix.writeInt32BE(id, 1);
  return prefix;
}

export function hasPrefix(value: Buffer): boolean {
  return value[0] === 0 && value.length >= PREFIX_BYTES;
}

/** Undefined if the message names no schema. `header` is its SCHEMA_HEADER. */
export function schemaIdOf(
  { bytes, valueAt, valueLength }: MessageBatch,
  index: number,
  header?: Buffer,
): SchemaId | undefined {
  if (header?.[0] === 1 && header.length === 17) return uuidText(header.subarray(1));
  if (header) return hasPrefix(header) ? header.readInt32BE(1) : undefined;
  return valueLength[index] >= PREFIX_BYTES && bytes[valueAt[index]] === 0
    ? bytes.readInt32BE(valueAt[index] + 1)
    : undefined;
}

export function uuidText(bytes: Buffer): string {
  return bytes.toString("hex").replace(/^(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-");
}

/** What a value that did not decode seems to be, and the setting that would read it. */
export function mismatchHint(value: Buffer, expected: "json" | "bare" | "registry"): string {
  const start = value.toString("latin1", 0, 4);
  if (start === "Obj\x01") return " It looks like an Avro container file. Send one record in each message.";
  if (start.startsWith("\xc3\x01")) return " It looks like Avro's single-object encoding, which is not supported.";
  if (expected !== "json" && /^\{\s*("|$)/.test(start)) return " It looks like JSON: set format to json.";
  if (expected === "registry") return " If it is bare Avro, set framing to bare and give avro-schema.";
  if (!hasPrefix(value)) return "";
  const fix =
    expected === "json" ? "set registry for Avro, or framing to registry for JSON" : "set registry and framing";
  return ` It looks registry-framed, with schema id ${value.readInt32BE(1)}: ${fix}.`;
}
