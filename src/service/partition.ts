import { catchError, concatMap, EMPTY, fromEvent, lastValueFrom, merge, takeUntil, tap } from "rxjs";
import { clamp } from "../core/arrays.js";
import { messageOf } from "../core/errors.js";
import type { Logger } from "../monitor/logger.js";
import type { JudgedBatch, SourceBatch } from "../pipeline/batches.js";
import { Lane } from "../pipeline/lane.js";
import { sieveBatches } from "../pipeline/operator.js";
import { pull } from "../pipeline/pull.js";
import type { PartitionWrite } from "../transport/kafka/batch-writer.js";
import { withClient } from "../transport/kafka/connect.js";
import { isTransient } from "../transport/kafka/errors.js";
import type { Assignment } from "../transport/kafka/group.js";
import type { KafkaClient } from "../transport/kafka/kafkajs/client.js";
import type { Messages } from "../transport/kafka/messages.js";
import { Transactor } from "../transport/kafka/producer.js";
import { fetchMessages } from "../transport/kafka/read.js";
import { pause, retrying } from "../transport/kafka/retry.js";
import type { StoredValue } from "../transport/kafka/stored-value.js";
import { isBackfill, stageBackfill } from "./backfill.js";
import { PROMPT_SHARE } from "./pacer.js";
import { type Progress, storedProgress } from "./progress.js";
import { guardRejections } from "./rejection-guard.js";
import { releaseName } from "./releases.js";
import { Router } from "./router.js";
import { resumeOffset } from "./starting-point.js";
import type { WorkerContext } from "./worker.js";

interface KafkaBatch extends SourceBatch {
  messages: Messages;
  /** The offset after it, which may also pass markers and aborted records. */
  next: number;
  fetchedAt: number;
  /** For `pull`. */
  weight?: number;
  /** When its scoring began. */
  turn: { startedAt: number };
}

/** What fencing gave. It is all dropped after any failure, and read from Kafka again. */
interface Claim {
  client: KafkaClient;
  transactor: Transactor;
  store: StoredValue<Progress>;
  lane: Lane;
  progress: Progress;
}

/** Batches that a worker's partitions may have between fetch and commit, in all. Each may have two. */
const BATCHES_IN_HAND = 9;
/** Larger fetches mean fewer transactions for wide records. With many partitions they are smaller, to bound memory. */
const FETCH_MEBIBYTES = { least: 1, most: 2, inAll: 12 };
/** How long a commit that is under way may take once its partition is revoked. */
const GRACE = 5000;
/** Brokers limit an offset's metadata to 4 KiB. */
const LONGEST_RULE = 1000;

/**
 * Filters one input partition until it is revoked. The partition has a transactional id of its own, so its next owner
 * fences this one, and each transaction holds the outputs, the lane's state and the offset together.
 */
export class PartitionTask {
  private readonly logger: Logger;
  private readonly transactionalId: string;
  private stableEnd = 0;
  private committed = 0;
  /** Batches whose commit failed in a way that leaves its outcome open. */
  private unconfirmed: JudgedBatch<KafkaBatch>[] = [];

  constructor(
    private readonly context: WorkerContext,
    private readonly partition: number,
    private readonly assignment: Assignment,
  ) {
    this.logger = context.logger.child({ partition });
    this.transactionalId = `${context.config.groupId}-${context.config.topic}-${partition}`;
  }

  async run(): Promise<void> {
    const { revoked } = this.assignment;
    const closing = new AbortController();
    const grace = fromEvent(revoked, "abort").subscribe(() => setTimeout(() => closing.abort(), GRACE).unref());
    const serve = async (client: KafkaClient) => this.filter(await this.claim(client));
    const onRetry = (error: unknown) => this.logger.warn({ cause: messageOf(error) }, "Resuming from the last commit");
    try {
      const attempt = () => withClient(this.context.config, serve, closing.signal);
      while (!revoked.aborted) await retrying(attempt, { signal: revoked, onRetry });
    } catch (error) {
      if (!(revoked.aborted && isTransient(error))) throw error;
    } finally {
      grace.unsubscribe();
      this.context.monitor.forgetPartition(this.partition);
    }
  }

  /** The order matters: only after fencing are the offset, the state and the release final. */
  private async claim(client: KafkaClient): Promise<Claim> {
    const { context, partition, logger } = this;
    const { config } = context;
    // A worker that wakes from a long pause must not fence the partition's new owner.
    await this.assignment.confirm();
    const transactor = await Transactor.open(client, this.transactionalId, config.transactionTimeout);
    const store = storedProgress(config, context.topics.state, partition);
    const found = await store.load(client);
    const next = await resumeOffset(client, config, partition, found?.facts, logger);
    const saved = found?.facts.next === next ? found : undefined;
    if (found && !saved) logger.warn({ from: found.facts.next, to: next }, "The offset was moved: learning afresh");
    if (this.unconfirmed.at(-1)?.source.next === next) this.count(this.unconfirmed);
    this.unconfirmed = [];
    this.committed = next;
    const sieve = await context.releases.latest(client);
    const release = { pool: sieve.pool.version, rule: sieve.rule.text };
    const isKept = saved && releaseName(saved.facts) === releaseName(release);
    const progress = isKept ? saved.facts : { ...release, next, since: next, rejectedInARow: 0, hasAccepted: false };
    const claim = { client, transactor, store, progress, lane: new Lane(sieve, String(partition), saved?.bytes) };
    if (!isKept) await this.commit(claim, claim.lane.save());
    logger.info(
      { ...release, since: progress.since, offset: next },
      isKept ? "Resuming" : "A pool and rule take effect",
    );
    return claim;
  }

  /**
   * Ends when the partition is revoked or another release comes into force, and commits what is judged by then.
   * Scoring goes on during a commit, and the next commit takes all that is ready.
   */
  private async filter(claim: Claim): Promise<void> {
    const { config, outputs, releases, pacer } = this.context;
    const { revoked, partitions } = this.assignment;
    if (revoked.aborted || !releases.isInForce(claim.lane.sieve)) return;
    const router = outputs && new Router(config, outputs, this.partition);
    const ready: JudgedBatch<KafkaBatch>[] = [];
    const failures: unknown[] = [];
    const route = (batch: JudgedBatch<KafkaBatch>) => {
      router?.route(batch);
      pacer.observe(batch.records.rows, performance.now() - batch.source.turn.startedAt);
      ready.push(batch);
    };
    const commits = pull(this.fetchBatches(claim), Math.max(2, BATCHES_IN_HAND / partitions.length)).pipe(
      sieveBatches<KafkaBatch>(),
      takeUntil(merge(fromEvent(revoked, "abort"), releases.sieves)),
      tap(route),
      // Lets the commit under way end: an open transaction would hold up the outputs' readers.
      catchError((error) => {
        failures.push(error);
        ready.length = 0;
        return EMPTY;
      }),
      concatMap(() => this.commitBatches(claim, ready.splice(0), router)),
    );
    await lastValueFrom(commits, { defaultValue: undefined });
    if (failures.length > 0) throw failures[0];
  }

  private async *fetchBatches({ client, lane, progress }: Claim): AsyncGenerator<Omit<KafkaBatch, "ack">> {
    const { config, pacer } = this.context;
    const { least, most, inAll } = FETCH_MEBIBYTES;
    const size = clamp(inAll / this.assignment.partitions.length, least, most);
    for (let from = progress.next; ; ) {
      const { messages, next, stableEnd } = await fetchMessages(client, config.topic, this.partition, from, size);
      const fetchedAt = performance.now();
      this.stableEnd = stableEnd;
      this.reportLag();
      const isCaughtUp = next >= stableEnd;
      // Even with no messages the offset may have moved, and left uncommitted that would show as lag for ever.
      for (let row = 0; from < next; ) {
        const slice = messages.slice(row, row + (isCaughtUp ? pacer.promptRows : pacer.rows));
        row += slice.count;
        from = row < messages.count ? messages.offsets[row] : next;
        // Short batches must not fill the window, or slow commits would hold back the reading.
        yield { ...this.batchOf(lane, slice, from, fetchedAt), weight: isCaughtUp && from < next ? PROMPT_SHARE : 1 };
      }
      if (isCaughtUp) await pause(Math.max(0, fetchedAt + config.commitInterval - performance.now()));
    }
  }

  private batchOf(lane: Lane, messages: Messages, next: number, fetchedAt: number): Omit<KafkaBatch, "ack"> {
    const { pacer, codec } = this.context;
    const turn = { startedAt: 0 };
    const decode: KafkaBatch["decode"] = async (encoder) => {
      if (turn.startedAt === 0) await pacer.turn();
      turn.startedAt ||= performance.now();
      return codec.decode(messages, encoder);
    };
    return { lane, messages, positions: messages.offsets, next, fetchedAt, turn, decode, savesState: true };
  }

  /** The router holds just these batches only until the first `await`. */
  private async commitBatches(claim: Claim, batches: JudgedBatch<KafkaBatch>[], router?: Router): Promise<void> {
    const last = batches.at(-1);
    if (!last?.state) return;
    for (const batch of batches) guardRejections(this.context.config, claim.progress, batch);
    claim.progress.next = last.source.next;
    this.unconfirmed = batches;
    await this.commit(claim, last.state, router?.take(), batches);
    this.unconfirmed = [];
    this.count(batches);
    for (const { source } of batches) source.ack();
  }

  private async commit(
    claim: Claim,
    state: Uint8Array,
    routed: PartitionWrite[] = [],
    batches: JudgedBatch<KafkaBatch>[] = [],
  ): Promise<void> {
    const { config, monitor, outputs } = this.context;
    const { client, transactor, store, progress, lane } = claim;
    const { pool, rule, since, next } = progress;
    const metadata = JSON.stringify({ pool, rule: rule.slice(0, LONGEST_RULE), since });
    const offsets = {
      groupId: config.groupId,
      topic: config.topic,
      partitions: [{ partition: this.partition, offset: next, metadata }],
    };
    const stage = () => transactor.stage([...routed, store.write(progress, state)], offsets);
    const isOld = ({ source }: JudgedBatch<KafkaBatch>) =>
      outputs && isBackfill(outputs.topics.clean, source.messages.timestamps, config.transactionTimeout);
    const clean = routed.find(({ topic }) => topic === config.cleanTopic);
    const started = performance.now();
    let result: "committed" | "failed" = "failed";
    try {
      await (clean && batches.some(isOld)
        ? stageBackfill(client, `${this.transactionalId}-marker`, clean, stage)
        : stage());
      await transactor.end(true);
      result = "committed";
    } finally {
      monitor.countTransaction(result, (performance.now() - started) / 1000);
    }
    monitor.setStatus(this.partition, lane.judge.status());
    this.committed = next;
    this.reportLag();
  }

  private count(batches: JudgedBatch<KafkaBatch>[]): void {
    for (const batch of batches) {
      this.context.onCommit(batch);
      this.context.monitor.observeLatency((performance.now() - batch.source.fetchedAt) / 1000);
    }
  }

  /** A fetch can return after the partition has gone. */
  private reportLag(): void {
    if (!this.assignment.revoked.aborted) this.context.monitor.setLag(this.partition, this.stableEnd - this.committed);
  }
}
