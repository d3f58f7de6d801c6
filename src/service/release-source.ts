import { stat } from "node:fs/promises";
import type { Config } from "../config/settings.js";
import { InputError, messageOf } from "../core/errors.js";
import { Reason } from "../core/outcomes.js";
import type { Encoder } from "../data/encoder.js";
import type { Logger } from "../monitor/logger.js";
import type { Monitor } from "../monitor/monitor.js";
import type { ShadowOptions } from "../pipeline/shadow/shadow.js";
import { encodePool, loadPool } from "../pool/file.js";
import { createCodec } from "../transport/codecs/codec.js";
import { persevere } from "../transport/kafka/connect.js";
import { hasMembers } from "../transport/kafka/group.js";
import type { KafkaClient } from "../transport/kafka/kafkajs/client.js";
import { readPartition } from "../transport/kafka/read.js";
import { openSieve } from "./release-follower.js";
import { offerRelease, type Release, releaseName } from "./releases.js";
import type { ServiceTopics } from "./service-topics.js";

export interface Candidate extends Release {
  encoder: Encoder;
  /** What the user should know of the shadow test. */
  notices: readonly string[];
  /** Changes when the pool's file or the rule does. */
  stamp: string;
}

/** Reads the configured pool and rule, and throws an InputError unless they work together. */
export async function readCandidate(config: Config, shadow: ShadowOptions): Promise<Candidate> {
  const stamp = await stampOf(config);
  const sieve = await openSieve(await loadPool(config.pool), config.rule, shadow);
  const { pool, rule, encoder } = sieve;
  const notices = sieve.shadow?.notices ?? [];
  return { pool: pool.version, rule: rule.text, poolFile: encodePool(pool), encoder, notices, stamp };
}

async function stampOf({ pool, rule }: Config): Promise<string> {
  const file = await stat(pool).catch(() => undefined);
  return JSON.stringify([pool, rule, file?.ino, file?.size, file?.mtimeMs]);
}

interface SourceContext {
  config: Config;
  topics: ServiceTopics;
  shadow: ShadowOptions;
  logger: Logger;
  monitor: Monitor;
}

const SAMPLED_PARTITIONS = 8;
const SAMPLED_OFFSETS = 100;
const LEAST_SAMPLE = 20;

/** Offers this replica's pool and rule to its group: at the start, and whenever they change. */
export class ReleaseSource {
  private stamp = "";
  private offered = "";

  constructor(private readonly context: SourceContext) {}

  /** A start with an earlier release is a rollback if no other replica runs. */
  start(candidate: Candidate, signal: AbortSignal): Promise<void> {
    this.stamp = candidate.stamp;
    return this.offer(candidate, signal, async (client) => !(await hasMembers(client, this.context.config.groupId)));
  }

  /**
   * A change to an earlier release is a rollback if this replica's last one is in force; otherwise the replica is
   * only catching up. `isForced` makes it one regardless. A bad release is logged and counted, and changes nothing.
   */
  async check(readConfig: () => Config, isForced: boolean, signal: AbortSignal): Promise<void> {
    const { shadow, monitor, logger } = this.context;
    try {
      const config = await this.changedConfig(readConfig, isForced);
      if (!config) return;
      const candidate = await readCandidate(config, shadow);
      await persevere(
        this.context.config,
        (client) => this.tryOnRecentRecords(client, candidate.encoder, signal),
        signal,
      );
      await this.offer(candidate, signal, (_, inForce) => isForced || inForce === this.offered);
      monitor.countReload("applied");
    } catch (error) {
      if (signal.aborted) return;
      monitor.countReload("refused");
      logger.error({ cause: messageOf(error) }, "The new pool or rule is refused, and the old ones stay");
    }
  }

  /** A file that cannot be read is reported once, as any other change is. */
  private async changedConfig(readConfig: () => Config, isForced: boolean): Promise<Config | undefined> {
    const previous = isForced ? undefined : this.stamp;
    try {
      const config = readConfig();
      this.stamp = await stampOf(config);
      return this.stamp === previous ? undefined : config;
    } catch (error) {
      this.stamp = messageOf(error);
      if (this.stamp === previous) return undefined;
      throw error;
    }
  }

  private async offer(
    candidate: Candidate,
    signal: AbortSignal,
    mayReturn: (client: KafkaClient, inForce: string) => boolean | Promise<boolean>,
  ): Promise<void> {
    const { config, topics, logger } = this.context;
    const inForce = await persevere(
      config,
      (client) => offerRelease(client, config, topics.state, candidate, (name) => mayReturn(client, name)),
      signal,
    );
    this.offered = releaseName(candidate);
    if (inForce === this.offered || signal.aborted) return;
    logger.warn(
      { given: this.offered, inForce },
      "The group has replaced this pool and rule, so it keeps the newer ones. To roll back, send SIGHUP",
    );
  }

  /** A sound pool can still be one for another topic. */
  private async tryOnRecentRecords(client: KafkaClient, encoder: Encoder, signal: AbortSignal): Promise<void> {
    const { config, topics } = this.context;
    const codec = createCodec(config, { signal });
    const faults: number[] = [];
    let detail = "they have none of its features";
    for (let partition = 0; partition < Math.min(topics.input.partitions, SAMPLED_PARTITIONS); partition++) {
      const to = await client.offsetOf(config.topic, partition, "stableEnd");
      const from = Math.max(to - SAMPLED_OFFSETS, await client.offsetOf(config.topic, partition, "start"));
      for await (const messages of readPartition(client, config.topic, partition, { from, to })) {
        const records = await codec.decode(messages, encoder);
        faults.push(...records.faults.filter((fault) => fault !== Reason.tombstone));
        detail = records.details.values().next().value ?? detail;
      }
    }
    if (faults.length < LEAST_SAMPLE || faults.includes(Reason.none)) return;
    throw new InputError(
      `The pool can judge none of the latest ${faults.length} records of ${config.topic}: ${detail}`,
    );
  }
}
