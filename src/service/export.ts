import type { Connection } from "../config/settings.js";
import { allOrNothing } from "../core/all-or-nothing.js";
import { range } from "../core/arrays.js";
import { InputError } from "../core/errors.js";
import { ObjectChunk } from "../data/chunk.js";
import { columnsOf } from "../data/columns.js";
import type { Table } from "../data/table.js";
import { createTableWriter } from "../data/writer.js";
import { verdictId } from "../pipeline/verdict-id.js";
import { createCodec, UnreadableValue } from "../transport/codecs/codec.js";
import { reachBrokers, withClient } from "../transport/kafka/connect.js";
import type { KafkaClient } from "../transport/kafka/kafkajs/client.js";
import { readPartition } from "../transport/kafka/read.js";
import { existingTopic } from "../transport/kafka/topics.js";
import { createRowReader } from "./export-rows.js";

export interface ExportSummary {
  rows: number;
  tombstones: number;
  unreadable: number;
  /** Where the first unreadable record is, and why it is so. */
  firstUnreadable?: string;
}

/** Saves what a topic has committed so far as a table, partition by partition, in constant memory. */
export function exportTopic(connection: Connection, out?: string): Promise<ExportSummary> {
  return withClient(connection, async (client) => {
    await reachBrokers(client);
    const table = await TopicTable.open(client);
    const writer = await createTableWriter({ out, like: table });
    await allOrNothing(writer, async () => {
      for await (const chunk of table.chunks()) {
        await writer.write(chunk);
        if (writer.isClosed) break;
      }
      const { rows, firstUnreadable } = table.summary;
      if (rows === 0 && firstUnreadable) throw new InputError(`No record could be read. ${firstUnreadable}`);
    });
    return table.summary;
  });
}

/** A topic up to fixed offsets, so that it can be read twice: a format with a header needs every column first. */
class TopicTable implements Table {
  readonly format = "jsonl";
  readonly columns = [];
  readonly canReread = true;
  /** Of the last reading. */
  summary: ExportSummary = { rows: 0, tombstones: 0, unreadable: 0 };

  private constructor(
    private readonly client: KafkaClient,
    readonly name: string,
    private readonly ends: number[],
  ) {}

  static async open(client: KafkaClient): Promise<TopicTable> {
    const { name, partitions } = await existingTopic(client, client.connection.topic);
    const ends = await Promise.all([...range(partitions)].map((at) => client.offsetOf(name, at, "stableEnd")));
    return new TopicTable(client, name, ends);
  }

  allColumns(): Promise<string[]> {
    return columnsOf(this.chunks(), this.name);
  }

  async *chunks(): AsyncGenerator<ObjectChunk> {
    const { client, name: topic } = this;
    const readRow = createRowReader(createCodec(client.connection));
    const summary: ExportSummary = { rows: 0, tombstones: 0, unreadable: 0 };
    this.summary = summary;
    for (const [partition, to] of this.ends.entries()) {
      const patience = client.connection.requestTimeout;
      for await (const messages of readPartition(client, topic, partition, { to, patience })) {
        const rows: object[] = [];
        for (let row = 0; row < messages.count; row++) {
          try {
            if (messages.valueLength[row] < 0) summary.tombstones++;
            else rows.push(await readRow(messages, row));
          } catch (error) {
            if (!(error instanceof UnreadableValue)) throw error;
            summary.unreadable++;
            const offset = messages.offsets[row];
            summary.firstUnreadable ??= `${verdictId({ topic, partition, offset })}: ${error.message}`;
          }
        }
        summary.rows += rows.length;
        yield new ObjectChunk(rows, summary.rows - rows.length);
      }
    }
  }
}
