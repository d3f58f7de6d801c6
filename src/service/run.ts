import { concatMap, fromEvent, interval, lastValueFrom, map, merge, NEVER, type Observable, takeUntil } from "rxjs";
import type { Config } from "../config/settings.js";
import { range } from "../core/arrays.js";
import { InputError, messageOf } from "../core/errors.js";
import { createLogger, type Logger } from "../monitor/logger.js";
import { Monitor, type Snapshot } from "../monitor/monitor.js";
import { serveMonitor } from "../monitor/server.js";
import type { JudgedBatch } from "../pipeline/batches.js";
import { addTallies, type ShadowTally } from "../pipeline/shadow/tally.js";
import { loadPool } from "../pool/file.js";
import { createCodec } from "../transport/codecs/codec.js";
import { persevere, reachBrokers, withClient } from "../transport/kafka/connect.js";
import type { KafkaClient } from "../transport/kafka/kafkajs/client.js";
import { committedOffsets } from "../transport/kafka/offsets.js";
import { pause, retrying } from "../transport/kafka/retry.js";
import { type Candidate, ReleaseSource, readCandidate } from "./release-source.js";
import { prepareTopics, type ServiceTopics, topicWarnings } from "./service-topics.js";
import { startGroup } from "./starting-point.js";
import { ThreadWorker } from "./thread-worker.js";
import { together } from "./together.js";
import { LocalWorker, type ServiceWorker, type WorkerPlan } from "./worker.js";

export interface ServiceOptions {
  /** Stops the service cleanly: commits under way end, and the workers leave the group. */
  signal?: AbortSignal;
  /** Also stop once the group has judged all that the topic held at the start. */
  stopAtEnd?: boolean;
  /** Gives the settings as they are now. Only a new pool or rule is taken from them. */
  readConfig?(): Config;
  /** Each value puts this replica's pool and rule in force, even if the group had replaced them. */
  forcedReloads?: Observable<unknown>;
  /** Called with each batch once it is committed. Only with one worker. */
  onCommit?(batch: JudgedBatch): void;
}

export interface ServiceSummary {
  /** The records that this process committed, by outcome. */
  outcomes: Record<string, number>;
  /** The totals of the shadow test, under the last pool and rule. */
  shadow?: ShadowTally;
}

const END_POLL = 100;

/** Filters a Kafka topic until it is told to stop. It outlasts broker failures; what it throws needs a person. */
export async function runService(config: Config, options: ServiceOptions = {}): Promise<ServiceSummary> {
  const service = new Service(config, options);
  const server = await serveMonitor({
    host: config.metricsHost,
    port: config.metricsPort,
    snapshots: () => service.snapshots(),
    isReady: () => service.isReady,
  });
  try {
    return await service.run(server.port);
  } finally {
    await server.close();
  }
}

class Service {
  private readonly logger: Logger;
  private readonly monitor = new Monitor();
  private readonly signal: AbortSignal;
  private workers: ServiceWorker[] = [];
  private shadow?: ShadowTally;

  constructor(
    private readonly config: Config,
    private readonly options: ServiceOptions,
  ) {
    this.logger = createLogger(config.logLevel);
    this.signal = options.signal ?? new AbortController().signal;
  }

  get isReady(): boolean {
    return this.workers.length > 0 && this.workers.every(({ isReady }) => isReady);
  }

  snapshots(): Promise<Snapshot[]> {
    return Promise.all([this.monitor, ...this.workers].map((source) => source.snapshot()));
  }

  async run(metricsPort: number): Promise<ServiceSummary> {
    const { config, logger } = this;
    const { arm, noise, challenger, shadowSample, seed } = config;
    const shadow = { arm, noise, shadowSample, seed, challenger: challenger ? await loadPool(challenger) : undefined };
    const candidate = await readCandidate(config, shadow);
    createCodec(config).checkReadable();
    try {
      const topics = await withClient(config, (client) => this.prepare(client), this.signal);
      const { topic, groupId, mode, workers } = config;
      logger.info({ topic, groupId, mode, workers, metricsPort }, "Starting");
      for (const warning of [...candidate.notices, ...topicWarnings(topics)]) logger.warn(warning);
      await this.work({ config, topics, shadow }, candidate);
    } catch (error) {
      if (!this.signal.aborted || error instanceof InputError) throw error;
      logger.info({ cause: messageOf(error) }, "Work was cut short by the stop");
    }
    const outcomes = outcomesOf(await this.snapshots());
    logger.info(outcomes, "Stopped");
    return { outcomes, shadow: this.shadow };
  }

  private async prepare(client: KafkaClient): Promise<ServiceTopics> {
    const { config, logger, signal } = this;
    await reachBrokers(client, signal);
    const topics = await prepareTopics(client, config);
    await retrying(() => startGroup(client, config, topics, logger), { signal, patience: config.requestTimeout });
    return topics;
  }

  private async work(plan: WorkerPlan, candidate: Candidate): Promise<void> {
    const { config, logger, monitor, options } = this;
    const source = new ReleaseSource({ ...plan, logger, monitor });
    await source.start(candidate, this.signal);
    this.workers = Array.from({ length: config.workers }, (_, number) =>
      config.workers === 1 ? new LocalWorker(plan, logger, options) : new ThreadWorker(plan, number),
    );
    await together(this.signal, [
      ...this.workers.map((worker) => async (signal: AbortSignal) => this.addShadow(await worker.run(signal))),
      (signal) => this.watchRelease(source, signal),
      ...(options.stopAtEnd ? [(signal: AbortSignal) => reachEnd(plan, signal)] : []),
    ]);
  }

  private addShadow(tally?: ShadowTally): void {
    if (tally) this.shadow = addTallies(this.shadow, tally);
  }

  private async watchRelease(source: ReleaseSource, signal: AbortSignal): Promise<void> {
    const { readConfig = () => this.config, forcedReloads = NEVER } = this.options;
    const { reloadInterval } = this.config;
    const ticks = reloadInterval > 0 ? interval(reloadInterval) : NEVER;
    const checks = merge(ticks.pipe(map(() => false)), forcedReloads.pipe(map(() => true))).pipe(
      concatMap((isForced) => source.check(readConfig, isForced, signal)),
      takeUntil(fromEvent(signal, "abort")),
    );
    if (!signal.aborted) await lastValueFrom(checks, { defaultValue: undefined });
  }
}

/** Ends once the group's offsets have passed the input's present end. */
async function reachEnd({ config, topics }: WorkerPlan, signal: AbortSignal): Promise<void> {
  const { groupId, topic } = config;
  const partitions = [...range(topics.input.partitions)];
  let ends: number[] | undefined;
  const watch = async (client: KafkaClient) => {
    ends ??= await Promise.all(partitions.map((partition) => client.offsetOf(topic, partition, "stableEnd")));
    const isReached = (offset: number | undefined, partition: number) => (offset ?? -1) >= (ends?.[partition] ?? 0);
    while (!(await committedOffsets(client, groupId, topic, partitions)).every(isReached))
      await pause(END_POLL, signal);
  };
  await persevere(config, watch, signal);
}

function outcomesOf(snapshots: Snapshot[]): Record<string, number> {
  const outcomes: Record<string, number> = {};
  const series = snapshots.flat().flatMap(({ name, values }) => (name === "labelsieve_records_total" ? values : []));
  for (const { labels, value } of series)
    outcomes[String(labels.outcome)] = (outcomes[String(labels.outcome)] ?? 0) + value;
  return outcomes;
}
