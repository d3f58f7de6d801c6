// Run by fuzz.test.ts in a process of its own, under caps on memory and time. Prints what became of the mutants.
import assert from "node:assert/strict";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { loadConnection } from "../../../dist/config/load.js";
import { REASONS } from "../../../dist/core/outcomes.js";
import { createRandom, randomBelow } from "../../../dist/core/random.js";
import { Encoder } from "../../../dist/data/encoder.js";
import { batchOf, createCodec, UnreadableValue } from "../../../dist/transport/codecs/codec.js";
import { decodeVerdict, encodeAvroVerdict } from "../../../dist/transport/codecs/verdict.js";

const [flatSchemaFile, mutantsEach] = process.argv.slice(2);
const confluent = JSON.parse(readFileSync(new URL("../../fixtures/confluent/messages.json", import.meta.url), "utf8"));
const random = createRandom("mutations");
const pick = (items) => items[randomBelow(items.length, random)];

const SPLICES = [
  ...[
    '"',
    "\\",
    "\\u",
    "\\ud800",
    "{",
    "}",
    "[",
    ",",
    ":",
    "null",
    "1e999",
    "-",
    '"__proto__":{},',
    "[".repeat(5000),
  ].map((text) => Buffer.from(text)),
  // A billion, minus a billion, the largest long, and a number that never ends.
  ...["80a8d6b907", "ffa7d6b907", "feffffffffffffffff01", "ff".repeat(40), "00", "01"].map((hex) =>
    Buffer.from(hex, "hex"),
  ),
];

function mutate(bytes) {
  const at = randomBelow(bytes.length + 1, random);
  const [before, after] = [bytes.subarray(0, at), bytes.subarray(at)];
  const parts = pick([
    () => [before],
    () => [before, after.subarray(1 + randomBelow(8, random))],
    () => [before, Buffer.of(randomBelow(256, random)), after.subarray(1)],
    () => [before, Buffer.of(after[0] ^ (1 << randomBelow(8, random))), after.subarray(1)],
    () => [before, pick(SPLICES), after.subarray(randomBelow(2, random))],
    () => [before, after.subarray(0, 20), after],
  ])();
  return random() < 0.3 ? mutate(Buffer.concat(parts)) : Buffer.concat(parts);
}

const server = createServer(({ url }, response) => {
  const isKnown = url === `/schemas/ids/${confluent.prefixed.id}`;
  response
    .writeHead(isKnown ? 200 : 404)
    .end(JSON.stringify(isKnown ? { schema: confluent.schema } : { error_code: 40403 }));
});
await once(server.listen(0, "127.0.0.1"), "listening");

const codecFor = (flags) => createCodec(loadConnection({ brokers: "kafka:9092", topic: "labels", ...flags }, {}));
const encoder = new Encoder({
  label: "label",
  classes: ["fraud", "ok"],
  columns: [
    { kind: "number", name: "size" },
    { kind: "number", name: "amount" },
    { kind: "date", name: "at" },
    { kind: "category", name: "note", levels: ["café"] },
    { kind: "category", name: "extra.new", levels: ["true"] },
    { kind: "vector", name: "embedding", length: 2 },
  ],
  carried: [],
});

const framed = codecFor({ registry: `http://127.0.0.1:${server.address().port}` });
const framedValue = Buffer.from(confluent.prefixed.value, "hex");
const payment = await framed.readObject({ value: framedValue });
const written = async (codec) => [codec, (await codec.recordWriter("labels", () => []))(payment)];
const cases = {
  json: await written(codecFor({})),
  bare: await written(codecFor({ avroSchema: flatSchemaFile })),
  framed: [framed, framedValue],
};

const onlyUnreadable = (error) => assert(error instanceof UnreadableValue, error);
const rowOf = ({ x, levels, labels, faults }, row) => [
  faults[row],
  labels[row],
  ...x.subarray(row * levels.length, (row + 1) * levels.length),
];

/** Each mutant is followed by the sound record, which must come out as it does alone. */
async function fuzz(codec, sound) {
  const expected = rowOf(await codec.decode(batchOf([{ value: sound }]), encoder), 0);
  const reasons = {};
  for (let done = 0; done < mutantsEach; done += 500) {
    const mutants = Array.from({ length: 500 }, () => mutate(sound));
    const records = await codec.decode(batchOf(mutants.flatMap((value) => [{ value }, { value: sound }])), encoder);
    assert.equal(records.rows, 1000);
    for (let row = 0; row < 1000; row += 2) {
      const reason = REASONS[records.faults[row]];
      reasons[reason] = (reasons[reason] ?? 0) + 1;
      assert(reason === "none" || reason === "no-features" || records.details.get(row), "a rejection has no cause");
      assert(rowOf(records, row).every((value) => Math.abs(value) !== Infinity));
      assert.deepEqual(rowOf(records, row + 1), expected);
    }
    for (const value of mutants.slice(0, 25)) await codec.readObject({ value }).catch(onlyUnreadable);
  }
  return reasons;
}

const results = {};
for (const [name, [codec, sound]] of Object.entries(cases)) results[name] = await fuzz(codec, sound);
const verdict = encodeAvroVerdict(decodeVerdict(Buffer.from(confluent.verdict.value, "hex")));
for (let count = 0; count < 5000; count++)
  await Promise.resolve(mutate(verdict)).then(decodeVerdict).catch(onlyUnreadable);
server.close().closeAllConnections();
console.log(JSON.stringify({ results, peakMegabytes: process.resourceUsage().maxRSS / 1024 }));
