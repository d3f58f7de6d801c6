import { afterAll, describe, inject } from "vitest";
import { JavaPeer } from "./kafka-java.js";
import { TestTopic } from "./kafka-topics.js";

/** The shared broker's address. Only files in test/kafka/ have one. */
export const BROKERS = inject("brokers");

/** `describe`, but skipped where Kafka cannot run. */
export const describeKafka = describe.skipIf(!BROKERS);

export function createTopic(options) {
  return TestTopic.create(BROKERS, options);
}

/** Call at the top of a test file. */
export function javaPeer() {
  const peer = new JavaPeer();
  afterAll(() => peer.close());
  return peer;
}

/** A record's header as text. */
export function headerOf(record, name) {
  return record.headers.findLast(([given]) => given === name)?.[1]?.toString();
}
