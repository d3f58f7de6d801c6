import type { Config } from "../config/settings.js";
import { InputError } from "../core/errors.js";
import type { KafkaClient } from "../transport/kafka/kafkajs/client.js";
import {
  describeTopic,
  ensureTopics,
  existingTopic,
  lastingLike,
  planLike,
  settingsOf,
  type Topic,
  type TopicPlan,
} from "../transport/kafka/topics.js";

export interface OutputTopics {
  clean: Topic;
  flagged: Topic;
  dead: Topic;
  review?: Topic;
}

export interface ServiceTopics {
  input: Topic;
  state: Topic;
  /** Absent in shadow mode. */
  outputs?: OutputTopics;
}

/** A hundred years. */
const ENDLESS_SEGMENT = 36_500 * 24 * 60 * 60 * 1000;
const MEBIBYTE = 1024 * 1024;

/** Finds the topics that `run` uses, and creates those that are missing. */
export async function prepareTopics(client: KafkaClient, config: Config): Promise<ServiceTopics> {
  const input = await existingTopic(client, config.topic);
  const plans = [statePlan(input, config.stateTopic)];
  if (config.mode !== "shadow") {
    const lasting = [config.flaggedTopic, config.deadTopic, ...(config.reviewSample > 0 ? [config.reviewTopic] : [])];
    plans.push(cleanPlan(input, config.cleanTopic), ...lasting.map((name) => lastingLike(input, name)));
  }
  if (!config.createTopics) await refuseMissing(client, plans);
  const [state, clean, flagged, dead, review] = await ensureTopics(client, plans);
  if (state.settings["cleanup.policy"] !== "compact" || state.partitions < 2) {
    throw new InputError(`The state topic ${state.name} needs cleanup.policy=compact and at least two partitions.`);
  }
  return { input, state, outputs: clean && { clean, flagged, dead, review } };
}

/** What the user should know of topics that were made by others. */
export function topicWarnings({ outputs }: ServiceTopics): string[] {
  if (!outputs) return [];
  const { clean, flagged, dead } = outputs;
  const isCompacted = ({ settings }: Topic) => settings["cleanup.policy"]?.includes("compact");
  const warnings = [flagged, dead]
    .filter((topic) => expires(topic) || isCompacted(topic))
    .map(({ name }) => `${name} expires or compacts its records, so they may be gone before anyone has read them`);
  if (expires(clean) && Number(clean.settings["segment.ms"]) < ENDLESS_SEGMENT) {
    warnings.push(`${clean.name} may delete a backfill's old records on arrival: set segment.ms=${ENDLESS_SEGMENT}`);
  }
  return warnings;
}

export function expires({ settings }: Topic): boolean {
  return Number(settings["retention.ms"]) >= 0 && Boolean(settings["cleanup.policy"]?.includes("delete"));
}

/**
 * Clean records keep their timestamps, and a broker deletes a segment whose newest timestamp has expired. A commit
 * marker, which bears the present time, protects a backfill's records only if it lands in their segment, and Kafka
 * starts a new one for any timestamp that is `segment.ms` past the segment's first. So segments here end by size alone.
 */
function cleanPlan(input: Topic, name: string): TopicPlan {
  const copied = ["cleanup.policy", "retention.ms", "retention.bytes", "delete.retention.ms", "min.compaction.lag.ms"];
  const segmentBytes = Math.min(Number(input.settings["segment.bytes"]) || Infinity, 100 * MEBIBYTE);
  const segments = { "segment.ms": String(ENDLESS_SEGMENT), "segment.bytes": String(segmentBytes) };
  const settings = { ...settingsOf(input, copied), ...(expires(input) && segments) };
  return planLike(input, name, { ...settings, "message.timestamp.type": "CreateTime" });
}

/** Partition 0 holds the pool and rule in force, and the others the state of the input's partitions. */
function statePlan(input: Topic, name: string): TopicPlan {
  const settings = { "cleanup.policy": "compact", "segment.bytes": String(64 * MEBIBYTE) };
  const plan = planLike(input, name, { ...settings, "max.message.bytes": String(MEBIBYTE) });
  return { ...plan, partitions: input.partitions + 1 };
}

async function refuseMissing(client: KafkaClient, plans: TopicPlan[]): Promise<void> {
  const missing: string[] = [];
  for (const { name } of plans) if (!(await describeTopic(client, name))) missing.push(name);
  if (missing.length === 0) return;
  throw new InputError(`These topics are missing, and create-topics is off: ${missing.join(", ")}.`);
}
