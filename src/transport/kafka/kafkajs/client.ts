import type { Connection } from "../../../config/settings.js";
import { messageOf } from "../../../core/errors.js";
import { isTransient, kindOf, TransientError } from "../errors.js";
import { retrying } from "../retry.js";
import { errorOfCode } from "./internals.js";
import { type Address, Link } from "./link.js";
import { type RawFetch, type RawWrite, withErrorCodes, withRawAnswer, withRawBatches } from "./raw-records.js";

export interface PartitionMetadata {
  partitionId: number;
  leader: number;
  replicas: number[];
}

interface Metadata {
  controllerId: number;
  brokers: (Address & { nodeId: number })[];
  topicMetadata: { topicErrorCode: number; partitionMetadata: PartitionMetadata[] }[];
}

/** Who keeps a consumer group's or a transactional id's records. */
export type Coordinator = { group: string } | { transaction: string };

/** A coordinator is still writing the last transaction's markers, is not yet chosen, is loading, or has moved. */
const NOT_READY = [
  "CONCURRENT_TRANSACTIONS",
  "GROUP_COORDINATOR_NOT_AVAILABLE",
  "GROUP_LOAD_IN_PROGRESS",
  "NOT_COORDINATOR_FOR_GROUP",
];
const UNKNOWN_TOPIC = 3;
const READ_COMMITTED = 1;
const BOUNDS = {
  start: { timestamp: -2, isolationLevel: 0 },
  stableEnd: { timestamp: -1, isolationLevel: READ_COMMITTED },
  end: { timestamp: -1, isolationLevel: 0 },
};

/**
 * Sends each request to the broker that it is for. It sends no record twice, but a failure makes it forget what it knew of
 * the cluster, so the caller's next try starts afresh. Brokers answer one request at a time on a connection, so work
 * that should overlap takes a client each.
 */
export class KafkaClient {
  private readonly links = new Map<string, Link>();
  private readonly addresses = new Map<string, Address>();
  private seed: number;
  private isClosed = false;

  constructor(readonly connection: Connection) {
    this.seed = Math.floor(Math.random() * connection.brokers.length);
  }

  close(): void {
    this.isClosed = true;
    for (const link of this.links.values()) link.close();
  }

  /** Sends one of kafkajs's requests, by its name there, to any broker. */
  async ask<Answer>(api: string, fields: object, adapt?: Parameters<Link["send"]>[2]): Promise<Answer> {
    const { brokers } = this.connection;
    for (let tried = 1; ; tried++) {
      const [, host, port] = /^\[?(.*?)\]?:(\d+)$/.exec(brokers[this.seed % brokers.length]) ?? [];
      try {
        return await this.send<Answer>({ host, port: Number(port) }, api, fields, adapt);
      } catch (error) {
        this.seed++;
        if (tried === brokers.length || kindOf(error) || !isTransient(error)) throw error;
      }
    }
  }

  /** Waits for a coordinator that is not ready. */
  askCoordinator<Answer>(coordinator: Coordinator, api: string, fields: object): Promise<Answer> {
    const [groupId, coordinatorType] = "group" in coordinator ? [coordinator.group, 0] : [coordinator.transaction, 1];
    const name = `coordinator ${coordinatorType} ${groupId}`;
    const find = () => this.ask<{ coordinator: Address }>("GroupCoordinator", { groupId, coordinatorType });
    const attempt = async () => {
      const address = this.addresses.get(name) ?? (await find()).coordinator;
      this.addresses.set(name, address);
      return this.send<Answer>(address, api, fields);
    };
    const when = (error: unknown) => NOT_READY.includes(kindOf(error));
    return retrying(attempt, { patience: this.connection.requestTimeout, when });
  }

  async askController<Answer>(...request: Parameters<Link["send"]>): Promise<Answer> {
    const fields = { topics: [this.connection.topic], allowAutoTopicCreation: false };
    const { brokers, controllerId } = await this.ask<Metadata>("Metadata", fields, withErrorCodes);
    return this.send(brokers.find(({ nodeId }) => nodeId === controllerId) ?? brokers[0], ...request);
  }

  /** Undefined if there is no such topic. */
  async partitionsOf(topic: string): Promise<PartitionMetadata[] | undefined> {
    const fields = { topics: [topic], allowAutoTopicCreation: false };
    const { brokers, topicMetadata } = await this.ask<Metadata>("Metadata", fields, withErrorCodes);
    const [{ topicErrorCode, partitionMetadata }] = topicMetadata;
    if (topicErrorCode === UNKNOWN_TOPIC) return undefined;
    if (topicErrorCode !== 0) throw about(topic, errorOfCode(topicErrorCode));
    for (const { partitionId, leader } of partitionMetadata) {
      const address = brokers.find(({ nodeId }) => nodeId === leader);
      if (address) this.addresses.set(`leader ${topic} ${partitionId}`, address);
    }
    return partitionMetadata;
  }

  /** `stableEnd` stops short of `end` where a transaction is open. */
  async offsetOf(topic: string, partition: number, bound: keyof typeof BOUNDS): Promise<number> {
    const { timestamp, isolationLevel } = BOUNDS[bound];
    const { responses } = await this.send<{ responses: { partitions: { offset: string }[] }[] }>(
      await this.leaderOf(topic, partition),
      "ListOffsets",
      { isolationLevel, topics: [{ topic, partitions: [{ partition, timestamp }] }] },
    );
    return Number(responses[0].partitions[0].offset);
  }

  /** At read_committed. Waits up to `maxWaitTime` milliseconds for something to read. */
  async fetch(topic: string, partition: number, offset: number, maxWaitTime: number, mebibytes = 1): Promise<RawFetch> {
    const maxBytes = Math.round(mebibytes * 2 ** 20);
    const topics = [{ topic, partitions: [{ partition, fetchOffset: offset, maxBytes }] }];
    const fields = { isolationLevel: READ_COMMITTED, maxWaitTime, minBytes: 1, maxBytes, topics };
    return this.send(await this.leaderOf(topic, partition), "Fetch", fields, withRawAnswer);
  }

  /** Writes at most one sealed batch to each partition, and waits for all replicas in sync. */
  async produce(transactionalId: string | null, writes: RawWrite[]): Promise<void> {
    const byLeader = new Map<string, { leader: Address; share: RawWrite[] }>();
    for (const write of writes) {
      const leader = await this.leaderOf(write.topic, write.partition);
      const share = [...(byLeader.get(nameOf(leader))?.share ?? []), write];
      byLeader.set(nameOf(leader), { leader, share });
    }
    const sent = [...byLeader.values()].map(({ leader, share }) => {
      const adapt = withRawBatches(transactionalId, this.connection.requestTimeout, share);
      return this.send(leader, "Produce", {}, adapt).catch((error) => {
        throw about([...new Set(share.map(({ topic }) => topic))].join(" or "), error);
      });
    });
    await Promise.all(sent);
  }

  private async leaderOf(topic: string, partition: number): Promise<Address> {
    const name = `leader ${topic} ${partition}`;
    if (!this.addresses.has(name)) await this.partitionsOf(topic);
    const leader = this.addresses.get(name);
    if (!leader) throw new TransientError(`Partition ${partition} of ${topic} has no leader`);
    return leader;
  }

  private async send<Answer>(address: Address, ...request: Parameters<Link["send"]>): Promise<Answer> {
    if (this.isClosed) throw new TransientError("The client is closed");
    const name = nameOf(address);
    const link = this.links.get(name) ?? new Link(this.connection, address);
    this.links.set(name, link);
    try {
      return await link.send<Answer>(...request);
    } catch (error) {
      if (kindOf(error) !== "CONCURRENT_TRANSACTIONS") this.addresses.clear();
      // With no error code from the broker, the connection itself is in doubt.
      if (!kindOf(error)) link.close();
      if (!kindOf(error) && this.links.get(name) === link) this.links.delete(name);
      throw error;
    }
  }
}

function nameOf({ host, port }: Address): string {
  return `${host}:${port}`;
}

function about(topic: string, error: Error): Error {
  return kindOf(error) ? Object.assign(error, { message: `${topic}: ${messageOf(error)}` }) : error;
}
