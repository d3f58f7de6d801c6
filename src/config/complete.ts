import { InputError } from "../core/errors.js";
import { readSecret } from "./credentials.js";
import { nameOf, variableOf } from "./names.js";
import type { Config, Connection, ConnectionSettings, Settings } from "./settings.js";

/** Fills in the defaults that depend on other settings, reads secrets, and refuses settings that contradict each other. */
export function completeConnection(given: ConnectionSettings): Connection {
  const format = given.format ?? (given.registry || given.avroSchema ? "avro" : "json");
  const connection: Connection = {
    ...given,
    tls: given.tls || Boolean(given.tlsCa || given.tlsCert || given.tlsKey),
    tlsKeyPassword: readSecret(given, "tlsKeyPassword"),
    saslPassword: readSecret(given, "saslPassword"),
    saslToken: readSecret(given, "saslToken"),
    registryPassword: readSecret(given, "registryPassword"),
    registryToken: readSecret(given, "registryToken"),
    format,
    framing: given.framing ?? (format === "avro" && given.registry ? "registry" : "bare"),
  };
  checkNeeds(connection);
  checkSasl(connection);
  return connection;
}

export function completeConfig(given: Settings): Config {
  const connection = completeConnection(given);
  const group = given.groupId ?? `labelsieve-${given.topic}`;
  // Were a shadow run to join the production group, it would take partitions and write nothing for them.
  const groupId = given.mode === "shadow" ? `${group}.shadow` : group;
  const config: Config = {
    ...given,
    ...connection,
    groupId,
    cleanTopic: given.cleanTopic ?? `${given.topic}.clean`,
    flaggedTopic: given.flaggedTopic ?? `${given.topic}.flagged`,
    deadTopic: given.deadTopic ?? `${given.topic}.dead`,
    stateTopic: given.stateTopic ?? `${given.topic}.state.${groupId.replace(/[^\w.-]/g, "_")}`,
    reviewTopic: given.reviewTopic ?? `${given.topic}.review`,
    verdictFormat: given.verdictFormat ?? connection.format,
  };
  checkTopics(config);
  return config;
}

type ConnectionKey = keyof Connection;

/** The first setting makes no sense without the second. */
const NEEDS: [ConnectionKey, ConnectionKey][] = [
  ["tlsCert", "tlsKey"],
  ["tlsKey", "tlsCert"],
  ["tlsKeyPassword", "tlsKey"],
  ["saslUsername", "saslMechanism"],
  ["saslPassword", "saslMechanism"],
  ["saslToken", "saslMechanism"],
  ["saslTokenUrl", "saslMechanism"],
  ["saslScope", "saslTokenUrl"],
  ["registryCa", "registry"],
  ["registryUsername", "registry"],
  ["registryUsername", "registryPassword"],
  ["registryPassword", "registryUsername"],
  ["registryToken", "registry"],
];

function need(connection: Connection, asker: string, key: ConnectionKey): void {
  if (connection[key]) return;
  const ways = /(Password|Token)$/.test(key) ? `${variableOf(key)} or ${nameOf(key)}-file` : nameOf(key);
  throw new InputError(`${asker} needs ${ways}, which is not set.`);
}

function checkNeeds(connection: Connection): void {
  for (const [key, needed] of NEEDS) if (connection[key]) need(connection, nameOf(key), needed);
  if (connection.format === "avro" && connection.framing === "registry")
    need(connection, 'framing "registry"', "registry");
  if (connection.registryToken && connection.registryUsername) {
    throw new InputError("Set registry-username or registry-token, not both.");
  }
}

function checkSasl(connection: Connection): void {
  const { saslMechanism, saslTokenUrl } = connection;
  if (!saslMechanism) return;
  const usesToken = saslMechanism === "oauthbearer" && !saslTokenUrl;
  const keys: ConnectionKey[] = usesToken ? ["saslToken"] : ["saslUsername", "saslPassword"];
  for (const key of keys) need(connection, `sasl-mechanism "${saslMechanism}"`, key);
}

/** An output that is also the input would feed the service its own records for ever. */
function checkTopics(config: Config): void {
  const owners = new Map<unknown, string>();
  for (const [key, topic] of Object.entries(config).filter(([key, topic]) => /topic$/i.test(key) && topic)) {
    if (String(topic).length > 249)
      throw new InputError(`${nameOf(key)} would be "${topic}", which is too long for Kafka. Set it.`);
    const owner = owners.get(topic);
    if (owner) throw new InputError(`${nameOf(key)} is "${topic}", and so is ${owner}. Each needs a topic of its own.`);
    owners.set(topic, nameOf(key));
  }
}
