import type { Connection } from "../config/settings.js";
import { range } from "../core/arrays.js";
import { InputError } from "../core/errors.js";
import { cellText } from "../data/cells/text.js";
import { requireColumn } from "../data/columns.js";
import type { Chunk, Table } from "../data/table.js";
import { createCodec } from "../transport/codecs/codec.js";
import { BatchWriter } from "../transport/kafka/batch-writer.js";
import { reachBrokers, withClient } from "../transport/kafka/connect.js";
import { Producer, partitionForKey } from "../transport/kafka/producer.js";
import { pause } from "../transport/kafka/retry.js";
import { ensureTopics } from "../transport/kafka/topics.js";

export interface ProduceOptions {
  /** The column that gives each record's key. Without keys, rows are dealt to the partitions in turn. */
  key?: string;
  /** For a topic that must be created. The broker's default otherwise. */
  partitions?: number;
  /** Records a second. No limit by default. */
  rate?: number;
}

export interface ProduceSummary {
  records: number;
  partitions: number;
  /** Malformed rows. They are sent as they stood in the file, so that `run` dead-letters them. */
  malformed: number;
  /** An Avro schema that was inferred and is in no registry. Without it the records cannot be read. */
  unsavedSchema?: string;
}

const SENDS_A_SECOND = 50;

/** Loads a table into a topic, which is created if it is missing. Holds two chunks at a time. */
export async function produceTable(
  table: Table,
  connection: Connection,
  options: ProduceOptions = {},
): Promise<ProduceSummary> {
  const keyColumn = options.key === undefined ? undefined : await requireColumn(table, options.key, "--key");
  const write = await createCodec(connection).recordWriter(connection.topic, () => objectsOf(table));
  return withClient(connection, async (client) => {
    await reachBrokers(client);
    const [topic] = await ensureTopics(client, [{ name: connection.topic, partitions: options.partitions }]);
    const { partitions } = topic;
    const writers = [...range(partitions)].map((at) => new BatchWriter(topic, at, connection.compression));
    const sender = new Sender(await Producer.open(client), writers, options.rate);
    const summary = { records: 0, partitions, malformed: 0, unsavedSchema: write.unsavedSchema };
    const add = (chunk: Chunk, row: number) => {
      const key = (keyColumn !== undefined && cellText(chunk.cell(row, keyColumn))) || null;
      const value = chunk.faults.get(row)?.text ?? write(chunk.object(row));
      const partition = key === null ? summary.records % partitions : partitionForKey(key, partitions);
      if (writers[partition].add({ key, value })) return;
      throw new InputError(`It is over the limit of ${topic.name}, ${topic.sizeLimit} bytes.`);
    };
    try {
      for await (const chunk of table.chunks()) {
        for (let row = 0; row < chunk.rows; row++) {
          add(chunk, row);
          if (++summary.records % sender.rows === 0) await sender.send(summary.records);
        }
        summary.malformed += chunk.faults.size;
        await sender.send(summary.records);
      }
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      await sender.finish();
      throw new InputError(`Stopped at row ${summary.records + 1}; the rows before it were sent. ${error.message}`);
    }
    await sender.finish();
    return summary;
  });
}

async function* objectsOf(table: Table): AsyncGenerator<object[]> {
  for await (const chunk of table.chunks()) {
    yield [...range(chunk.rows)].filter((row) => !chunk.faults.has(row)).map((row) => chunk.object(row));
  }
}

/** Keeps one send under way while the next rows are encoded. */
class Sender {
  /** How many rows to send at a time. */
  readonly rows: number;
  private readonly started = performance.now();
  private sending: Promise<void> = Promise.resolve();

  constructor(
    private readonly producer: Producer,
    private readonly writers: BatchWriter[],
    private readonly rate = Infinity,
  ) {
    this.rows = Math.ceil(rate / SENDS_A_SECOND);
  }

  /** `records` counts all so far, and holds the caller to the rate. */
  async send(records: number): Promise<void> {
    await this.sending;
    this.sending = this.producer.send(this.writers.map((writer) => writer.take()));
    // Its failure is thrown by the next call.
    this.sending.catch(() => {});
    await pause(Math.max(0, this.started + (1000 * records) / this.rate - performance.now()));
  }

  async finish(): Promise<void> {
    await this.send(0);
    await this.sending;
  }
}
