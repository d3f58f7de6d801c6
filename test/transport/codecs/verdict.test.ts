import { readFileSync } from "node:fs";
import avro from "avsc";
import fc from "fast-check";
import { expect, test } from "vitest";
import { UnreadableValue } from "../../../src/transport/codecs/codec.js";
import {
  decodeVerdict,
  encodeAvroVerdict,
  encodeJsonVerdict,
  VERDICT_SCHEMA,
} from "../../../src/transport/codecs/verdict.js";
import { confluent, messageOf, VERDICT } from "./support.js";

test.each([encodeJsonVerdict, encodeAvroVerdict])("%o keeps the original value byte for byte", (encode) => {
  const bytes = fc
    .oneof(fc.uint8Array(), fc.string({ unit: "binary" }), fc.constant("\ufeff{}"))
    .map((value) => Buffer.from(value));
  fc.assert(
    fc.property(fc.option(bytes), fc.string({ unit: "binary" }), fc.maxSafeNat(), (value, given, position) => {
      const verdict = {
        ...VERDICT,
        value,
        given,
        offset: Math.floor(position / 2),
        suggested: null,
        schemaHeader: Buffer.from([1, 2]),
      };
      expect(decodeVerdict(encode(verdict))).toEqual(verdict);
    }),
    { seed: 1 },
  );
});

test("stored verdicts of version 1 still open, and are written the same", () => {
  const json = Buffer.from(readFileSync(new URL("../../fixtures/verdict-1.json", import.meta.url), "utf8").trim());
  const framed = messageOf(confluent.verdict).value;
  expect([json, framed, framed.subarray(5)].map(decodeVerdict)).toEqual([VERDICT, VERDICT, VERDICT]);
  expect([encodeJsonVerdict(VERDICT), encodeAvroVerdict(VERDICT)]).toEqual([json, framed.subarray(5)]);
});

test("a JSON verdict has the Avro schema's fields, and text stays readable in it", () => {
  const verdict = JSON.parse(
    encodeJsonVerdict({ ...VERDICT, value: Buffer.from('{"a": 1}'), schemaHeader: Buffer.alloc(1) }),
  );
  const names = avro.Type.forSchema(JSON.parse(VERDICT_SCHEMA)).fields.map(({ name }) => name);
  expect(Object.keys(verdict).sort()).toEqual([...names, "value_encoding"].sort());
  expect(verdict.value).toBe('{"a": 1}');
});

test.each([
  '{"size": 1}',
  "{bad",
  "",
  "\x00\x00\x00\x00\x01\x02",
  encodeJsonVerdict(VERDICT).toString().replace(":1,", ":2,"),
])("%j is not taken for a verdict", (text) => expect(() => decodeVerdict(Buffer.from(text))).toThrow(UnreadableValue));
