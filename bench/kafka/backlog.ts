import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { createCodec } from "../../src/transport/codecs/codec.js";
import { Producer } from "../../src/transport/kafka/producer.js";
import { TestTopic } from "../../test/support/kafka-topics.js";
import { streamRows, type Workload } from "../common/workload.js";

const MOST_BACKLOG_BYTES = 400e6;

export interface Backlog {
  topic: TestTopic;
  records: number;
  /** What `run` needs to read it. */
  settings: object;
}

/** A new topic that holds the workload's stream over and over. */
export async function createBacklog(
  brokers: string,
  workload: Workload,
  { records = 0, partitions = 3, format = "json" },
): Promise<Backlog> {
  const [rows, pool] = [streamRows(workload), await workload.pool("default")];
  const topic = await TestTopic.create(brokers, { partitions });
  const write = await createCodec({ ...topic.connection, format }).recordWriter(topic.name, () => [rows]);
  const avroSchema = write.unsavedSchema && join(workload.folder, "record.avsc");
  if (avroSchema) writeFileSync(avroSchema, write.unsavedSchema as string);
  const values = rows.map((row) => write(row));
  const fitting = (MOST_BACKLOG_BYTES * values.length) / Buffer.concat(values).length;
  const written = await repeatInto(topic, values, Math.min(records, fitting));
  return { topic, records: written, settings: { pool, brokers, topic: topic.name, avroSchema } };
}

/** Gives each partition all the values in turn, until the topic has gained `records`. Gives the number written. */
export async function repeatInto(topic: TestTopic, values: Buffer[], records: number): Promise<number> {
  const { partitions } = await topic.describe();
  const share = Math.ceil(records / partitions);
  const batchesOf = async (count: number) =>
    (await topic.writes(values.slice(0, count).map((value) => ({ value }))))[0];
  const [whole, rest] = [await batchesOf(values.length), await batchesOf(share % values.length)];
  await topic.with(async (client) => {
    const producer = await Producer.open(client);
    for (let partition = 0; partition < partitions; partition++) {
      for (let round = 1; round <= share / values.length; round++) await producer.send([{ ...whole, partition }]);
      await producer.send([{ ...rest, partition }]);
    }
  });
  return share * partitions;
}
