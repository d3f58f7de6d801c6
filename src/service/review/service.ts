import type { ReviewConfig } from "../../config/settings.js";
import { InputError, messageOf } from "../../core/errors.js";
import type { Table } from "../../data/chunk.js";
import { REVIEW_COLUMNS } from "../../pipeline/review/answer.js";
import type { ReviewSummary } from "../../pipeline/review/ledger.js";
import { Sheet } from "../../pipeline/review/sheet.js";
import { answersOf } from "../../pipeline/review/tables.js";
import { createCodec } from "../../transport/codecs/codec.js";
import { reachBrokers, withClient } from "../../transport/kafka/connect.js";
import type { KafkaClient } from "../../transport/kafka/kafkajs/client.js";
import { pause, retrying } from "../../transport/kafka/retry.js";
import { ReviewSession, type ReviewTopics } from "./session.js";

const LOOK_EVERY = 1000;

export interface TopicReview extends Partial<Pick<ReviewTopics, "answersTopic" | "reviewedTopic">> {
  /** Answers to record besides those on the answers topic. */
  tables?: readonly Table[];
  /** Keeps reading until this aborts. Without it, the review ends at the topics' present end. */
  followUntil?: AbortSignal;
  /** Called with the new figures after each commit. */
  onSummary?(summary: ReviewSummary): void;
  warn(message: string): void;
}

function topicsOf(topic: string, given: Partial<ReviewTopics>): ReviewTopics {
  const topics = {
    flaggedTopic: given.flaggedTopic ?? `${topic}.flagged`,
    reviewTopic: given.reviewTopic ?? `${topic}.review`,
    answersTopic: given.answersTopic ?? `${topic}.answers`,
    reviewedTopic: given.reviewedTopic ?? `${topic}.reviewed`,
  };
  const names = [topic, ...Object.values(topics)];
  const repeated = names.find((name, at) => names.indexOf(name) !== at);
  if (repeated) throw new InputError(`The topic ${repeated} is given two jobs. Each needs a topic of its own.`);
  return topics;
}

async function readAnswers(tables: readonly Table[]) {
  const sheets = await Promise.all(tables.map((table) => Sheet.open(table)));
  const nameless = sheets.find((sheet) => !sheet.has("id"));
  if (nameless) throw new InputError(`${nameless.table.name} has no column ${REVIEW_COLUMNS.id} of verdict ids.`);
  return answersOf(sheets);
}

/** Joins answers to a topic's verdicts, writes each reviewed record once, and measures precision and recall. */
export async function reviewTopic(config: ReviewConfig, options: TopicReview): Promise<ReviewSummary> {
  const { followUntil: signal, warn, onSummary } = options;
  const topics = topicsOf(config.topic, { ...config, ...options });
  const fromFiles = await readAnswers(options.tables ?? []);
  const codec = createCodec(config, { signal });
  codec.checkReadable();

  async function runSession(client: KafkaClient): Promise<ReviewSummary> {
    const session = await ReviewSession.open(client, codec, { ...topics, createTopics: config.createTopics }, warn);
    let summary = (await session.advance(fromFiles)) ?? session.summarise();
    onSummary?.(summary);
    while (signal && !signal.aborted) {
      await pause(LOOK_EVERY, signal);
      summary = (await session.advance([])) ?? summary;
      onSummary?.(summary);
    }
    return summary;
  }

  await withClient(config, (client) => reachBrokers(client, signal));
  return retrying(() => withClient(config, runSession), {
    signal,
    patience: signal ? undefined : config.requestTimeout,
    onRetry: (error) => warn(`Starting again from what is committed: ${messageOf(error)}`),
  });
}
