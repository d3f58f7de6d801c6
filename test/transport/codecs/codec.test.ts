import avro from "avsc";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { InputError } from "../../../src/core/errors.js";
import { LIMITS } from "../../../src/core/limits.js";
import { inferSchema } from "../../../src/transport/codecs/avro/infer.js";
import { createReader } from "../../../src/transport/codecs/avro/reader.js";
import { parseSchema } from "../../../src/transport/codecs/avro/schema.js";
import { createWriter } from "../../../src/transport/codecs/avro/writer.js";
import { prefixFor } from "../../../src/transport/codecs/framing.js";
import { scratch } from "../../support/cli.js";
import { codecFor, confluent, decoded, encoderFor, messageOf, PAYMENT, record, schemaFile } from "./support.js";

const path = scratch();
const json = (value) => Buffer.from(JSON.stringify(value));
const long = (value) => avro.Type.forSchema("long").toBuffer(value);
const bareCodec = (schema) => codecFor({ avroSchema: schemaFile(path("schema.avsc"), schema) });
const parsed = (schema) => parseSchema(JSON.stringify(schema));
const read = (schema, bytes, wanted?) =>
  createReader(parsed(schema), wanted && parsed(wanted)).read(bytes, 0, bytes.length);
const roundTrip = (schema, row) => read(schema, createWriter(parsed(schema))(row));

const SIMPLE = record({ size: "double", label: "string" });
const good = avro.Type.forSchema(SIMPLE).toBuffer({ size: 2, label: "ok" });

describe("JSON", () => {
  test("a bad record and a tombstone spoil neither neighbour", async () => {
    const values = [
      json({ size: 1, label: "ok" }),
      Buffer.from("{bad"),
      null,
      Buffer.alloc(0),
      json({ size: 3, label: "fraud" }),
    ];
    const records = await decoded(codecFor(), values);
    expect(records.reasons).toEqual(["none", "undecodable", "tombstone", "undecodable", "none"]);
    expect([records.x[0], records.x[4], records.labels[0], records.labels[4]]).toEqual([1, 3, 1, 0]);
  });

  test("a framed value is read with framing set, and gets a hint without", async () => {
    const values = [messageOf(confluent.json), json({ size: 1, label: "ok" })];
    const bare = await decoded(codecFor(), values);
    expect(bare.reasons).toEqual(["undecodable", "none"]);
    expect(bare.details.get(0)).toContain(`registry-framed, with schema id ${confluent.json.id}`);
    const framed = await decoded(codecFor({ format: "json", framing: "registry" }), values);
    expect([framed.reasons, framed.x[0]]).toEqual([["none", "undecodable"], 1.5]);
    expect(framed.details.get(1)).toContain("set framing to bare");
  });

  test("a 64-bit id goes in and comes out exactly", async () => {
    const codec = codecFor();
    const value = (await codec.recordWriter("labels", () => []))({ id: 2n ** 63n - 1n });
    expect(value.toString()).toBe('{"id":9223372036854775807}');
    expect(await codec.readObject({ value })).toEqual({ id: 2n ** 63n - 1n });
  });
});

describe("bare Avro", () => {
  test.each([
    ["framed", Buffer.concat([prefixFor(12), good]), "registry-framed, with schema id 12"],
    ["padded", Buffer.concat([good, Buffer.alloc(3)]), "3 bytes follow the record: it is padded"],
    ["cut off", good.subarray(0, -1), "ends before"],
    ["JSON", json({ size: 2, label: "ok" }), "set format to json"],
    ["a container file", Buffer.from("Obj\x01\x04\x14avro.codec"), "container file"],
  ])("a value that is %s is rejected with a hint, and the next one decodes", async (_, value, hint) => {
    const records = await decoded(bareCodec(SIMPLE), [value, good, null]);
    expect(records.reasons).toEqual(["undecodable", "none", "tombstone"]);
    expect(records.details.get(0)).toContain(hint);
    expect([records.x[1], records.labels[1]]).toEqual([2, 1]);
  });

  test.each([
    { type: "array", items: "double" },
    { type: "array", items: "null" },
    { type: "array", items: record({}, "Empty") },
    { type: "map", values: "null" },
  ])("a few bytes that declare a billion items are refused: %j", async (type) => {
    const values = [long(1e9), Buffer.concat([long(-1e9), long(0)]), Buffer.concat(Array(500).fill(long(1000)))];
    const { reasons } = await decoded(bareCodec(record({ items: type })), values);
    expect(reasons.slice(0, 2)).toEqual(["over-limit", "over-limit"]);
    expect(reasons[2]).toMatch(/over-limit|undecodable/);
  });

  test("nesting and size have limits", async () => {
    const codec = bareCodec(record({ next: ["null", "Row"] }));
    const chain = (depth) => Buffer.concat([Buffer.alloc(depth - 1, 2), Buffer.alloc(1)]);
    const values = [chain(LIMITS.nesting), chain(LIMITS.nesting + 1), chain(1e6), Buffer.alloc(LIMITS.recordBytes + 1)];
    expect((await decoded(codec, values)).reasons).toEqual(["missing-label", "over-limit", "over-limit", "over-limit"]);
  });

  test("a schema that doubles at each level cannot make an empty value costly", () => {
    let schema = record({}, "Level0");
    for (let level = 1; level < 50; level++) schema = record({ left: schema, right: schema.name }, `Level${level}`);
    expect(() => read(schema, Buffer.alloc(0))).toThrow("more items");
  });

  test("logical types and 64-bit longs match Python's, both ways", () => {
    const schema = JSON.parse(confluent.schema);
    const body = messageOf(confluent.inHeader).value;
    expect(read(schema, body)).toEqual(PAYMENT);
    expect(createWriter(parsed(schema))(PAYMENT)).toEqual(body);
  });

  test("logical types reach the encoder as the dates and numbers that they stand for", async () => {
    const encoder = encoderFor([
      { kind: "date", name: "day" },
      { kind: "date", name: "at" },
      { kind: "number", name: "id" },
    ]);
    const { x } = await decoded(bareCodec(confluent.schema), [messageOf(confluent.inHeader).value], encoder);
    expect([...x]).toEqual([-86_400_000, Date.UTC(2024, 1, 29, 1, 2, 3, 456), 1e18].map(Math.fround));
  });

  test("every long comes back exactly", () => {
    const edges = fc
      .integer({ min: 0, max: 62 })
      .chain((bit) => fc.bigInt(-2n, 1n).map((near) => 2n ** BigInt(bit) + near));
    const longs = fc.oneof(
      fc.bigInt(-(2n ** 63n), 2n ** 63n - 1n),
      edges,
      edges.map((edge) => -edge),
    );
    fc.assert(
      fc.property(longs, (id) => {
        expect(roundTrip(record({ id: "long" }), { id }).id).toBe(Number.isSafeInteger(Number(id)) ? Number(id) : id);
      }),
      { seed: 1, numRuns: 500 },
    );
  });

  test.each([
    [{ type: "long", logicalType: "timestamp-millis" }, "1969-12-31T23:59:59.999Z"],
    [{ type: "long", logicalType: "timestamp-millis" }, 2n ** 63n - 1n],
    [{ type: "long", logicalType: "local-timestamp-nanos" }, "2024-01-02T03:04:05.000000006"],
    [{ type: "fixed", name: "Money", size: 4, logicalType: "decimal", precision: 9, scale: 3 }, "-0.007"],
    [{ type: "bytes", logicalType: "decimal", precision: 3 }, "128"],
    [{ type: "fixed", name: "Key", size: 16, logicalType: "uuid" }, "01234567-89ab-cdef-0123-456789abcdef"],
    [{ type: "int", logicalType: "of-our-own" }, 5],
    ["bytes", "AP8="],
    [["long", "string"], "1"],
  ])("%j keeps a value", (type, cell) => {
    expect(roundTrip(record({ cell: type }), { cell })).toEqual({ cell });
  });

  test("reads what avsc writes, and feeds the encoder what the same record gives in JSON", async () => {
    const flat = {
      size: ["null", "double"],
      count: "int",
      sent: "string",
      kind: ["null", "string", "boolean"],
      vector: { type: "array", items: "float" },
      label: { type: "enum", name: "Label", symbols: ["ok", "fraud", "other"] },
    };
    const rows = fc.record(
      {
        size: fc.option(fc.integer().map((whole) => whole / 8)),
        count: fc.integer(),
        sent: fc.constantFrom("1.5", " 2 ", "", "NA", "many"),
        kind: fc.constantFrom(null, true, "é", "b", "new"),
        vector: fc.array(fc.integer({ min: -99, max: 99 }), { minLength: 2, maxLength: 2 }),
        label: fc.constantFrom("ok", "fraud", "other"),
      },
      { noNullPrototype: true },
    );
    const encoder = encoderFor([
      ...["size", "count", "sent", "inner.depth"].map((name) => ({ kind: "number", name })),
      { kind: "category", name: "kind", levels: ["b", "true", "é"] },
      { kind: "vector", name: "vector", length: 2 },
    ]);
    const sample = fc.sample(rows, { seed: 1, numRuns: 300 });
    const nested = sample.map((row) => ({ ...row, inner: { depth: row.count } }));
    for (const [schema, objects] of [
      [record(flat), sample],
      [record({ ...flat, inner: record({ depth: "int" }, "Inner") }), nested],
      [record({ ...flat, inner: { type: "map", values: "int" } }), nested],
    ]) {
      const type = avro.Type.forSchema(schema);
      const values = objects.map((object) => type.toBuffer(object));
      expect(values.map((value) => read(schema, value))).toEqual(objects);
      expect(await decoded(bareCodec(schema), values, encoder)).toEqual(
        await decoded(codecFor(), objects.map(json), encoder),
      );
    }
  });

  test("blocks with a byte size, as Java's blocking encoder writes them, are read", () => {
    const bytes = Buffer.concat([-2, 2, 7, 8, 1, 9, 0].map(long));
    expect(read(record({ items: { type: "array", items: "int" } }), bytes)).toEqual({ items: [7, 8, 9] });
  });

  test("a key named __proto__ stays a key", () => {
    const row = JSON.parse('{"cells": {"__proto__": {"label": "ok"}}}');
    const schema = record({ cells: { type: "map", values: { type: "map", values: "string" } } });
    expect(Object.keys(roundTrip(schema, row).cells)).toEqual(["__proto__"]);
  });

  test("a wanted schema renames by alias, and fills in defaults of fields and enums", () => {
    const written = record({
      old: "int",
      dropped: "int",
      label: { type: "enum", name: "L", symbols: ["ok", "novel"] },
    });
    const wanted = {
      ...record({}),
      fields: [
        { name: "size", type: "double", aliases: ["old"] },
        { name: "added", type: ["string", "null"], default: null },
        { name: "region", type: "string", default: "north" },
        { name: "label", type: { type: "enum", name: "L", symbols: ["ok", "other"], default: "other" } },
      ],
    };
    const bytes = createWriter(parsed(written))({ old: 4, dropped: 1, label: "novel" });
    expect(read(written, bytes, wanted)).toEqual({ size: 4, dropped: 1, added: null, region: "north", label: "other" });
  });

  test("mistakes in the settings or the rows are named", () => {
    expect(() => codecFor({ format: "avro" }).checkReadable()).toThrow(/needs avro-schema .* or registry/);
    expect(() => bareCodec('{"type": "recrod"}')).toThrow(/avro-schema: .*recrod/);
    expect(() => bareCodec('"string"')).toThrow(InputError);
    expect(() => createWriter(parsed(SIMPLE))({ size: "big", label: "ok" })).toThrow(
      /"size" is "big", and its type is "double"/,
    );
  });
});

describe("an inferred schema", () => {
  test("has the narrowest types, and keeps column names that Avro forbids", async () => {
    const rows = [
      { "hours-per-week": 40, hours_per_week: 1.5, "1st": 2 ** 40, label: "a" },
      { "hours-per-week": null, hours_per_week: 2, "1st": 1, label: 1 },
    ];
    const write = await codecFor({ format: "avro" }).recordWriter("labels", () => [rows]);
    expect(JSON.parse(write.unsavedSchema).fields).toEqual([
      { name: "hours_per_week_2", column: "hours-per-week", type: ["null", "int"], default: null },
      { name: "hours_per_week", type: "double" },
      { name: "_1st", column: "1st", type: "long" },
      { name: "label", type: ["int", "string"] },
    ]);
    const codec = bareCodec(write.unsavedSchema);
    expect(await Promise.all(rows.map((row) => codec.readObject({ value: write(row) })))).toEqual(rows);
  });

  test("holds any rows of JSON values", async () => {
    const withoutNulls = (value) =>
      JSON.parse(JSON.stringify(value, (_, item) => (typeof item === "bigint" ? `${item}n` : (item ?? undefined))));
    const cell = fc.oneof(fc.jsonValue({ maxDepth: 2 }), fc.bigInt(2n ** 53n, 2n ** 62n), fc.constant(""));
    const names = fc.oneof(
      fc.constantFrom("a", "a b", "a_b", "__proto__", "constructor", "é", ""),
      fc.string({ maxLength: 3 }),
    );
    await fc.assert(
      fc.asyncProperty(fc.array(fc.dictionary(names, cell, { maxKeys: 4 }), { maxLength: 6 }), async (rows) => {
        const schema = JSON.parse(await inferSchema([rows]));
        expect(withoutNulls(rows.map((row) => roundTrip(schema, row)))).toEqual(withoutNulls(rows));
      }),
      { seed: 1, numRuns: 200 },
    );
  });
});
