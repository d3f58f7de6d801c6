import type { Config } from "../config/settings.js";
import { range } from "../core/arrays.js";
import { InputError } from "../core/errors.js";
import type { Logger } from "../monitor/logger.js";
import { kindOf } from "../transport/kafka/errors.js";
import type { KafkaClient } from "../transport/kafka/kafkajs/client.js";
import { committedOffsets, setOffsets } from "../transport/kafka/offsets.js";
import { readPartition } from "../transport/kafka/read.js";
import type { Topic } from "../transport/kafka/topics.js";
import { type Progress, storedProgress } from "./progress.js";
import type { ServiceTopics } from "./service-topics.js";

const BOUND_OF = { earliest: "start", latest: "stableEnd" } as const;
const CHOICES = "--from earliest to judge all that the topic holds, or --from latest to skip it";

/**
 * Gives a group with no offsets its first ones, in all partitions at once. From then on no replica takes the group for
 * a new one, and a partition without an offset is one that was added later.
 */
export async function startGroup(
  client: KafkaClient,
  config: Config,
  topics: ServiceTopics,
  logger: Logger,
): Promise<void> {
  const { groupId, topic } = config;
  const partitions = [...range(topics.input.partitions)];
  const hasOffsets = async () =>
    (await committedOffsets(client, groupId, topic, partitions)).some((offset) => offset !== undefined);
  if (await hasOffsets()) return;
  const refusal = await findRefusal(client, config, topics);
  // Another replica may have started meanwhile, and what was found be its work.
  if (await hasOffsets()) return;
  if (refusal) throw new InputError(refusal);
  if (config.from === "saved") return;
  const from = config.from ?? "earliest";
  const offsets = await Promise.all(partitions.map((partition) => client.offsetOf(topic, partition, BOUND_OF[from])));
  const starts = offsets.map((offset, partition) => ({ partition, offset }));
  await setOffsets(client, { groupId, topic, partitions: starts }).then(
    () => logger.info({ groupId, offsets }, `The group has no offsets, so it starts from the ${from}`),
    (error) => kindOf(error) === "UNKNOWN_MEMBER_ID" || Promise.reject(error),
  );
}

async function findRefusal(client: KafkaClient, config: Config, topics: ServiceTopics): Promise<string | undefined> {
  const { groupId, from } = config;
  if (from === "earliest" || from === "latest") return undefined;
  const hasState = await hasSavedProgress(client, config, topics);
  if (from === "saved") return hasState ? undefined : `${topics.state.name} holds no saved offsets. Give ${CHOICES}.`;
  if (hasState) {
    return `The offsets of the group ${groupId} have expired or were deleted. Give --from saved to go on where it stopped, ${CHOICES}.`;
  }
  for (const output of Object.values(topics.outputs ?? {})) {
    if (!(output && (await holdsRecords(client, output)))) continue;
    return `The group ${groupId} has no offsets, but ${output.name} already holds records, which could be repeated. Give ${CHOICES}.`;
  }
  return undefined;
}

async function hasSavedProgress(client: KafkaClient, config: Config, topics: ServiceTopics): Promise<boolean> {
  for (const partition of range(topics.input.partitions)) {
    if (await storedProgress(config, topics.state, partition).load(client)) return true;
  }
  return false;
}

async function holdsRecords(client: KafkaClient, { name, partitions }: Topic): Promise<boolean> {
  for (const partition of range(partitions)) {
    const to = await client.offsetOf(name, partition, "end");
    if (!(await readPartition(client, name, partition, { to }).next()).done) return true;
  }
  return false;
}

/** Where to go on in a partition. Call it after fencing, or an open transaction could yet move the offset. */
export async function resumeOffset(
  client: KafkaClient,
  { groupId, topic, from }: Config,
  partition: number,
  saved: Progress | undefined,
  logger: Logger,
): Promise<number> {
  const [committed] = await committedOffsets(client, groupId, topic, [partition]);
  const start = await client.offsetOf(topic, partition, "start");
  const end = await client.offsetOf(topic, partition, "end");
  const offset = committed ?? (saved ? (from === "saved" ? saved.next : undefined) : start);
  if (offset !== undefined && offset >= start && offset <= end) return offset;
  const place = `The offset of the group ${groupId} in partition ${partition} of ${topic}`;
  const problem =
    offset === undefined
      ? `${place} has expired or was deleted. It was ${saved?.next}, and --from saved goes on there`
      : `${place} is ${offset}, but the partition now runs from ${start} to ${end}: records were deleted`;
  if (from !== "earliest" && from !== "latest") throw new InputError(`${problem}. Give ${CHOICES}.`);
  const chosen = await client.offsetOf(topic, partition, BOUND_OF[from]);
  logger.warn({ offset: chosen }, `${problem}. Starting from the ${from} offset, as told`);
  return chosen;
}
