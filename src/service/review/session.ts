import { InputError } from "../../core/errors.js";
import type { IdentifiedAnswer } from "../../pipeline/review/answer.js";
import { SHARE_HEADER } from "../../pipeline/review/draw.js";
import { Ledger, type Review, type Reviewable, type ReviewSummary } from "../../pipeline/review/ledger.js";
import type { Origin } from "../../pipeline/verdict-id.js";
import { verdictId } from "../../pipeline/verdict-id.js";
import { type Codec, UnreadableValue } from "../../transport/codecs/codec.js";
import { decodeVerdict, type Verdict } from "../../transport/codecs/verdict.js";
import { BatchWriter } from "../../transport/kafka/batch-writer.js";
import type { KafkaClient } from "../../transport/kafka/kafkajs/client.js";
import type { Messages } from "../../transport/kafka/messages.js";
import { Transactor } from "../../transport/kafka/producer.js";
import { ensureTopics, existingTopic, lastingLike, type Topic } from "../../transport/kafka/topics.js";
import { decodeAnswer, decodeReviewed, encodeReviewed } from "./messages.js";
import { readPlaces, Tail } from "./tail.js";

const RECORDS_IN_A_TRANSACTION = 2000;

export interface ReviewTopics {
  flaggedTopic: string;
  reviewTopic: string;
  answersTopic: string;
  reviewedTopic: string;
}

/** A verdict and the place of its message. A record that is known only from the reviewed topic has none. */
type Entry = Reviewable & { place?: Origin };
type Unwritten = Origin & { entry: Entry; review: Review };

/**
 * Writes each reviewed record once. The reviewed topic is the only state: a session fences every earlier writer, then
 * reads what they committed, and writes only what is missing. After any error, open a new session.
 */
export class ReviewSession {
  private readonly ledger = new Ledger<Entry>(true);
  private readonly tails: Record<keyof ReviewTopics, Tail>;

  private constructor(
    private readonly client: KafkaClient,
    private readonly codec: Codec,
    topics: ReviewTopics,
    private readonly reviewed: Topic,
    private readonly transactor: Transactor,
    private readonly warn: (message: string) => void,
  ) {
    this.tails = {
      flaggedTopic: new Tail(client, topics.flaggedTopic),
      reviewTopic: new Tail(client, topics.reviewTopic),
      answersTopic: new Tail(client, topics.answersTopic),
      reviewedTopic: new Tail(client, topics.reviewedTopic),
    };
  }

  static async open(
    client: KafkaClient,
    codec: Codec,
    topics: ReviewTopics & { createTopics: boolean },
    warn: (message: string) => void,
  ): Promise<ReviewSession> {
    const flagged = await existingTopic(client, topics.flaggedTopic);
    const plans = [topics.reviewedTopic, topics.answersTopic].map((name) => lastingLike(flagged, name));
    if (topics.createTopics) await ensureTopics(client, plans);
    const reviewed = await existingTopic(client, topics.reviewedTopic);
    const transactor = await Transactor.open(client, `labelsieve-review-${reviewed.name}`);
    return new ReviewSession(client, codec, topics, reviewed, transactor, warn);
  }

  /**
   * Records `fromFiles` and then the topic's new answers. A mistake in a file stops everything before any write; one on
   * the topic is counted and skipped. Gives the figures once all is committed, or undefined if nothing was new.
   */
  async advance(fromFiles: readonly IdentifiedAnswer[]): Promise<ReviewSummary | undefined> {
    // Answers are read first, so that every verdict that they can refer to is read after them.
    const posted: [Buffer | null, string][] = [];
    await this.tails.answersTopic.readOn((messages, row, place) =>
      posted.push([messages.value(row), verdictId(place)]),
    );
    const news = posted.length + fromFiles.length + (await this.readVerdicts()) + (await this.readReviewed());
    const unwritten = fromFiles.flatMap((answer) => this.record(answer));
    for (const [value, origin] of posted) unwritten.push(...this.recordPosted(value, origin));
    await this.write(unwritten);
    return news > 0 ? this.summarise() : undefined;
  }

  summarise(): ReviewSummary {
    return this.ledger.summarise();
  }

  private async readVerdicts(): Promise<number> {
    const add = (messages: Messages, row: number, place: Origin) => {
      try {
        const { id, outcome, given, suggested } = decodeVerdict(messages.value(row) ?? Buffer.alloc(0));
        const share = outcome === "flagged" ? undefined : Number(messages.header(row, SHARE_HEADER)?.toString());
        if (share !== undefined && !(share > 0)) throw new UnreadableValue(`It has no ${SHARE_HEADER} header.`);
        this.ledger.addVerdict(id, { outcome: share ? "passed" : "flagged", given, share, place }, suggested);
      } catch (error) {
        if (!(error instanceof UnreadableValue)) throw error;
        this.warn(`Skipped ${verdictId(place)}. ${error.message}`);
      }
    };
    return (await this.tails.flaggedTopic.readOn(add)) + (await this.tails.reviewTopic.readOn(add));
  }

  private readReviewed(): Promise<number> {
    return this.tails.reviewedTopic.readOn((messages, row, place) => {
      const [id, entry] = decodeReviewed(messages.value(row), verdictId(place));
      (this.ledger.find(id) ?? this.ledger.addVerdict(id, entry)).review ??= entry.review;
    });
  }

  private record([id, answer]: IdentifiedAnswer): Unwritten[] {
    const result = this.ledger.addAnswer(id, answer);
    if (result === "unmatched")
      this.warn(`${answer.origin}: no flagged or sampled record has the id ${JSON.stringify(id)}.`);
    if (result === "conflicting") this.warn(`${answer.origin}: ${id} already has another answer, which stands.`);
    const entry = this.ledger.find(id);
    return result === "recorded" && entry?.place && entry.review
      ? [{ ...entry.place, entry, review: entry.review }]
      : [];
  }

  private recordPosted(value: Buffer | null, origin: string): Unwritten[] {
    try {
      const answer = decodeAnswer(value, origin);
      return answer ? this.record(answer) : [];
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      this.ledger.count("unreadable");
      this.warn(error.message);
      return [];
    }
  }

  private async write(unwritten: Unwritten[]): Promise<void> {
    const { reviewed, client } = this;
    const writers = Array.from(
      { length: reviewed.partitions },
      (_, partition) => new BatchWriter(reviewed, partition, client.connection.compression),
    );
    const commit = () => this.transactor.commit(writers.map((writer) => writer.take()));
    let written = 0;
    for await (const [{ partition, entry, review }, bytes] of readPlaces(client, unwritten)) {
      const verdict = decodeVerdict(bytes as Buffer);
      const add = (record: object) =>
        writers[partition % writers.length].add({
          key: verdict.id,
          value: encodeReviewed(record, verdict, entry, review),
        });
      // A record too large for the topic goes without its fields. Its id still says where it is.
      if (!add(await this.originalOf(verdict)) && !add({})) {
        throw new InputError(`${reviewed.name} has too low a size limit for the review of ${verdict.id}.`);
      }
      if (++written % RECORDS_IN_A_TRANSACTION === 0) await commit();
    }
    await commit();
  }

  private async originalOf(verdict: Verdict): Promise<object> {
    if (verdict.value === null) return {};
    return this.codec.readOriginal(verdict).catch((error) => {
      if (!(error instanceof UnreadableValue)) throw error;
      throw new InputError(
        `Cannot read the record ${verdict.id}. ${error.message} Give the format settings that run has.`,
      );
    });
  }
}
