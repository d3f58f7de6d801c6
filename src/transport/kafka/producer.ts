import { type PartitionWrite, type ProducerIdentity, sealBatch } from "./batch-writer.js";
import type { KafkaClient } from "./kafkajs/client.js";
import { murmur2 } from "./kafkajs/internals.js";
import type { RawWrite } from "./kafkajs/raw-records.js";
import type { GroupOffsets } from "./offsets.js";
import { retrying } from "./retry.js";

/** Numbers each partition's batches, so that a broker can drop one that it has already written. */
class Sequencer {
  private readonly sequences = new Map<string, number>();

  constructor(readonly identity: ProducerIdentity) {}

  /** Seals the batches and deals them into requests, which must be sent in order. */
  *requests(writes: PartitionWrite[]): Generator<RawWrite[]> {
    for (let round = 0; writes.some(({ batches }) => round < batches.length); round++) {
      yield writes
        .filter(({ batches }) => round < batches.length)
        .map(({ topic, partition, batches }) => {
          const name = `${topic} ${partition}`;
          this.sequences.set(name, sealBatch(batches[round], this.identity, this.sequences.get(name) ?? 0));
          return { topic, partition, batch: batches[round] };
        });
    }
  }
}

/** Writes without transactions. A retry sends the same bytes to the same partition, so it repeats nothing. */
export class Producer {
  private constructor(
    private readonly client: KafkaClient,
    private readonly sequencer: Sequencer,
  ) {}

  static async open(client: KafkaClient): Promise<Producer> {
    const fields = { transactionalId: null, transactionTimeout: -1 };
    const patience = client.connection.requestTimeout;
    const granted = await retrying(() => client.ask<ProducerIdentity>("InitProducerId", fields), { patience });
    return new Producer(client, new Sequencer({ ...granted, transactionalId: null }));
  }

  /** One call at a time, with at most one write for each partition. */
  async send(writes: PartitionWrite[]): Promise<void> {
    const patience = 4 * this.client.connection.requestTimeout;
    for (const request of this.sequencer.requests(writes)) {
      await retrying(() => this.client.produce(null, request), { patience });
    }
  }
}

/**
 * Writes in transactions. After any failure the outcome is unknown and nothing may be sent again: open a new
 * transactor, which settles the old one's transaction, and read what was committed.
 */
export class Transactor {
  private constructor(
    private readonly client: KafkaClient,
    private readonly transactionalId: string,
    private readonly sequencer: Sequencer,
  ) {}

  /** Fences every earlier holder of this id. When it returns, their last transaction is committed or aborted. */
  static async open(client: KafkaClient, transactionalId: string, transactionTimeout = 30_000): Promise<Transactor> {
    const fields = { transactionalId, transactionTimeout };
    const granted = await client.askCoordinator<ProducerIdentity>(
      { transaction: transactionalId },
      "InitProducerId",
      fields,
    );
    return new Transactor(client, transactionalId, new Sequencer({ ...granted, transactionalId }));
  }

  /** All of it or none. One call at a time, with at most one write for each partition. */
  async commit(writes: PartitionWrite[], offsets?: GroupOffsets): Promise<void> {
    if (!offsets && writes.every(({ batches }) => batches.length === 0)) return;
    await this.stage(writes, offsets);
    await this.end(true);
  }

  /** Writes into the open transaction, and starts one if there is none. */
  async stage(writes: PartitionWrite[], offsets?: GroupOffsets): Promise<void> {
    const filled = writes.filter(({ batches }) => batches.length > 0);
    const topics = [...new Set(filled.map(({ topic }) => topic))].map((name) => ({
      topic: name,
      partitions: filled.filter(({ topic }) => topic === name).map(({ partition }) => partition),
    }));
    if (topics.length > 0) await this.ask("AddPartitionsToTxn", { topics });
    await Promise.all([this.write(filled), offsets && this.stageOffsets(offsets)]);
  }

  /** Commits an empty transaction, which leaves a marker in the partition. */
  async mark(topic: string, partition: number): Promise<void> {
    await this.ask("AddPartitionsToTxn", { topics: [{ topic, partitions: [partition] }] });
    await this.end(true);
  }

  async end(isCommitted: boolean): Promise<void> {
    await this.ask("EndTxn", { transactionResult: isCommitted });
  }

  private async write(writes: PartitionWrite[]): Promise<void> {
    for (const request of this.sequencer.requests(writes)) await this.client.produce(this.transactionalId, request);
  }

  private async stageOffsets({ groupId, topic, partitions }: GroupOffsets): Promise<void> {
    await this.ask("AddOffsetsToTxn", { groupId });
    const fields = { ...this.sequencer.identity, groupId, topics: [{ topic, partitions }] };
    await this.client.askCoordinator({ group: groupId }, "TxnOffsetCommit", fields);
  }

  private ask(api: string, fields: object): Promise<unknown> {
    return this.client.askCoordinator({ transaction: this.transactionalId }, api, {
      ...this.sequencer.identity,
      ...fields,
    });
  }
}

/** The partition that Kafka's Java producer picks for this key. */
export function partitionForKey(key: string, partitions: number): number {
  return (murmur2(Buffer.from(key)) & 0x7fffffff) % partitions;
}
