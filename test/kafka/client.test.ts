import { execFileSync, spawnSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import { Kafka, logLevel } from "kafkajs";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { sealBatch } from "../../src/transport/kafka/batch-writer.js";
import { kindOf } from "../../src/transport/kafka/errors.js";
import { KafkaClient } from "../../src/transport/kafka/kafkajs/client.js";
import { committedOffsets } from "../../src/transport/kafka/offsets.js";
import { Producer, Transactor } from "../../src/transport/kafka/producer.js";
import { fetchMessages } from "../../src/transport/kafka/read.js";
import { StoredValue } from "../../src/transport/kafka/stored-value.js";
import { BROKERS, createTopic, describeKafka, javaPeer } from "../support/kafka.js";

const java = javaPeer();
const CODECS = ["none", "gzip", "snappy", "lz4", "zstd"];
const hasKcat = spawnSync("kcat", ["-V"]).status === 0;
if (BROKERS && !hasKcat) console.error("Skipping the librdkafka tests: they need kcat on the PATH.");

const valuesOf = (records) => records.map(({ value }) => String(value));
const numbered = (count) =>
  Array.from({ length: count }, (_, at) => ({ key: `key-${at}`, value: `{"number":${at},"pad":"${"x".repeat(60)}"}` }));

function clientFor(topic) {
  const client = new KafkaClient(topic.connection);
  onTestFinished(() => client.close());
  return client;
}

const open = (topic, name) => Transactor.open(clientFor(topic), `${topic.name}-${name}`);

async function codecOfLargestBatch(topic) {
  const { records } = await clientFor(topic).fetch(topic.name, 0, 0, 0);
  const batches = [];
  for (let at = 0; at < records.length; at += 12 + records.readInt32BE(at + 8)) batches.push(records.subarray(at));
  return CODECS[batches.sort((left, right) => right.readInt32BE(57) - left.readInt32BE(57))[0][22] & 7];
}

/** What kafkajs's own consumer delivers at read_committed, up to the value "last". */
async function readWithKafkajs(topic) {
  const kafka = new Kafka({ brokers: BROKERS.split(","), connectionTimeout: 30_000, logLevel: logLevel.NOTHING });
  const consumer = kafka.consumer({ groupId: topic.name, maxWaitTimeInMs: 50 });
  const values = [];
  await consumer.subscribe({ topic: topic.name, fromBeginning: true });
  await consumer.run({ eachMessage: async ({ message }) => void values.push(String(message.value)) });
  await vi.waitUntil(() => values.includes("last"), { timeout: 60_000 });
  await consumer.disconnect();
  return values;
}

describeKafka("compression", () => {
  describe.each(CODECS)("%s", (codec) => {
    const messages = numbered(2000);

    test("from the Java producer", async () => {
      const topic = await createTopic();
      await java.write(BROKERS, topic.name, codec, messages);
      expect(await codecOfLargestBatch(topic)).toBe(codec);
      expect(valuesOf(await topic.read())).toEqual(valuesOf(messages));
    });

    test.skipIf(!hasKcat && process.env.CI !== "true")("from and to librdkafka", async () => {
      const [given, written] = [await createTopic(), await createTopic()];
      const input = `${valuesOf(messages).join("\n")}\n`;
      execFileSync("kcat", ["-P", "-b", BROKERS, "-t", given.name, "-X", `compression.codec=${codec}`], { input });
      expect(await codecOfLargestBatch(given)).toBe(codec);
      expect(valuesOf(await given.read())).toEqual(valuesOf(messages));
      await written.write(messages, codec);
      expect(String(execFileSync("kcat", ["-C", "-b", BROKERS, "-t", written.name, "-c", "2000", "-q"]))).toBe(input);
    });

    test("to the Java consumer", async () => {
      const topic = await createTopic();
      await topic.write(messages, codec);
      expect(await codecOfLargestBatch(topic)).toBe(codec);
      expect(await java.read(BROKERS, topic.name)).toEqual(await topic.read());
    });
  });
});

describeKafka("aborted transactions", () => {
  test("nested ones are never read, from any offset, though kafkajs's consumer leaks them", async () => {
    const topic = await createTopic();
    const [outer, inner, kept] = [await open(topic, "outer"), await open(topic, "inner"), await open(topic, "kept")];
    const stage = async (transactor, value) => transactor.stage(await topic.writes([{ value }]));
    await stage(outer, "aborted");
    await stage(kept, "first");
    await stage(inner, "aborted");
    await stage(outer, "aborted");
    await stage(inner, "aborted");
    await inner.end(false);
    await kept.end(true);
    await stage(outer, "aborted");
    await outer.end(false);
    await outer.commit(await topic.writes([{ value: "last" }]));
    const truth = await java.read(BROKERS, topic.name);
    expect(valuesOf(truth)).toEqual(["first", "last"]);
    const client = clientFor(topic);
    for (let from = 0; from <= truth[1].offset; from++) {
      const { messages } = await fetchMessages(client, topic.name, 0, from);
      expect([...messages.offsets]).toEqual(truth.map(({ offset }) => offset).filter((offset) => offset >= from));
    }
    expect(await readWithKafkajs(topic)).toContain("aborted");
  });

  test("a key of four zero bytes is not taken for a marker, as kafkajs takes it", async () => {
    const topic = await createTopic();
    const transactor = await open(topic, "one");
    await transactor.stage(await topic.writes([{ key: Buffer.alloc(4), value: "aborted" }, { value: "aborted" }]));
    await transactor.end(false);
    await topic.write([{ value: "last" }]);
    expect(valuesOf(await topic.read())).toEqual(["last"]);
    expect(await readWithKafkajs(topic)).toContain("aborted");
  });
});

describeKafka("transactions", () => {
  const offsetsAt = (topic, offset) => ({
    groupId: topic.name,
    topic: topic.name,
    partitions: [{ partition: 0, offset }],
  });

  test("opening fences the last holder and settles its records and offsets", async () => {
    const topic = await createTopic();
    const client = clientFor(topic);
    const zombie = await open(topic, "id");
    await zombie.commit(await topic.writes([{ value: "kept" }]), offsetsAt(topic, 1));
    await zombie.stage(await topic.writes([{ value: "open" }]), offsetsAt(topic, 2));
    await open(topic, "id");
    expect(await zombie.end(true).catch(kindOf)).toBe("INVALID_PRODUCER_EPOCH");
    expect(await committedOffsets(client, topic.name, topic.name, [0])).toEqual([1]);
    expect(valuesOf(await java.read(BROKERS, topic.name))).toEqual(["kept"]);
  });

  test("an offset read just after opening is never stale", async () => {
    const topic = await createTopic();
    const client = clientFor(topic);
    let transactor = await Transactor.open(client, topic.name);
    for (let offset = 1; offset <= 30; offset++) {
      await transactor.commit([], offsetsAt(topic, offset));
      transactor = await Transactor.open(client, topic.name);
      expect(await committedOffsets(client, topic.name, topic.name, [0])).toEqual([offset]);
    }
  });

  test("back-to-back commits wait out CONCURRENT_TRANSACTIONS", async () => {
    const topic = await createTopic();
    const transactor = await open(topic, "id");
    const messages = numbered(50);
    const writes = await Promise.all(messages.map((message) => topic.writes([message])));
    for (const [at, write] of writes.entries()) await transactor.commit(write, offsetsAt(topic, at));
    expect(valuesOf(await topic.read())).toEqual(valuesOf(messages));
  });
});

describeKafka("producing", () => {
  test("sequence numbers wrap at 2^31 as the broker expects", async () => {
    const topic = await createTopic();
    const client = clientFor(topic);
    const granted = await client.ask("InitProducerId", { transactionalId: null, transactionTimeout: -1 });
    const send = async (sequence) => {
      const [{ batches }] = await topic.writes(numbered(5));
      const next = sealBatch(batches[0], { ...granted, transactionalId: null }, sequence);
      await client.produce(null, [{ topic: topic.name, partition: 0, batch: batches[0] }]);
      return next;
    };
    const next = await send(2 ** 31 - 2);
    expect(await send(0).catch(kindOf)).toBe("OUT_OF_ORDER_SEQUENCE_NUMBER");
    await send(next);
    expect(await topic.read()).toHaveLength(10);
  });

  test("a write whose answer is lost is sent again and stored once", async () => {
    const topic = await createTopic({ partitions: 3 });
    const client = clientFor(topic);
    const produce = client.produce.bind(client);
    vi.spyOn(client, "produce").mockImplementationOnce(async (...request) => {
      await produce(...request);
      throw Object.assign(new Error("Closed connection"), { name: "KafkaJSConnectionClosedError" });
    });
    const messages = [0, 1, 2].map((partition) => ({ partition, value: `keyless ${partition}` }));
    await (await Producer.open(client)).send(await topic.writes(messages));
    expect(client.produce).toHaveBeenCalledTimes(2);
    expect(valuesOf(await topic.read())).toEqual(valuesOf(messages));
  });

  test("a write far over the topic's size limit is split", async () => {
    const topic = await createTopic({ settings: { "max.message.bytes": "5000" } });
    const messages = Array.from({ length: 1000 }, () => ({ value: randomBytes(100) }));
    await topic.write(messages);
    expect((await topic.read()).map(({ value }) => ({ value }))).toEqual(messages);
  });

  test("a request that is held by a throttle still times out, and the next one connects afresh", async () => {
    const topic = await createTopic();
    const client = new KafkaClient({
      ...topic.connection,
      brokers: topic.connection.brokers.slice(0, 1),
      requestTimeout: 2000,
    });
    onTestFinished(() => client.close());
    const decode = async () => ({ clientSideThrottleTime: 600_000 });
    const throttled = (exchange) => ({ ...exchange, response: { decode, parse: async () => {} } });
    await client.ask("Metadata", { topics: [topic.name] }, throttled);
    await expect(client.partitionsOf(topic.name)).rejects.toThrow("did not answer in 2000 ms");
    expect(await client.partitionsOf(topic.name)).toHaveLength(1);
  });

  test("an idle connection sets no timers", async () => {
    const topic = await createTopic();
    await clientFor(topic).partitionsOf(topic.name);
    const wait = setTimeout;
    const timers = vi.spyOn(globalThis, "setTimeout");
    onTestFinished(() => timers.mockRestore());
    await new Promise((resolve) => wait(resolve, 100));
    expect(timers.mock.calls.filter(([, delay]) => delay < 0)).toEqual([]);
  });
});

describeKafka("a stored value", () => {
  test("of 4 MB is paged, rewrites only what changed, shrinks, and ignores an aborted write", async () => {
    const topic = await createTopic({ settings: { "cleanup.policy": "compact" } });
    const [client, described, transactor] = [clientFor(topic), await topic.describe(), await open(topic, "id")];
    const load = () => new StoredValue(described, 0, "name").load(client);
    const value = new StoredValue(described, 0, "name");
    const bytes = Buffer.from(Uint32Array.from({ length: 2 ** 20 }, (_, at) => Math.imul(at, 2654435761)).buffer);
    expect(await load()).toBeUndefined();
    await transactor.commit([value.write(1, bytes)]);
    bytes[100_000]++;
    await transactor.commit([value.write(2, bytes)]);
    expect((await topic.read()).slice(257).map(({ key }) => String(key))).toEqual(["name/6", "name/head"]);
    expect((await load()).bytes.equals(bytes)).toBe(true);
    await transactor.commit([value.write(3, Buffer.from("small"))]);
    await transactor.stage([value.write(4, bytes)]);
    await transactor.end(false);
    expect(await load()).toEqual({ facts: 3, bytes: Buffer.from("small") });
  });

  test("in format 1 is read, and a damaged or newer one is refused", async () => {
    const topic = await createTopic();
    const load = async () => new StoredValue(await topic.describe(), 0, "name").load(clientFor(topic));
    const head = '{"version":1,"length":9,"checksum":3808858755,"facts":{"next":7}}';
    await topic.write([{ key: "name/head", value: head }]);
    await expect(load()).rejects.toThrow("pages are gone");
    await topic.write([{ key: "name/0", value: "123456789" }]);
    expect(await load()).toEqual({ facts: { next: 7 }, bytes: Buffer.from("123456789") });
    await topic.write([{ key: "name/0", value: "123456780" }]);
    await expect(load()).rejects.toThrow("checksum");
    await topic.write([{ key: "name/head", value: head.replace(":1,", ":2,") }]);
    await expect(load()).rejects.toThrow("format 2");
  });
});
