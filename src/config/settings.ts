import { DEFAULT_RULE, parseRule, RULE_FORMS } from "../rules/rule.js";
import {
  brokerList,
  defaulted,
  duration,
  file,
  host,
  httpUrl,
  oneOf,
  onOff,
  optional,
  parsedBy,
  repeated,
  required,
  secret,
  share,
  text,
  topicName,
  type ValuesOf,
  whole,
} from "./kinds.js";

/*
 * The one declaration of every setting. `groupId` is the flag `--group-id`, the YAML key `group-id` and the variable
 * LABELSIEVE_GROUP_ID. A secret `x` has a companion `xFile`.
 */

const rule = parsedBy(parseRule, "rule", `a rule: ${RULE_FORMS}`);
const arm = text("rule", "a rule, or challenger:RULE");
const noise = text("id:level", "a noise model and its level, such as ncar:0.1");
const format = oneOf("json", "avro");

const kafka = {
  brokers: required(brokerList, "Kafka brokers to start from"),
  topic: required(topicName, "The topic of labelled records"),
  clientId: defaulted(text("id"), "labelsieve", "The name that brokers see in logs and quotas"),
  compression: defaulted(
    oneOf("none", "gzip", "snappy", "lz4", "zstd"),
    "none",
    "How to compress what is written. Every codec is always read",
  ),
  connectionTimeout: defaulted(duration("100ms", "10m"), "10s", "The wait for a connection to a broker"),
  requestTimeout: defaulted(duration("1s", "1h"), "30s", "The wait for a broker's answer"),
};

const security = {
  tls: defaulted(onOff, "false", "Connect to brokers with TLS. Any other tls- setting turns it on"),
  tlsCa: optional(file, "PEM certificates of the authorities to trust", "Node's own list"),
  tlsCert: optional(file, "A PEM client certificate"),
  tlsKey: optional(file, "The client certificate's PEM key"),
  tlsKeyPassword: optional(secret, "The passphrase of that key"),
  tlsKeyPasswordFile: optional(file, "A file that holds the key's passphrase"),
  saslMechanism: optional(oneOf("plain", "scram-sha-256", "scram-sha-512", "oauthbearer"), "How to log in to brokers"),
  saslUsername: optional(text("name"), "The user name, or the OAuth client id"),
  saslPassword: optional(secret, "The password, or the OAuth client secret"),
  saslPasswordFile: optional(file, "A file that holds the password"),
  saslToken: optional(secret, "A token for oauthbearer"),
  saslTokenFile: optional(file, "A file that holds the token. It is read again at each login"),
  saslTokenUrl: optional(httpUrl, "An OAuth endpoint that gives tokens for the client id and secret"),
  saslScope: optional(text("scope"), "The scope to ask that endpoint for"),
};

const values = {
  format: optional(format, "The format of record values", "avro with a registry or an Avro schema, else json"),
  framing: optional(
    oneOf("bare", "registry"),
    "Whether values name their schema by a registry id",
    "registry for Avro with a registry, else bare",
  ),
  avroSchema: optional(file, "An .avsc file: the schema of bare values, or the one to read framed values as"),
  registry: optional(httpUrl, "A Confluent-style schema registry"),
  registryCa: optional(file, "PEM certificates to trust for the registry", "Node's own list"),
  registryUsername: optional(text("name"), "The user name for the registry's basic authentication"),
  registryPassword: optional(secret, "That user's password"),
  registryPasswordFile: optional(file, "A file that holds the registry's password"),
  registryToken: optional(secret, "A bearer token for the registry"),
  registryTokenFile: optional(file, "A file that holds the registry's token. It is read again at each request"),
};

const judging = {
  pool: required(file, "The pool that `train` wrote"),
  rule: defaulted(rule, DEFAULT_RULE, "When to flag a record"),
  mode: defaulted(
    oneOf("filter", "tag", "shadow"),
    "filter",
    "filter holds flagged records out of the clean topic, tag copies them to both, shadow gives only metrics",
  ),
  reloadInterval: defaulted(
    duration("0", "24h"),
    "10s",
    "How often to look for a new pool file, or a new pool or rule in the configuration file. 0 turns it off",
  ),
  stopAfterRejected: defaulted(
    whole(0, 1_000_000_000),
    "1000",
    "Stop when this many records in a row are rejected, or 50 in a partition that has never had a good one. 0 never stops",
  ),
};

const delivery = {
  groupId: optional(text("id"), "The consumer group. Shadow mode adds .shadow to it", "labelsieve-TOPIC"),
  from: optional(
    oneOf("earliest", "latest", "saved"),
    "Where a group with no usable offsets starts. saved is the offset kept in the state topic",
    "earliest, unless the outputs hold records",
  ),
  workers: defaulted(whole(1, 256), "1", "Threads, each a member of the consumer group"),
  cleanTopic: optional(topicName, "Where passed and unjudged records go", "TOPIC.clean"),
  flaggedTopic: optional(topicName, "Where verdicts on flagged records go", "TOPIC.flagged"),
  deadTopic: optional(topicName, "Where rejected records go", "TOPIC.dead"),
  stateTopic: optional(topicName, "The compacted topic that holds each partition's state", "TOPIC.state.GROUP"),
  createTopics: defaulted(onOff, "true", "Create the output topics that are missing"),
  commitInterval: defaulted(duration("0", "10s"), "50ms", "The least time between a partition's transactions"),
  verdictFormat: optional(format, "The format of verdicts", "that of the input"),
  sessionTimeout: defaulted(duration("1s", "30m"), "30s", "The silence after which the group drops a worker"),
  transactionTimeout: defaulted(
    duration("1s", "15m"),
    "30s",
    "The longest that a crashed worker's transaction can hold up readers",
  ),
};

const shadow = {
  arm: repeated(arm, "A rule to compare with the production rule. challenger:RULE uses the challenger pool"),
  noise: repeated(noise, "Noise to inject into the arms' copy of the stream"),
  challenger: optional(file, "A second pool to compare with the production pool"),
  shadowSample: defaulted(share, "1", "The share of records that the arms are measured on"),
  seed: defaulted(whole(0, 2 ** 32 - 1), "0", "Seeds the injected noise and the samples"),
  reviewSample: defaulted(share, "0", "The share of passed records that also go out for review, to measure recall"),
  reviewTopic: optional(topicName, "Where verdicts on those records go", "TOPIC.review"),
};

const monitoring = {
  metricsHost: defaulted(host, "127.0.0.1", "The address that serves /metrics, /healthz and /readyz"),
  metricsPort: defaulted(whole(0, 65_535), "9464", "Its port. 0 takes a free one, which the log names"),
  logLevel: defaulted(oneOf("debug", "info", "warn", "error", "silent"), "info", "The least level that is logged"),
};

/** For `run`, `produce`, `export` and `review`. */
export const CONNECTION_SECTIONS = { Kafka: kafka, "TLS and SASL": security, "Formats and schemas": values };
/** For `run` alone. */
export const SERVICE_SECTIONS = {
  Judging: judging,
  Delivery: delivery,
  "Shadow and review": shadow,
  Monitoring: monitoring,
};

const { flaggedTopic, createTopics } = delivery;
/** What `review` shares with `run`, beside the connection. */
export const reviewing = { flaggedTopic, reviewTopic: shadow.reviewTopic, createTopics, ...monitoring };

export const CONNECTION_SETTINGS = { ...kafka, ...security, ...values };
export const REVIEW_SETTINGS = { ...CONNECTION_SETTINGS, ...reviewing };
export const SETTINGS = { ...CONNECTION_SETTINGS, ...judging, ...delivery, ...shadow, ...monitoring };

export type ConnectionSettings = ValuesOf<typeof CONNECTION_SETTINGS>;
export type Settings = ValuesOf<typeof SETTINGS>;
export type Key = keyof Settings;

type Filled<Given, Keys extends keyof Given> = Given & Required<Pick<Given, Keys>>;

/** Plain data, so it can cross to a worker thread. Durations are in milliseconds. */
export type Connection = Filled<ConnectionSettings, "format" | "framing">;
export type Config = Connection &
  Filled<
    Settings,
    "groupId" | "cleanTopic" | "flaggedTopic" | "deadTopic" | "stateTopic" | "reviewTopic" | "verdictFormat"
  >;
export type ReviewConfig = Connection & ValuesOf<typeof REVIEW_SETTINGS>;
