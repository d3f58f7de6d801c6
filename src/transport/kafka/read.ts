import { readBatches } from "./batch-reader.js";
import type { KafkaClient } from "./kafkajs/client.js";
import type { Messages } from "./messages.js";
import { retrying } from "./retry.js";

export interface Fetched {
  /** May be empty even though `next` has moved. */
  messages: Messages;
  next: number;
  /** The end of what is committed so far. */
  stableEnd: number;
}

const FETCH_WAIT = 500;

/** One fetch at read_committed. It waits a moment if there is nothing new. */
export async function fetchMessages(
  client: KafkaClient,
  topic: string,
  partition: number,
  from: number,
  mebibytes?: number,
): Promise<Fetched> {
  const { records, aborted, stableEnd } = await client.fetch(topic, partition, from, FETCH_WAIT, mebibytes);
  return { ...readBatches(records, aborted, from), stableEnd };
}

export interface ReadRange {
  /** The partition's first offset, by default. */
  from?: number;
  /** The present end of what is committed, by default. */
  to?: number;
  /** How long to retry a failing fetch. Not at all, by default. */
  patience?: number;
}

/** The committed messages of a partition from `from` up to `to`, with no consumer group. */
export async function* readPartition(
  client: KafkaClient,
  topic: string,
  partition: number,
  range: ReadRange = {},
): AsyncGenerator<Messages> {
  const retry = { patience: range.patience ?? 0 };
  let from = range.from ?? (await retrying(() => client.offsetOf(topic, partition, "start"), retry));
  const to = range.to ?? (await retrying(() => client.offsetOf(topic, partition, "stableEnd"), retry));
  while (from < to) {
    const { messages, next } = await retrying(() => fetchMessages(client, topic, partition, from), retry);
    const count = messages.offsets.findLastIndex((offset) => offset < to) + 1;
    if (count > 0) yield messages.slice(0, count);
    from = next;
  }
}
