import { TransientError } from "../transport/kafka/errors.js";
import type { KafkaClient } from "../transport/kafka/kafkajs/client.js";
import { Transactor } from "../transport/kafka/producer.js";
import type { Topic } from "../transport/kafka/topics.js";
import { expires } from "./service-topics.js";

/** Whether the topic could expire a record with one of these timestamps within `soon` milliseconds. */
export function isBackfill(topic: Topic, timestamps: Float64Array, soon: number): boolean {
  if (!expires(topic)) return false;
  const horizon = Date.now() + soon - Number(topic.settings["retention.ms"]);
  for (let row = 0; row < timestamps.length; row++) if (timestamps[row] < horizon && timestamps[row] >= 0) return true;
  return false;
}

/**
 * Until its commit marker arrives, a segment that holds only expired records can be deleted, open transaction or not.
 * So after `stage` has written them, an empty transaction of another id adds a marker with the present time. Throws if
 * the broker deleted anything before that, so that the records are not committed but written again.
 */
export async function stageBackfill(
  client: KafkaClient,
  markerId: string,
  place: { topic: string; partition: number },
  stage: () => Promise<void>,
): Promise<void> {
  const readStart = () => client.offsetOf(place.topic, place.partition, "start");
  const marker = await Transactor.open(client, markerId);
  const start = await readStart();
  await stage();
  await marker.mark(place.topic, place.partition);
  // Markers are written after the answer, and this waits for them.
  await Transactor.open(client, markerId);
  if ((await readStart()) !== start) throw new TransientError(`${place.topic} deleted records during a transaction`);
}
