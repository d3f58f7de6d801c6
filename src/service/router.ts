import type { Config } from "../config/settings.js";
import { InputError } from "../core/errors.js";
import { Outcome, REASONS, Reason } from "../core/outcomes.js";
import type { JudgedBatch, SourceBatch } from "../pipeline/batches.js";
import { createDraw, SHARE_HEADER } from "../pipeline/review/draw.js";
import { verdictId } from "../pipeline/verdict-id.js";
import { SCHEMA_HEADER } from "../transport/codecs/framing.js";
import { type Verdict, verdictAt } from "../transport/codecs/verdict.js";
import { BatchWriter, type PartitionWrite } from "../transport/kafka/batch-writer.js";
import type { Header, Messages } from "../transport/kafka/messages.js";
import type { Topic } from "../transport/kafka/topics.js";
import { HEADERS } from "./headers.js";
import { expires, type OutputTopics } from "./service-topics.js";

export type VerdictWriter = (verdict: Verdict) => Buffer;

export interface Outputs {
  topics: OutputTopics;
  writeFlagged: VerdictWriter;
  writeSampled: VerdictWriter;
}

type Batch = JudgedBatch<SourceBatch & { messages: Messages }>;

const LONGEST_DETAIL = 300;

/** One partition of an output topic. */
class Outlet {
  readonly writer: BatchWriter;
  private readonly expires: boolean;

  constructor(
    readonly topic: Topic,
    inputPartition: number,
    config: Config,
  ) {
    this.writer = new BatchWriter(topic, inputPartition % topic.partitions, config.compression);
    this.expires = expires(topic);
  }

  /** The record's own time, so that a replay gives the same bytes; but not where an old time would get it deleted. */
  timeOf(messages: Messages, row: number): number {
    return this.expires ? Date.now() : messages.timestamps[row];
  }
}

/**
 * Sends each record of one input partition to its topic, and always to the same partition there, which keeps a key's
 * records in order. No record is too large to route: what does not fit is left out, and its origin says where it is.
 */
export class Router {
  private readonly clean: Outlet;
  private readonly flagged: Outlet;
  private readonly dead: Outlet;
  private readonly review?: Outlet;
  private readonly draw: ReturnType<typeof createDraw>;

  constructor(
    private readonly config: Config,
    private readonly outputs: Outputs,
    private readonly partition: number,
  ) {
    const { clean, flagged, dead, review } = outputs.topics;
    this.clean = new Outlet(clean, partition, config);
    this.flagged = new Outlet(flagged, partition, config);
    this.dead = new Outlet(dead, partition, config);
    this.review = review && new Outlet(review, partition, config);
    this.draw = createDraw(config.reviewSample, config.seed, partition);
  }

  /** A record that does not fit the clean topic becomes a rejected one in `batch`, so that it is counted as such. */
  route(batch: Batch): void {
    const { outcomes } = batch.verdicts;
    const { review } = this;
    const isDrawn = review && this.draw(batch.source.positions);
    for (let row = 0; row < outcomes.length; row++) {
      if (outcomes[row] === Outcome.flagged) this.flag(batch, row);
      else if (outcomes[row] === Outcome.rejected || !this.pass(batch, row)) this.reject(batch, row);
      else if (review && outcomes[row] === Outcome.passed && isDrawn?.(row)) this.sample(review, batch, row);
    }
  }

  /** All that was routed since the last call. */
  take(): PartitionWrite[] {
    return [this.clean, this.flagged, this.dead, this.review].flatMap((outlet) => outlet?.writer.take() ?? []);
  }

  private pass({ source: { messages }, verdicts, records }: Batch, row: number): boolean {
    const { writer, topic } = this.clean;
    const isExplained = verdicts.outcomes[row] === Outcome.unjudged && verdicts.reasons[row] !== Reason.tombstone;
    if (isExplained && writer.copy(messages, row, [[HEADERS.reason, REASONS[verdicts.reasons[row]]]])) return true;
    if (writer.copy(messages, row)) return true;
    verdicts.outcomes[row] = Outcome.rejected;
    verdicts.reasons[row] = Reason["over-limit"];
    records.details.set(row, `It is over the limit of ${topic.name}, ${topic.sizeLimit} bytes.`);
    return false;
  }

  private flag(batch: Batch, row: number): void {
    this.writeVerdict(this.flagged, this.outputs.writeFlagged, batch, row);
    if (this.config.mode === "tag") this.clean.writer.copy(batch.source.messages, row);
  }

  private sample(review: Outlet, batch: Batch, row: number): void {
    this.writeVerdict(review, this.outputs.writeSampled, batch, row, [[SHARE_HEADER, `${this.config.reviewSample}`]]);
  }

  private writeVerdict(outlet: Outlet, write: VerdictWriter, batch: Batch, row: number, headers?: Header[]): void {
    const { messages, lane } = batch.source;
    const { pool, rule } = lane.sieve;
    const { topic } = this.config;
    const { partition } = this;
    const offset = messages.offsets[row];
    const verdict = verdictAt(pool, batch, row, {
      id: verdictId({ topic, partition, offset }),
      topic,
      partition,
      offset,
      rule: rule.text,
      pool: pool.version,
      value: messages.value(row),
      schemaHeader: messages.header(row, SCHEMA_HEADER),
    });
    const key = messages.key(row);
    const timestamp = outlet.timeOf(messages, row);
    if (outlet.writer.add({ key, value: write(verdict), headers, timestamp })) return;
    const given = verdict.given.slice(0, LONGEST_DETAIL);
    const value = write({ ...verdict, given, value: null, schemaHeader: undefined });
    addWithoutRecord(outlet, key, { value, headers, timestamp });
  }

  private reject({ source: { messages }, verdicts, records }: Batch, row: number): void {
    const reason = REASONS[verdicts.reasons[row]];
    const headers: Header[] = [
      [HEADERS.reason, reason],
      [HEADERS.detail, records.details.get(row)?.slice(0, LONGEST_DETAIL) ?? reason],
      [HEADERS.topic, this.config.topic],
      [HEADERS.partition, String(this.partition)],
      [HEADERS.offset, String(messages.offsets[row])],
    ];
    const timestamp = this.dead.timeOf(messages, row);
    if (this.dead.writer.copy(messages, row, headers, timestamp)) return;
    headers.push([HEADERS.omitted, "true"]);
    addWithoutRecord(this.dead, messages.key(row), { value: "", headers, timestamp });
  }
}

/** Keeps the key, unless the key is what does not fit. */
function addWithoutRecord(
  { writer, topic }: Outlet,
  key: Buffer | null,
  message: { value: Buffer | string; headers?: Header[]; timestamp: number },
): void {
  if (writer.add({ ...message, key }) || writer.add({ ...message, key: null })) return;
  throw new InputError(`The max.message.bytes of ${topic.name}, ${topic.sizeLimit}, is too small for any message.`);
}
