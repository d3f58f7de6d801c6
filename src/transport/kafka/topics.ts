import { InputError, messageOf } from "../../core/errors.js";
import type { Destination } from "./batch-writer.js";
import { isTransient, kindOf, TransientError } from "./errors.js";
import type { KafkaClient } from "./kafkajs/client.js";
import { errorOfCode } from "./kafkajs/internals.js";
import { withErrorCodes } from "./kafkajs/raw-records.js";
import { retrying } from "./retry.js";

/** What to create if the topic is missing. Whatever is left out is the broker's default. */
export interface TopicPlan {
  name: string;
  partitions?: number;
  replication?: number;
  settings?: Record<string, string | undefined>;
}

export interface Topic extends Destination {
  partitions: number;
  replication: number;
  settings: Record<string, string | undefined>;
}

const TOPIC_RESOURCE = 2;
const BROKER_DEFAULT = -1;

/** Undefined if there is no such topic. */
export async function describeTopic(client: KafkaClient, name: string): Promise<Topic | undefined> {
  const partitions = await client.partitionsOf(name);
  if (!partitions) return undefined;
  const { resources } = await client
    .ask<{ resources: { configEntries: { configName: string; configValue: string }[] }[] }>("DescribeConfigs", {
      resources: [{ type: TOPIC_RESOURCE, name }],
    })
    .catch((error) => {
      throw isTransient(error) ? error : new InputError(`Could not read the settings of ${name}: ${messageOf(error)}`);
    });
  const settings = Object.fromEntries(resources[0].configEntries.map((entry) => [entry.configName, entry.configValue]));
  const sizeLimit = Number(settings["max.message.bytes"]);
  return { name, partitions: partitions.length, replication: partitions[0].replicas.length, settings, sizeLimit };
}

export async function existingTopic(client: KafkaClient, name: string): Promise<Topic> {
  const topic = await retrying(() => describeTopic(client, name), { patience: client.connection.requestTimeout });
  if (!topic) throw new InputError(`There is no topic "${name}" at ${client.connection.brokers.join()}.`);
  return topic;
}

/** Describes each topic, after creating those that are missing. The error names all that could not be created. */
export function ensureTopics(client: KafkaClient, plans: TopicPlan[]): Promise<Topic[]> {
  const created = new Set<string>();
  const attempt = async () => {
    const topics: Topic[] = [];
    const missing: TopicPlan[] = [];
    for (const plan of plans) {
      const topic = await describeTopic(client, plan.name);
      if (topic) topics.push(topic);
      else missing.push(plan);
      if (topic && created.has(topic.name)) await checkLeaders(client, topic);
    }
    if (missing.length === 0) return topics;
    for (const { name } of missing) created.add(name);
    await createTopics(client, missing);
    throw new TransientError(`The brokers do not yet list ${missing.map(({ name }) => name).join(", ")}`);
  };
  return retrying(attempt, { patience: client.connection.requestTimeout });
}

/** A new topic is listed a moment before its leaders serve it. */
async function checkLeaders(client: KafkaClient, { name, partitions }: Topic): Promise<void> {
  for (let partition = 0; partition < partitions; partition++) await client.offsetOf(name, partition, "end");
}

async function createTopics(client: KafkaClient, plans: TopicPlan[]): Promise<void> {
  const topics = plans.map(({ name, partitions = BROKER_DEFAULT, replication = BROKER_DEFAULT, settings = {} }) => ({
    topic: name,
    numPartitions: partitions,
    replicationFactor: replication,
    configEntries: Object.entries(settings).flatMap(([name, value]) => (value === undefined ? [] : { name, value })),
  }));
  const { topicErrors } = await client.askController<{
    topicErrors: { topic: string; errorCode: number; errorMessage: string | null }[];
  }>("CreateTopics", { topics, timeout: client.connection.requestTimeout }, withErrorCodes);
  const refusals = topicErrors.flatMap(({ topic, errorCode, errorMessage }) => {
    if (errorCode === 0) return [];
    const error = errorOfCode(errorCode);
    return isTransient(error) ? [] : `${topic} (${errorMessage ?? kindOf(error)})`;
  });
  if (refusals.length > 0) {
    throw new InputError(`These topics are missing, and Kafka would not create them: ${refusals.join(", ")}.`);
  }
}

/** For a topic whose records wait for people: it never expires or compacts. */
export function lastingLike(input: Topic, name: string): TopicPlan {
  const settings = { "cleanup.policy": "delete", "retention.ms": "-1", "retention.bytes": "-1" };
  return planLike(input, name, settings);
}

/** The input's partitions, replication and size limit, with further settings. */
export function planLike(input: Topic, name: string, settings: TopicPlan["settings"]): TopicPlan {
  const copied = ["max.message.bytes", "min.insync.replicas", "message.timestamp.after.max.ms"];
  return {
    name,
    partitions: input.partitions,
    replication: input.replication,
    settings: { ...settingsOf(input, copied), ...settings },
  };
}

export function settingsOf(topic: Topic, names: string[]): TopicPlan["settings"] {
  return Object.fromEntries(names.map((name) => [name, topic.settings[name]]));
}
