import { setTimeout as sleep } from "node:timers/promises";
import { range } from "../../src/core/arrays.js";
import { BatchField } from "../../src/transport/kafka/batch-layout.js";
import type { KafkaClient } from "../../src/transport/kafka/kafkajs/client.js";
import { Producer } from "../../src/transport/kafka/producer.js";
import { fetchMessages } from "../../src/transport/kafka/read.js";
import { Replica } from "../../test/support/kafka-service.js";
import type { TestTopic } from "../../test/support/kafka-topics.js";
import { streamRows, type Workload } from "../common/workload.js";
import { createBacklog } from "./backlog.js";

export interface Latency {
  perSecond: number;
  medianMilliseconds: number;
  p99Milliseconds: number;
}

const PARTITIONS = 3;
const TICK = 10;
const WARM_MILLISECONDS = 8000;
const TIMED_MILLISECONDS = 10_000;

/**
 * Feeds `run` at a steady rate, and times each record until a read_committed reader of the clean topic has it. The
 * clock starts when the record was due to be sent, so a feed that falls behind cannot flatter the result.
 */
export async function measureLatency(brokers: string, workload: Workload, perSecond: number): Promise<Latency> {
  const { topic, settings } = await createBacklog(brokers, workload, { partitions: PARTITIONS });
  const replica = new Replica({ ...settings, mode: "tag" });
  try {
    await replica.until(() => replica.log.filter(({ msg }) => /take effect/.test(msg)).length === PARTITIONS);
    const perTick = Math.ceil((perSecond * TICK) / 1000 / PARTITIONS);
    const ticks = (WARM_MILLISECONDS + TIMED_MILLISECONDS) / TICK;
    const read = (partition: number) => readDelays(topic.output("clean"), partition, perTick * ticks);
    const [delays] = await Promise.all([
      Promise.all([...range(PARTITIONS)].map(read)),
      feed(topic, workload, perTick, ticks),
    ]);
    const timed = Float64Array.from(delays.flatMap((all) => all.slice((perTick * WARM_MILLISECONDS) / TICK))).sort();
    const quantile = (share: number) => timed[Math.floor(share * timed.length)];
    return { perSecond, medianMilliseconds: quantile(0.5), p99Milliseconds: quantile(0.99) };
  } finally {
    await replica.stop();
  }
}

async function feed(topic: TestTopic, workload: Workload, perTick: number, ticks: number): Promise<void> {
  const values = streamRows(workload).map((row) => JSON.stringify(row));
  const writesFrom = (first: number) =>
    topic.writes(
      Array.from({ length: perTick * PARTITIONS }, (_, at) => ({
        partition: at % PARTITIONS,
        value: values[(first + at) % values.length],
        timestamp: 0,
      })),
    );
  const variants = await Promise.all([...range(8)].map((at) => writesFrom(at * perTick * PARTITIONS)));
  await topic.with(async (client: KafkaClient) => {
    const producer = await Producer.open(client);
    for (let tick = 0, due = Date.now(); tick < ticks; tick++, due += TICK) {
      if (due > Date.now()) await sleep(due - Date.now());
      const writes = variants[tick % variants.length];
      for (const batch of writes.flatMap(({ batches }) => batches)) {
        batch.writeBigInt64BE(BigInt(due), BatchField.baseTimestamp);
        batch.writeBigInt64BE(BigInt(due), BatchField.maxTimestamp);
      }
      await producer.send(writes);
    }
  });
}

function readDelays(clean: TestTopic, partition: number, count: number): Promise<number[]> {
  return clean.with(async (client: KafkaClient) => {
    const delays: number[] = [];
    for (let from = 0; delays.length < count; ) {
      const { messages, next } = await fetchMessages(client, clean.name, partition, from);
      const now = Date.now();
      for (const timestamp of messages.timestamps) delays.push(now - timestamp);
      from = next;
    }
    return delays;
  });
}
