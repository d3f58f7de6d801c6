import type { Config } from "../config/settings.js";
import { messageOf } from "../core/errors.js";
import type { Logger } from "../monitor/logger.js";
import { Monitor, type Snapshot } from "../monitor/monitor.js";
import { ShadowMetrics } from "../monitor/shadow-metrics.js";
import type { JudgedBatch } from "../pipeline/batches.js";
import type { ShadowOptions } from "../pipeline/shadow/shadow.js";
import type { ShadowTally } from "../pipeline/shadow/tally.js";
import { type Codec, createCodec } from "../transport/codecs/codec.js";
import { persevere } from "../transport/kafka/connect.js";
import { type Assignment, GroupMember } from "../transport/kafka/group.js";
import type { KafkaClient } from "../transport/kafka/kafkajs/client.js";
import { pause } from "../transport/kafka/retry.js";
import { Pacer } from "./pacer.js";
import { PartitionTask } from "./partition.js";
import { ReleaseFollower } from "./release-follower.js";
import { storedRelease } from "./releases.js";
import type { Outputs } from "./router.js";
import type { OutputTopics, ServiceTopics } from "./service-topics.js";
import { createStreamWarnings } from "./stream-warnings.js";
import { together } from "./together.js";

/** Plain data, so that it can cross to a thread. */
export interface WorkerPlan {
  config: Config;
  topics: ServiceTopics;
  shadow: ShadowOptions;
}

/** What a worker's partitions share. */
export interface WorkerContext extends WorkerPlan {
  logger: Logger;
  monitor: Monitor;
  codec: Codec;
  pacer: Pacer;
  releases: ReleaseFollower;
  /** Absent in shadow mode. */
  outputs?: Outputs;
  onCommit(batch: JudgedBatch): void;
}

export interface ServiceWorker {
  /** Works until the signal aborts. Gives its shadow test's totals. */
  run(signal: AbortSignal): Promise<ShadowTally | undefined>;
  readonly isReady: boolean;
  snapshot(): Promise<Snapshot>;
}

const RELEASE_POLL = 1000;

/** One member of the consumer group, on the calling thread. */
export class LocalWorker implements ServiceWorker {
  isReady = false;
  private readonly monitor = new Monitor();
  private readonly shadowMetrics = new ShadowMetrics(this.monitor.registry);

  constructor(
    private readonly plan: WorkerPlan,
    private readonly logger: Logger,
    private readonly hooks: { onCommit?(batch: JudgedBatch): void; onReady?(isReady: boolean): void } = {},
  ) {}

  snapshot(): Promise<Snapshot> {
    return this.monitor.snapshot();
  }

  async run(stopped: AbortSignal): Promise<ShadowTally | undefined> {
    const onRetry = (error: unknown) => this.logger.warn({ cause: messageOf(error) }, "Rejoining the group");
    // A stop can cut short the wait for a schema registry.
    const context = await this.createContext(stopped).catch((error) =>
      stopped.aborted ? undefined : Promise.reject(error),
    );
    if (!context) return undefined;
    const member = new GroupMember(context.config);
    await together(stopped, [
      (signal) => member.run((assignment) => this.serve(context, assignment), signal, onRetry),
      (signal) => followReleases(context, signal),
    ]);
    return this.shadowMetrics.total;
  }

  private async createContext(signal: AbortSignal): Promise<WorkerContext> {
    const { plan, logger, monitor, shadowMetrics } = this;
    const { config, topics } = plan;
    const codec = createCodec(config, { signal, logger, onRegistryError: () => monitor.countRegistryError() });
    const pacer = new Pacer();
    const releases = new ReleaseFollower(storedRelease(config, topics.state), plan.shadow);
    releases.sieves.subscribe(({ pool, rule, shadow }) => {
      pacer.reset();
      monitor.usePool(pool, rule.text);
      if (shadow) shadowMetrics.use(shadow.emptyTally(), logger);
    });
    await persevere(config, (client) => releases.latest(client), signal);
    const warn = createStreamWarnings(logger);
    const onCommit = (batch: JudgedBatch) => {
      monitor.countBatch(batch.source.lane.sieve.pool, batch);
      if (batch.shadow) shadowMetrics.count(batch.shadow);
      warn(batch);
      this.hooks.onCommit?.(batch);
    };
    const outputs = topics.outputs && (await openOutputs(config, topics.outputs, codec));
    return { ...plan, logger, monitor, codec, pacer, releases, outputs, onCommit };
  }

  private async serve(context: WorkerContext, assignment: Assignment): Promise<void> {
    const { partitions } = assignment;
    this.logger.info({ partitions }, "Joined the group");
    this.monitor.countRebalance();
    this.setReady(true);
    assignment.revoked.addEventListener("abort", () => this.setReady(false));
    const taskFor = (partition: number) => (revoked: AbortSignal) =>
      new PartitionTask(context, partition, { ...assignment, revoked }).run();
    await together(assignment.revoked, partitions.map(taskFor));
  }

  private setReady(isReady: boolean): void {
    this.isReady = isReady;
    this.hooks.onReady?.(isReady);
  }
}

async function openOutputs(config: Config, topics: OutputTopics, codec: Codec): Promise<Outputs> {
  const writeFlagged = await codec.verdictWriter(topics.flagged.name, config.verdictFormat);
  const writeSampled = topics.review && (await codec.verdictWriter(topics.review.name, config.verdictFormat));
  return { topics, writeFlagged, writeSampled: writeSampled ?? writeFlagged };
}

async function followReleases({ config, releases }: WorkerContext, signal: AbortSignal): Promise<void> {
  const follow = async (client: KafkaClient) => {
    for (; !signal.aborted; await pause(RELEASE_POLL, signal)) await releases.latest(client);
  };
  await persevere(config, follow, signal);
}
