import fc from "fast-check";
import { expect, test } from "vitest";
import { BatchField } from "../../../src/transport/kafka/batch-layout.js";
import { readBatches } from "../../../src/transport/kafka/batch-reader.js";
import { BatchWriter, sealBatch } from "../../../src/transport/kafka/batch-writer.js";
import { COMPRESSION_CODECS } from "../../../src/transport/kafka/compression.js";
import { VarintReader, varintSize, writeVarint } from "../../../src/transport/kafka/varint.js";

const PRODUCER = { producerId: "7", producerEpoch: 0, transactionalId: null };
const topic = { name: "topic", sizeLimit: 2000 };
const bytes = fc.option(fc.uint8Array({ maxLength: 300, size: "max" }).map((array) => Buffer.from(array)));
const message = fc.record(
  {
    key: bytes,
    value: bytes,
    headers: fc.array(fc.tuple(fc.string({ unit: "grapheme" }), bytes), { maxLength: 2 }),
    timestamp: fc.integer({ min: -1, max: 2 ** 45 }),
  },
  { noNullPrototype: true },
);
const codec = fc.constantFrom(...COMPRESSION_CODECS.map(({ name }) => name));

/** The batches as a broker would serve them. */
function logOf(writer) {
  let offset = 0;
  const { batches } = writer.take();
  for (const batch of batches) {
    expect(batch.length).toBeLessThanOrEqual(topic.sizeLimit);
    batch.writeBigInt64BE(BigInt(offset));
    offset = sealBatch(batch, PRODUCER, offset);
  }
  return Buffer.concat(batches);
}

function written(messages, compression) {
  const writer = new BatchWriter(topic, 0, compression);
  for (const each of messages) expect(writer.add(each)).toBe(true);
  return logOf(writer);
}

const objectsOf = (read) =>
  Array.from(read.timestamps, (timestamp, row) => ({
    key: read.key(row),
    value: read.value(row),
    headers: read.headers(row),
    timestamp,
  }));

test("varints come back, at the size that was foretold", () => {
  const property = fc.property(fc.integer({ min: -(2 ** 52), max: 2 ** 52 - 1 }), fc.nat(52), (number, shift) => {
    const [value, buffer] = [Math.floor(number / 2 ** shift), Buffer.alloc(10)];
    expect(writeVarint(buffer, 0, value)).toBe(varintSize(value));
    expect(new VarintReader(buffer).next()).toBe(value);
  });
  fc.assert(property, { seed: 1, numRuns: 1000 });
});

test("any messages come back from any offset, and copies keep their bytes", () => {
  const property = fc.property(
    fc.array(message, { minLength: 1, maxLength: 30 }),
    codec,
    fc.nat(),
    (given, compression, at) => {
      const from = at % given.length;
      const { messages, next } = readBatches(written(given, compression), [], from);
      expect([objectsOf(messages), next]).toEqual([given.slice(from), given.length]);
      const copier = new BatchWriter(topic, 0);
      const added = (row) => (row % 2 ? [["added", Buffer.from("yes")]] : []);
      for (let row = 0; row < messages.count; row++) copier.copy(messages, row, added(row));
      expect(objectsOf(readBatches(logOf(copier), [], 0).messages)).toEqual(
        given.slice(from).map((each, row) => ({ ...each, headers: [...each.headers, ...added(row)] })),
      );
    },
  );
  fc.assert(property, { seed: 2, numRuns: 60 });
});

const large = Array.from({ length: 3 }, () => ({ key: null, value: "x".repeat(1500), timestamp: 5 }));

test("a fetch that ends inside a batch gives the whole ones", () => {
  const log = written(large);
  for (const cut of [1, 1000, log.length / 3 - 5]) expect(readBatches(log.subarray(0, -cut), [], 0).next).toBe(2);
});

test("a damaged batch is never delivered", () => {
  const log = written(large);
  log[200] ^= 1;
  expect(() => readBatches(log, [], 0)).toThrow("fails its checksum");
});

test("a batch that compaction has emptied still moves the offset", () => {
  const header = written(large.slice(0, 1)).subarray(0, BatchField.records);
  header.writeInt32BE(BatchField.records - BatchField.leaderEpoch, BatchField.length);
  header.writeInt32BE(41, BatchField.lastOffsetDelta);
  header.writeInt32BE(0, BatchField.count);
  sealBatch(header, PRODUCER, 0);
  expect(readBatches(header, [], 10)).toMatchObject({ messages: { count: 0 }, next: 42 });
});

test("the broker's append time replaces the producer's", () => {
  const batch = written(large.slice(0, 1));
  batch[BatchField.attributes + 1] |= 8;
  batch.writeBigInt64BE(99n, BatchField.maxTimestamp);
  sealBatch(batch, PRODUCER, 0);
  expect([...readBatches(batch, [], 0).messages.timestamps]).toEqual([99]);
});

test("a fetch of highly compressed batches is unpacked only so far", () => {
  const log = written(Array.from({ length: 40 }, () => ({ key: null, value: Buffer.alloc(2 ** 21) })));
  const { messages, next } = readBatches(log, [], 0);
  expect([messages.count, next]).toEqual([8, 8]);
});
