import type { KafkaClient } from "./kafkajs/client.js";

/** Where a group resumes in some partitions of a topic. */
export interface GroupOffsets {
  groupId: string;
  topic: string;
  partitions: { partition: number; offset: number; metadata?: string }[];
}

/** In the order of `partitions`; undefined where the group has none. */
export async function committedOffsets(
  client: KafkaClient,
  groupId: string,
  topic: string,
  partitions: number[],
): Promise<(number | undefined)[]> {
  const { responses } = await client.askCoordinator<{
    responses: { partitions: { partition: number; offset: string }[] }[];
  }>({ group: groupId }, "OffsetFetch", {
    groupId,
    topics: [{ topic, partitions: partitions.map((partition) => ({ partition })) }],
  });
  const found = responses[0].partitions.filter(({ offset }) => Number(offset) >= 0);
  const offsets = new Map(found.map(({ partition, offset }) => [partition, Number(offset)]));
  return partitions.map((partition) => offsets.get(partition));
}

/** Outside any transaction. Fails with UNKNOWN_MEMBER_ID if the group has members. */
export async function setOffsets(client: KafkaClient, { groupId, topic, partitions }: GroupOffsets): Promise<void> {
  const fields = { groupId, groupGenerationId: -1, memberId: "", topics: [{ topic, partitions }] };
  await client.askCoordinator({ group: groupId }, "OffsetCommit", fields);
}
