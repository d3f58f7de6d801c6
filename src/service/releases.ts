import type { Config } from "../config/settings.js";
import type { KafkaClient } from "../transport/kafka/kafkajs/client.js";
import { Transactor } from "../transport/kafka/producer.js";
import { StoredValue } from "../transport/kafka/stored-value.js";
import type { Topic } from "../transport/kafka/topics.js";

/*
 * A release is a pool and a rule. The one in force is kept in the state topic, pool file and all, and every worker of
 * the group judges by that one, whatever files its own replica has. So no rebalance can bring an older one back.
 */

/** Stored beside the pool file's bytes. */
export interface ReleaseFacts {
  pool: string;
  rule: string;
  /** The names of releases that were in force before. */
  earlier: string[];
}

export interface Release extends Omit<ReleaseFacts, "earlier"> {
  poolFile: Uint8Array;
}

const REMEMBERED = 200;

export function releaseName({ pool, rule }: Pick<Release, "pool" | "rule">): string {
  return `${pool} ${rule}`;
}

export function storedRelease({ groupId, topic }: Config, state: Topic): StoredValue<ReleaseFacts> {
  return new StoredValue(state, 0, `${groupId}/${topic}/release`);
}

/**
 * Puts a release in force, and gives the name of the one that then is. One that has been replaced before may be a
 * rollback or just a replica's stale file, so `mayReturn` decides, given the name of the one in force.
 */
export async function offerRelease(
  client: KafkaClient,
  config: Config,
  state: Topic,
  release: Release,
  mayReturn: (inForce: string) => boolean | Promise<boolean>,
): Promise<string> {
  const name = releaseName(release);
  const store = storedRelease(config, state);
  const stands = async (facts: ReleaseFacts) =>
    releaseName(facts) === name || (facts.earlier.includes(name) && !(await mayReturn(releaseName(facts))));
  const transactionalId = `${config.groupId}-${config.topic}-release`;
  // Opening first fences any other replica that is between this read and its write.
  const transactor = await Transactor.open(client, transactionalId, config.transactionTimeout);
  const current = (await store.load(client))?.facts;
  if (current && (await stands(current))) return releaseName(current);
  const earlier = current ? [...new Set([releaseName(current), ...current.earlier])].slice(0, REMEMBERED) : [];
  await transactor.commit([store.write({ pool: release.pool, rule: release.rule, earlier }, release.poolFile)]);
  return name;
}
