import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { AclOperationTypes, AclPermissionTypes, AclResourceTypes, ResourcePatternTypes } from "kafkajs";
import { afterAll, beforeAll, describe, expect, test, vi } from "vitest";
import { Broker, freePort } from "../../scripts/kafka/broker.js";
import { loadConfig, loadConnection } from "../../src/config/load.js";
import { InputError } from "../../src/core/errors.js";
import { runService } from "../../src/service/run.js";
import { reachBrokers, withClient } from "../../src/transport/kafka/connect.js";
import { KafkaClient } from "../../src/transport/kafka/kafkajs/client.js";
import { scratch } from "../support/cli.js";
import { describeKafka } from "../support/kafka.js";
import { labelled, saveQuickPool } from "../support/kafka-pools.js";
import { command, until } from "../support/kafka-service.js";
import { TestTopic } from "../support/kafka-topics.js";
import { serveAnswers } from "../support/registry.js";

const path = scratch();
const PASSWORD = "a secret, with = and é";
const ports = { TLS: 0, SASL: 0 };
let broker: Broker;

function makeCertificate(name, ...options) {
  const files = ["-keyout", path(`${name}.key`), "-out", path(`${name}.pem`)];
  const key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256"];
  execFileSync("openssl", ["req", "-x509", ...key, ...files, "-subj", `/CN=${name}`, ...options], { stdio: "pipe" });
}

/** Listeners for client certificates and for SASL over TLS, access control, and quick retention and compaction. */
async function startStrictBroker() {
  makeCertificate("authority", "-nodes");
  const signed = ["-CA", path("authority.pem"), "-CAkey", path("authority.key")];
  makeCertificate("broker", "-nodes", ...signed, "-addext", "subjectAltName=IP:127.0.0.1");
  makeCertificate("client", ...signed, "-passout", `pass:${PASSWORD}`);
  writeFileSync(path("keystore.pem"), `${readFileSync(path("broker.key"))}${readFileSync(path("broker.pem"))}`);
  Object.assign(ports, { TLS: await freePort(), SASL: await freePort() });
  const login = (name, options = "") => `org.apache.kafka.common.security.${name}LoginModule required ${options};`;
  const scram = ["SCRAM-SHA-256", "SCRAM-SHA-512"];
  return Broker.start({
    listeners: { TLS: { protocol: "SSL", port: ports.TLS }, SASL: { protocol: "SASL_SSL", port: ports.SASL } },
    formatArguments: [
      ...scram.map((name) => `${name}=[name=admin,password=scram-secret]`),
      `${scram[1]}=[name=limited,password=scram-secret]`,
    ].flatMap((user) => ["--add-scram", user]),
    settings: {
      "ssl.keystore.type": "PEM",
      "ssl.keystore.location": path("keystore.pem"),
      "ssl.truststore.type": "PEM",
      "ssl.truststore.location": path("authority.pem"),
      "listener.name.tls.ssl.client.auth": "required",
      "listener.name.sasl.sasl.enabled.mechanisms": ["PLAIN", "OAUTHBEARER", ...scram].join(),
      "listener.name.sasl.plain.sasl.jaas.config": login("plain.Plain", 'user_admin="plain-secret"'),
      "listener.name.sasl.scram-sha-256.sasl.jaas.config": login("scram.Scram"),
      "listener.name.sasl.scram-sha-512.sasl.jaas.config": login("scram.Scram"),
      "listener.name.sasl.oauthbearer.sasl.jaas.config": login("oauthbearer.OAuthBearer"),
      "listener.name.sasl.oauthbearer.connections.max.reauth.ms": 4000,
      "authorizer.class.name": "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
      "super.users": "User:ANONYMOUS;User:admin;User:CN=client",
      "log.initial.task.delay.ms": 0,
      "log.retention.check.interval.ms": 200,
      "log.cleaner.backoff.ms": 200,
    },
  });
}

/** Unsigned, which Kafka's default validator accepts. */
function tokenFor(seconds) {
  const now = Math.floor(Date.now() / 1000);
  const parts = [{ alg: "none" }, { sub: "admin", iat: now - 100, exp: now + seconds }];
  return `${parts.map((part) => Buffer.from(JSON.stringify(part)).toString("base64url")).join(".")}.`;
}

const overTls = (listener, more) => ({
  brokers: `127.0.0.1:${ports[listener]}`,
  tlsCa: path("authority.pem"),
  ...more,
});
const asUser = (saslMechanism, saslUsername = "admin") => overTls("SASL", { saslMechanism, saslUsername });
const password = (text) => ({ LABELSIEVE_SASL_PASSWORD: text });

async function drain(topic, settings, environment = {}) {
  const flags = { pool: path("pool"), brokers: broker.address, topic: topic.name, metricsPort: 0, logLevel: "silent" };
  const { outcomes } = await runService(loadConfig({ ...flags, ...settings }, environment), { stopAtEnd: true });
  return Object.values(outcomes).reduce((total, count) => total + count, 0);
}

async function filledTopic(options) {
  const topic = await TestTopic.create(broker.address, options);
  await topic.write(labelled(200));
  return topic;
}

describeKafka("on a broker of its own", () => {
  beforeAll(async () => {
    await saveQuickPool(path("pool"));
    broker = await startStrictBroker();
  });
  afterAll(() => broker?.stop());

  describe("run logs in", () => {
    test("with a client certificate whose key has a passphrase", async () => {
      const settings = overTls("TLS", { tlsCert: path("client.pem"), tlsKey: path("client.key") });
      expect(await drain(await filledTopic(), settings, { LABELSIEVE_TLS_KEY_PASSWORD: PASSWORD })).toBe(200);
    });

    test.each(["plain", "scram-sha-256", "scram-sha-512"])("with TLS and %s", async (mechanism) => {
      expect(await drain(await filledTopic(), asUser(mechanism), password(`${mechanism.slice(0, 5)}-secret`))).toBe(
        200,
      );
    });

    test("with a token in a file", async () => {
      writeFileSync(path("token"), `${tokenFor(3600)}\n`);
      const settings = overTls("SASL", { saslMechanism: "oauthbearer", saslTokenFile: path("token") });
      expect(await drain(await filledTopic(), settings)).toBe(200);
    });

    test("again, on the same connection, when its session has run out", async () => {
      const { name } = await filledTopic();
      const settings = overTls("SASL", { topic: name, saslMechanism: "oauthbearer" });
      await withClient(loadConnection(settings, { LABELSIEVE_SASL_TOKEN: tokenFor(3600) }), async (client) => {
        for (const wait of [0, 0, 0, 4100, 0]) {
          await sleep(wait);
          expect(await client.offsetOf(name, 0, "end")).toBe(200);
        }
      });
    });

    test("with one token from an OAuth endpoint for all its connections", async () => {
      const requests = [];
      const saslTokenUrl = await serveAnswers(({ headers }, body) => {
        requests.push([decodeURIComponent(atob(headers.authorization.slice("Basic ".length))), body]);
        return [200, { access_token: tokenFor(3600), expires_in: 3600 }];
      });
      const settings = { ...asUser("oauthbearer"), saslTokenUrl, saslScope: "kafka" };
      expect(await drain(await filledTopic(), settings, password(PASSWORD))).toBe(200);
      expect(requests).toEqual([[`admin:${PASSWORD}`, "grant_type=client_credentials&scope=kafka"]]);
    });
  });

  describe("a refused login names its cause", () => {
    const reach = (settings, environment = {}) =>
      withClient(loadConnection({ topic: "any", ...settings }, environment), reachBrokers).catch((error) => error);

    test("and never the secret", async () => {
      const settings = {
        ...asUser("scram-sha-512"),
        topic: "any",
        pool: path("pool"),
        metricsPort: 0,
        logLevel: "debug",
      };
      const { code, stderr } = await command(["run"], settings, password("not-the-secret")).catch((error) => error);
      expect([code, stderr]).toEqual([2, expect.stringMatching(/invalid credentials/)]);
      expect(stderr).not.toContain("not-the-secret");
    });

    test.each([
      ["an unknown authority", () => ({ brokers: `127.0.0.1:${ports.SASL}`, tls: true }), {}, /certificate/],
      [
        "an expired token",
        () => overTls("SASL", { saslMechanism: "oauthbearer" }),
        { LABELSIEVE_SASL_TOKEN: tokenFor(-50) },
        /refused the token/,
      ],
    ])("%s", async (_, settings, environment, cause) => {
      const error = await reach(settings(), environment);
      expect([error.constructor, error.message]).toEqual([InputError, expect.stringMatching(cause)]);
    });

    test.each([
      ["no TLS", () => ({ brokers: `127.0.0.1:${ports.SASL}` }), /expect no TLS/],
      ["no client certificate", () => overTls("TLS"), /certificate|expect TLS/],
    ])("%s", async (_, settings, cause) => {
      expect((await reach({ ...settings(), connectionTimeout: "1s" })).message).toMatch(cause);
    });
  });

  test("run needs only the rights that docs/stream.md lists, and names the topics that it may not create", async () => {
    const topic = await filledTopic();
    const { TOPIC, GROUP, TRANSACTIONAL_ID } = AclResourceTypes;
    const grant = (resourceType, resourceName, ...operations) => {
      const rule = { resourceType, resourceName, resourcePatternType: ResourcePatternTypes.PREFIXED, host: "*" };
      const allowed = { ...rule, principal: "User:limited", permissionType: AclPermissionTypes.ALLOW };
      const creations = operations.map((name) => ({ ...allowed, operation: AclOperationTypes[name] }));
      return topic.with((client) => client.ask("CreateAcls", { creations }));
    };
    const attempt = () =>
      drain(topic, asUser("scram-sha-512", "limited"), password("scram-secret")).catch((error) => error.message);
    expect(await attempt()).toMatch(new RegExp(`${topic.name}: Not authorized`));
    await grant(TOPIC, topic.name, "READ", "DESCRIBE_CONFIGS");
    await grant(TOPIC, `${topic.name}.`, "WRITE");
    await grant(GROUP, `labelsieve-${topic.name}`, "READ");
    await grant(TRANSACTIONAL_ID, `labelsieve-${topic.name}-`, "WRITE");
    await expect.poll(attempt, { timeout: 60_000 }).toMatch(/would not create.*\.clean.*\.dead.*\.flagged/);
    await grant(TOPIC, `${topic.name}.`, "CREATE");
    await expect.poll(attempt, { timeout: 60_000 }).toBe(200);
  });

  test("a month-old backfill outlives a day's retention, though a plain copy of the topic loses it", async () => {
    const day = 24 * 60 * 60 * 1000;
    const settings = { "retention.ms": String(day) };
    const topic = await TestTopic.create(broker.address, { settings });
    const plain = await TestTopic.create(broker.address, { settings });
    const old = labelled(200).map((record) => ({ ...record, timestamp: Date.now() - 30 * day }));
    // The last record is fresh, which keeps the input itself from expiring.
    await topic.write([...old, { value: "{bad" }]);
    // The broker's check falls between the first records and their commit.
    const produce = KafkaClient.prototype.produce;
    const spy = vi.spyOn(KafkaClient.prototype, "produce").mockImplementation(async function (id, writes) {
      await produce.call(this, id, writes);
      const clean = writes.find((write) => write.topic.endsWith(".clean"));
      if (clean) await until(() => this.offsetOf(clean.topic, 0, "start"));
    });
    await drain(topic, { mode: "tag" }).finally(() => spy.mockRestore());
    await drain(topic, { mode: "tag", groupId: plain.name, cleanTopic: plain.name, from: "earliest" });
    await until(() => plain.with((client) => client.offsetOf(plain.name, 0, "start")));
    expect((await topic.output("clean").read()).map(({ timestamp }) => timestamp)).toEqual(
      old.map(({ timestamp }) => timestamp),
    );
    expect((await topic.output("flagged").read()).length).toBeGreaterThan(0);
  });

  test("a compacted input is read across its gaps, and compacted state is restored", async () => {
    const settings = { "cleanup.policy": "compact", "segment.ms": "1", "min.cleanable.dirty.ratio": "0" };
    const topic = await TestTopic.create(broker.address, { settings });
    const state = await TestTopic.create(broker.address, { settings, partitions: 2 });
    let fed = 0;
    const feed = async () => {
      await topic.write(labelled(100, { first: fed }));
      fed += 100;
    };
    for (let round = 0; round < 3; round++) await feed();
    await until(async () => (await topic.read()).length === 120);
    expect(await drain(topic, { stateTopic: state.name })).toBe(120);
    await until(async () => (await state.read()).find(({ partition }) => partition === 1).offset > 0);
    await feed();
    expect(await drain(topic, { stateTopic: state.name })).toBe(100);
  });
});
