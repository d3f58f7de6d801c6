import { mkdtempSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { createRandom, shuffle } from "../../src/core/random.js";
import { openTable, type Row } from "../../src/data/table.js";
import { createCodec } from "../../src/transport/codecs/codec.js";
import { Producer } from "../../src/transport/kafka/producer.js";
import { command } from "../../test/support/kafka-service.js";
import { TestTopic } from "../../test/support/kafka-topics.js";
import { flipped } from "../../test/support/streams.js";

/** A table split into rows to learn from and rows to stream, both with 10% of their labels flipped. */
export interface Workload {
  name: string;
  folder: string;
  label: string;
  history: string;
  pool: string;
  rows: Row[];
}

/** The peers' kNN and SVM slow down as the training set grows, and ours does not, so this cap favours them. */
const MOST_TRAINING_ROWS = 10_000;
const MOST_BACKLOG_BYTES = 400e6;

/** The label is the table's last column. */
export async function prepareWorkload(file: string, parent: string): Promise<Workload> {
  const table = await openTable(file);
  const label = table.columns.at(-1) as string;
  const given: Row[] = [];
  for await (const chunk of table.chunks()) for (let row = 0; row < chunk.rows; row++) given.push(chunk.object(row));
  const rows = flipped(shuffle(given, createRandom(1)), 0.1, 1, label).map(({ sieve_changed: _, ...row }) => row);
  const training = rows.splice(0, Math.min(MOST_TRAINING_ROWS, 0.7 * rows.length));
  const folder = mkdtempSync(join(parent, "table-"));
  const [history, pool] = [join(folder, "history.jsonl"), join(folder, "model.pool")];
  writeFileSync(history, training.map((row) => JSON.stringify(row)).join("\n"));
  await command(["train", history], { label, out: pool });
  return { name: basename(file), folder, label, history, pool, rows };
}

export interface Backlog {
  topic: TestTopic;
  records: number;
  /** What `run` needs to read it. */
  settings: object;
}

/** A new topic that holds the workload's rows over and over. */
export async function createBacklog(
  brokers: string,
  workload: Workload,
  { records = 0, partitions = 3, format = "json" },
): Promise<Backlog> {
  const topic = await TestTopic.create(brokers, { partitions });
  const write = await createCodec({ ...topic.connection, format }).recordWriter(topic.name, () => [workload.rows]);
  const avroSchema = write.unsavedSchema && join(workload.folder, "record.avsc");
  if (avroSchema) writeFileSync(avroSchema, write.unsavedSchema as string);
  const values = workload.rows.map((row) => write(row));
  const fitting = (MOST_BACKLOG_BYTES * values.length) / Buffer.concat(values).length;
  const written = await repeatInto(topic, values, Math.min(records, fitting));
  return { topic, records: written, settings: { pool: workload.pool, brokers, topic: topic.name, avroSchema } };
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
