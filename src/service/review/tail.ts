import type { Origin } from "../../pipeline/verdict-id.js";
import type { KafkaClient } from "../../transport/kafka/kafkajs/client.js";
import type { Messages } from "../../transport/kafka/messages.js";
import { readPartition } from "../../transport/kafka/read.js";

/** Reads a topic from its start, a stretch at a time. A topic that does not exist yet is empty. */
export class Tail {
  private readonly next = new Map<number, number>();

  constructor(
    private readonly client: KafkaClient,
    private readonly topic: string,
  ) {}

  /** Visits every message that was committed before this call and that no earlier call visited. Gives their number. */
  async readOn(visit: (messages: Messages, row: number, place: Origin) => void): Promise<number> {
    const { client, topic } = this;
    let count = 0;
    for (const partition of ((await client.partitionsOf(topic)) ?? []).keys()) {
      const to = await client.offsetOf(topic, partition, "stableEnd");
      for await (const messages of readPartition(client, topic, partition, { from: this.next.get(partition), to })) {
        for (const [row, offset] of messages.offsets.entries()) visit(messages, row, { topic, partition, offset });
        count += messages.count;
      }
      this.next.set(partition, to);
    }
    return count;
  }
}

/** Offsets further apart than this are fetched separately. */
const LONGEST_SKIP = 1000;

/** The messages at these places, in the order of their partitions. One that has been deleted is left out. */
export async function* readPlaces<Wanted extends Origin>(
  client: KafkaClient,
  places: readonly Wanted[],
): AsyncGenerator<[Wanted, Buffer | null]> {
  const runs: Wanted[][] = [];
  const byPlace = (a: Origin, b: Origin) =>
    a.topic.localeCompare(b.topic) || a.partition - b.partition || a.offset - b.offset;
  for (const place of places.toSorted(byPlace)) {
    const last = runs.at(-1)?.at(-1);
    if (
      last?.topic !== place.topic ||
      last.partition !== place.partition ||
      place.offset - last.offset > LONGEST_SKIP
    ) {
      runs.push([]);
    }
    runs.at(-1)?.push(place);
  }
  for (const run of runs) {
    const wanted = new Map(run.map((place) => [place.offset, place]));
    const range = { from: run[0].offset, to: run[run.length - 1].offset + 1 };
    for await (const messages of readPartition(client, run[0].topic, run[0].partition, range)) {
      for (const [row, offset] of messages.offsets.entries()) {
        const place = wanted.get(offset);
        if (place) yield [place, messages.value(row)];
      }
    }
  }
}
