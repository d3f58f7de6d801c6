import { readFileSync, writeFileSync } from "node:fs";
import { loadConnection } from "../../../src/config/load.js";
import { REASONS } from "../../../src/core/outcomes.js";
import { Encoder } from "../../../src/data/encoder.js";
import { batchOf, createCodec } from "../../../src/transport/codecs/codec.js";

/** What confluent-kafka's Python serializers wrote. */
export const confluent = JSON.parse(
  readFileSync(new URL("../../fixtures/confluent/messages.json", import.meta.url), "utf8"),
);

export const messageOf = ({ value, headers }) => ({
  value: Buffer.from(value, "hex"),
  headers: Object.fromEntries(Object.entries(headers).map(([name, hex]) => [name, Buffer.from(hex, "hex")])),
});

/** The record in those messages. */
export const PAYMENT = {
  id: 2n ** 63n - 1n,
  size: 1.5,
  note: "café",
  either: 2.5,
  amount: "-12345678901234567890.05",
  day: "1969-12-31",
  at: "2024-02-29T01:02:03.456789Z",
  key: "00000000-0000-0000-0000-000000000007",
  embedding: [0.5, -2],
  extra: { new: true },
  label: "fraud",
};

export const VERDICT = {
  id: "labels:2:7",
  outcome: "flagged",
  reason: "suspected-mislabel",
  topic: "labels",
  partition: 2,
  offset: 7,
  given: "ok",
  suggested: "fraud",
  score: 0.75,
  threshold: 0.5,
  votes: { forest: "fraud", knn: "ok" },
  rule: "auto",
  pool: "0123abcd",
  value: Buffer.from([0, 255]),
};

export const record = (fields, name = "Row") => ({
  type: "record",
  name,
  fields: Object.entries(fields).map(([field, type]) => ({ name: field, type })),
});

export function codecFor(flags = {}, options = {}, environment = {}) {
  return createCodec(loadConnection({ brokers: "kafka:9092", topic: "labels", ...flags }, environment), options);
}

export function schemaFile(path, schema) {
  writeFileSync(path, typeof schema === "string" ? schema : JSON.stringify(schema));
  return path;
}

export function encoderFor(columns = [{ kind: "number", name: "size" }]) {
  return new Encoder({ label: "label", classes: ["fraud", "ok"], columns, carried: [] });
}

/** `values` are buffers, nulls or messages. */
export async function decoded(codec, values, encoder = encoderFor()) {
  const messages = values.map((value) => (value === null || Buffer.isBuffer(value) ? { value } : value));
  const records = await codec.decode(batchOf(messages), encoder);
  return { ...records, reasons: Array.from(records.faults, (fault) => REASONS[fault]) };
}
