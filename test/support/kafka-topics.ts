import { randomUUID } from "node:crypto";
import { loadConnection } from "../../src/config/load.js";
import { BatchWriter } from "../../src/transport/kafka/batch-writer.js";
import { withClient } from "../../src/transport/kafka/connect.js";
import type { KafkaClient } from "../../src/transport/kafka/kafkajs/client.js";
import { Producer } from "../../src/transport/kafka/producer.js";
import { readPartition } from "../../src/transport/kafka/read.js";
import { ensureTopics, existingTopic } from "../../src/transport/kafka/topics.js";

/** A topic for one test. Its name is new each time, so runs can share a broker. */
export class TestTopic {
  readonly connection;

  constructor(
    readonly brokers,
    readonly name,
  ) {
    this.connection = loadConnection({ brokers, topic: name }, {});
  }

  static async create(brokers, { partitions = 1, settings = {}, name = `test-${randomUUID().slice(0, 8)}` } = {}) {
    const topic = new TestTopic(brokers, name);
    await topic.with((client) => ensureTopics(client, [{ name, partitions, settings }]));
    return topic;
  }

  /** Such as `topic.output("clean")`. */
  output(suffix) {
    return new TestTopic(this.brokers, `${this.name}.${suffix}`);
  }

  with<Result>(work: (client: KafkaClient) => Promise<Result>) {
    return withClient(this.connection, work);
  }

  describe() {
    return this.with((client) => existingTopic(client, this.name));
  }

  /** Each message is `{value, key?, headers?, timestamp?, partition?}`. */
  async writes(messages, compression = "none") {
    const topic = await this.describe();
    const writers = Array.from({ length: topic.partitions }, (_, at) => new BatchWriter(topic, at, compression));
    for (const { partition = 0, key = null, ...message } of messages) {
      if (!writers[partition].add({ key, ...message })) throw new Error("The message is too large for its topic");
    }
    return writers.map((writer) => writer.take());
  }

  async write(messages, compression = "none") {
    const writes = await this.writes(messages, compression);
    await this.with(async (client) => (await Producer.open(client)).send(writes));
  }

  /** With the product's own reader. `JavaPeer.read` gives the same shape. */
  async read() {
    const { partitions } = await this.describe();
    return this.with(async (client) => {
      const records = [];
      for (let partition = 0; partition < partitions; partition++) {
        const to = await client.offsetOf(this.name, partition, "end");
        for await (const messages of readPartition(client, this.name, partition, { to })) {
          for (const [row, offset] of messages.offsets.entries()) {
            const [key, value, headers] = [messages.key(row), messages.value(row), messages.headers(row)];
            records.push({ partition, offset, timestamp: messages.timestamps[row], key, value, headers });
          }
        }
      }
      return records;
    });
  }
}
