import { randomBytes } from "node:crypto";
import { copyFileSync, readFileSync, writeFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { beforeAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { loadConfig, loadConnection } from "../../src/config/load.js";
import { tableOfRows } from "../../src/data/table.js";
import { produceTable } from "../../src/service/produce.js";
import { runService } from "../../src/service/run.js";
import { Codec } from "../../src/transport/codecs/codec.js";
import { decodeVerdict } from "../../src/transport/codecs/verdict.js";
import { TransientError } from "../../src/transport/kafka/errors.js";
import { GroupMember } from "../../src/transport/kafka/group.js";
import { KafkaClient } from "../../src/transport/kafka/kafkajs/client.js";
import { setOffsets } from "../../src/transport/kafka/offsets.js";
import { Transactor } from "../../src/transport/kafka/producer.js";
import { scratch } from "../support/cli.js";
import { BROKERS, createTopic, describeKafka, headerOf, javaPeer } from "../support/kafka.js";
import { checkStream } from "../support/kafka-check.js";
import { labelled, saveQuickPool } from "../support/kafka-pools.js";
import { command, progressOf, Replica, until } from "../support/kafka-service.js";
import { TestTopic } from "../support/kafka-topics.js";
import { serveAnswers } from "../support/registry.js";
import { blobs } from "../support/streams.js";

const path = scratch();
const java = javaPeer();
const versions = {};

beforeAll(async () => {
  if (!BROKERS) return;
  versions.old = await saveQuickPool(path("pool"));
  versions.new = await saveQuickPool(path("new.pool"), { seed: 2 });
});

const settingsFor = (topic, more) => ({ pool: path("pool"), brokers: BROKERS, topic: topic.name, ...more });

function serve(topic, more, options) {
  return runService(loadConfig(settingsFor(topic, { metricsPort: 0, logLevel: "silent", ...more }), {}), options);
}

/** Judges all that the topic holds, and gives the counts. */
const drain = async (topic, more) => (await serve(topic, more, { stopAtEnd: true })).outcomes;
const totalOf = (counts) => Object.values(counts).reduce((total, count) => total + count, 0);
const verdictsOf = async (topic) => (await topic.output("flagged").read()).map(({ value }) => decodeVerdict(value));
const withoutOffsets = (records) => records.map(({ offset: _, ...record }) => record);
const outputsNamed = (name) => ({
  groupId: name,
  cleanTopic: `${name}.clean`,
  flaggedTopic: `${name}.flagged`,
  deadTopic: `${name}.dead`,
});

async function topicWith(messages, options, compression) {
  const topic = await createTopic(options);
  await topic.write(messages, compression);
  return topic;
}

async function outputsOf(name) {
  const read = (output) => new TestTopic(BROKERS, `${name}.${output}`).read();
  return (await Promise.all(["clean", "flagged", "dead"].map(read))).map(withoutOffsets);
}

function startReplica(topic, more) {
  const replica = new Replica(settingsFor(topic, more));
  onTestFinished(() => replica.stop("SIGKILL"));
  return replica;
}

function spyOn(prototype, name) {
  const original = prototype[name];
  const spy = vi.spyOn(prototype, name);
  onTestFinished(() => spy.mockRestore());
  return { original, spy };
}

/** A record that is sure to be flagged, or to pass, with `padding` in a field that is no feature. */
const sure = (label, padding = "") => JSON.stringify({ x0: 4, x1: -1, x2: 0, x3: 0, label, padding });

describeKafka("run", () => {
  test("filters the demo's table as filter does, by the word of Kafka's Java consumer", async () => {
    await command(["demo", "--save", path("demo")]);
    const [pool, table] = [path("demo", "model.pool"), path("demo", "incoming.csv")];
    const counts = await checkStream({ brokers: BROKERS, java, pool, table, folder: path() });
    expect(counts.flagged).toBeGreaterThan(400);
    expect(counts.passed).toBeGreaterThan(4000);
  });

  test("gives each kind of record its outcome, and copies clean ones untouched", async () => {
    const headers = [
      ["twice", Buffer.from([0, 255])],
      ["twice", null],
    ];
    const topic = await topicWith([
      { key: Buffer.from([0, 0, 0, 0]), value: ` ${sure("a")}\n`, headers, timestamp: 1000 },
      { value: "{bad" },
      { key: "gone", value: null },
      { value: '{"label":"a"}', headers },
      { key: "stray", value: sure("zebra") },
      { value: sure(null) },
      { value: sure("a"), timestamp: -1 },
    ]);
    expect(await drain(topic)).toEqual({ passed: 2, flagged: 1, unjudged: 2, rejected: 2 });
    const input = withoutOffsets(await java.read(BROKERS, topic.name));
    const explained = { ...input[3], headers: [...headers, ["sieve_reason", Buffer.from("no-features")]] };
    expect(withoutOffsets(await java.read(BROKERS, `${topic.name}.clean`))).toEqual([
      input[0],
      input[2],
      explained,
      input[6],
    ]);
    expect(await verdictsOf(topic)).toMatchObject([
      { id: `${topic.name}:0:4`, given: "zebra", reason: "unknown-label", pool: versions.old, value: input[4].value },
    ]);
    const dead = await topic.output("dead").read();
    expect(
      dead.map((letter) => [`${letter.value}`, headerOf(letter, "sieve_reason"), headerOf(letter, "sieve_offset")]),
    ).toEqual([
      ["{bad", "undecodable", "1"],
      [sure(null), "missing-label", "5"],
    ]);
  });

  test("creates topics like the input, or names those that it may not create", async () => {
    const settings = { "cleanup.policy": "compact,delete", "retention.ms": "123456789", "max.message.bytes": "200000" };
    const topic = await createTopic({ partitions: 2, settings });
    await expect(drain(topic, { createTopics: false })).rejects.toThrow(/missing.*\.clean.*\.flagged.*\.dead/);
    await drain(topic);
    expect(await topic.output("clean").describe()).toMatchObject({ partitions: 2, settings });
    const lasting = { "cleanup.policy": "delete", "retention.ms": "-1", "retention.bytes": "-1" };
    for (const name of ["flagged", "dead"])
      expect((await topic.output(name).describe()).settings).toMatchObject(lasting);
    await expect(drain(new TestTopic(BROKERS, `${topic.name}-typo`))).rejects.toThrow("There is no topic");
  });

  test("tag mode copies flagged records to both topics, and a sample of passed ones goes for review", async () => {
    const topic = await topicWith(labelled(1000));
    const counts = await drain(topic, { mode: "tag", reviewSample: 0.1 });
    expect(withoutOffsets(await topic.output("clean").read())).toEqual(withoutOffsets(await topic.read()));
    expect(await verdictsOf(topic)).toHaveLength(counts.flagged);
    const sample = await topic.output("review").read();
    expect(Math.abs(sample.length - counts.passed / 10)).toBeLessThan(30);
    const marks = sample.map(
      (record) => `${decodeVerdict(record.value).outcome} ${headerOf(record, "sieve_review_share")}`,
    );
    expect(new Set(marks)).toEqual(new Set(["passed 0.1"]));
  });

  test("shadow arms change no byte of the outputs, and shadow mode writes none", async () => {
    const topic = await topicWith([...labelled(3000, { partitions: 3 }), { value: "{bad" }], { partitions: 3 });
    const arms = {
      arm: ["majority", "challenger:auto"],
      noise: ["ncar:0.2", "ncar:0.05"],
      challenger: path("new.pool"),
    };
    const alone = await serve(topic, { mode: "shadow", ...arms }, { stopAtEnd: true });
    await expect(topic.output("clean").describe()).rejects.toThrow("There is no topic");
    expect(await progressOf(topic)).toBe(0);
    const counts = await drain(topic);
    const beside = await serve(
      topic,
      { ...arms, ...outputsNamed(`${topic.name}-beside`), workers: 2 },
      { stopAtEnd: true },
    );
    expect(await outputsOf(`${topic.name}-beside`)).toEqual(await outputsOf(topic.name));
    expect([alone.outcomes, beside.outcomes]).toEqual([counts, counts]);
    expect(beside.shadow.trials).toEqual(alone.shadow.trials);
    expect(alone.shadow.trials.some((count) => count > 0)).toBe(true);
  });

  test("a restart goes on with what the rule had learnt", async () => {
    const topic = await topicWith(labelled(1500, { noise: 0.3 }));
    await drain(topic);
    await topic.write(labelled(500, { first: 1500 }));
    await drain(topic);
    await drain(topic, outputsNamed(`${topic.name}-whole`));
    expect(await outputsOf(topic.name)).toEqual(await outputsOf(`${topic.name}-whole`));
  });

  test("passes aborted input and markers, and leaves no lag", async () => {
    const topic = await createTopic();
    await topic.with(async (client) => {
      const transactor = await Transactor.open(client, topic.name);
      await transactor.commit(await topic.writes(labelled(10)));
      await transactor.stage(await topic.writes(labelled(20_000)));
      await transactor.end(false);
      await until(async () => (await client.offsetOf(topic.name, 0, "stableEnd")) === 20_012);
    });
    expect(totalOf(await drain(topic))).toBe(10);
    expect(await progressOf(topic)).toBe(20_012);
  });

  test("a record too large for its verdict, its dead letter or plain storage blocks nothing and can be found", async () => {
    const limit = 20_000;
    const noise = (length) => randomBytes(length);
    const topic = await topicWith(
      [
        { key: noise(limit - 200), value: sure("zebra") },
        { key: "dead", value: noise(limit - 100) },
        { value: sure("a", "x".repeat(10 * limit)) },
        { key: noise(limit - 90), value: '{"label":"a"}' },
        { value: sure("a") },
      ],
      { settings: { "max.message.bytes": String(limit) } },
    );
    expect(await drain(topic)).toEqual({ passed: 2, flagged: 1, unjudged: 1, rejected: 1 });
    expect(await verdictsOf(topic)).toMatchObject([{ offset: 0, value: null }]);
    const [letter] = await topic.output("dead").read();
    expect([`${letter.key}`, headerOf(letter, "sieve_offset"), headerOf(letter, "sieve_omitted")]).toEqual([
      "dead",
      "1",
      "true",
    ]);
    const input = withoutOffsets(await topic.read());
    expect(withoutOffsets(await java.read(BROKERS, `${topic.name}.clean`))).toEqual(input.slice(2));
  });

  test("a record that a smaller clean topic cannot hold is dead-lettered, and counted so", async () => {
    const topic = await topicWith([{ value: sure("a", randomBytes(9000).toString("hex")) }, { value: sure("a") }]);
    await createTopic({ name: `${topic.name}.clean`, settings: { "max.message.bytes": "5000" } });
    expect(await drain(topic)).toMatchObject({ passed: 1, rejected: 1 });
    expect(headerOf((await topic.output("dead").read())[0], "sieve_reason")).toBe("over-limit");
  });

  test("stops before it has dead-lettered a topic, unless told to go on", async () => {
    const topic = await topicWith(Array.from({ length: 500 }, () => ({ value: '{"other":"table"}' })));
    const replica = startReplica(topic);
    expect(await replica.exited).toBe(2);
    expect(replica.log.at(-1).msg).toMatch(/50 records in a row were rejected.*--stop-after-rejected 0/);
    expect((await topic.output("dead").read()).length).toBeLessThan(50);
    await drain(topic, { stopAfterRejected: 0 });
    expect(await topic.output("dead").read()).toHaveLength(500);
  });

  test("logs an example of each kind of trouble in the stream", async () => {
    const wrongType = JSON.stringify({ x0: "high", x1: 0, x2: 0, x3: 0, label: "a" });
    const replica = startReplica(await topicWith([wrongType, "{bad", "{bad"].map((value) => ({ value }))), {
      stopAtEnd: true,
    });
    expect(await replica.exited).toBe(0);
    expect(replica.log.filter(({ msg }) => /unreadable|rejected/.test(msg))).toMatchObject([
      { level: "warn", msg: expect.stringMatching(/"x0": 1 unreadable cell.*"high"/) },
      { level: "warn", reason: "undecodable", partition: 0, offset: 1 },
    ]);
  });

  test("takes up partitions that are added while it runs, from their start", async () => {
    const topic = await createTopic();
    const replica = startReplica(topic, { from: "latest", sessionTimeout: "2s" });
    await replica.logged(/take effect/);
    const topicPartitions = [{ topic: topic.name, count: 3 }];
    await topic.with((client) => client.askController("CreatePartitions", { topicPartitions, timeout: 30_000 }));
    await until(async () => (await topic.describe()).partitions === 3);
    await topic.write(labelled(300, { partitions: 3 }));
    await replica.until(async () => (await replica.judged()) === 300);
  });
});

describeKafka("run, when something stalls", () => {
  test("scoring slower than the session timeout causes no rebalance", async () => {
    const topic = await topicWith(labelled(800, { partitions: 2 }), { partitions: 2 });
    const decode = spyOn(Codec.prototype, "decode");
    decode.spy.mockImplementation(function (messages, encoder) {
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 10 * messages.count);
      return decode.original.call(this, messages, encoder);
    });
    const serving = spyOn(GroupMember.prototype, "serve");
    expect(totalOf(await drain(topic, { sessionTimeout: "3s" }))).toBe(800);
    expect(serving.spy).toHaveBeenCalledTimes(1);
  });

  test("a registry outage holds records back, rejects none, and does not delay a stop", async () => {
    const topic = await createTopic();
    let [schema, isDown, refusals] = ["", false, 0];
    const registry = await serveAnswers(({ method, url }, body) => {
      if (url.includes(`${topic.name}-value`)) schema = JSON.parse(body).schema;
      if (method === "POST") return [200, { id: url.includes("flagged") ? 2 : 1 }];
      refusals += Number(isDown);
      return isDown ? [503, "down"] : [200, { schema }];
    });
    await produceTable(
      tableOfRows(labelled(300).map(({ value }) => JSON.parse(value))),
      loadConnection({ brokers: BROKERS, topic: topic.name, registry }, {}),
    );
    isDown = true;
    const stopping = new AbortController();
    const stalled = serve(topic, { registry }, { signal: stopping.signal });
    await until(() => refusals > 1);
    stopping.abort();
    expect(totalOf((await stalled).outcomes)).toBe(0);
    const resumed = drain(topic, { registry });
    await until(() => refusals > 3);
    isDown = false;
    const counts = await resumed;
    expect([totalOf(counts), counts.rejected]).toEqual([300, 0]);
    expect([...(await topic.output("flagged").read())[0].value.subarray(0, 5)]).toEqual([0, 0, 0, 0, 2]);
  });

  test("it stops reading while its writes hang", async () => {
    const padded = Array.from({ length: 400 }, () => ({ value: sure("a", "x".repeat(100_000)) }));
    const topic = await topicWith(padded);
    let isFree = false;
    const [produce, fetch] = [spyOn(KafkaClient.prototype, "produce"), spyOn(KafkaClient.prototype, "fetch")];
    let isHung = false;
    produce.spy.mockImplementation(async function (id, writes) {
      isHung ||= writes.some((write) => write.topic.endsWith(".clean"));
      if (isHung) await until(() => isFree);
      return produce.original.call(this, id, writes);
    });
    const draining = drain(topic);
    await until(() => isHung);
    await sleep(1500);
    const offsets = fetch.spy.mock.calls.filter(([name]) => name === topic.name).map(([, , offset]) => offset);
    isFree = true;
    expect(Math.max(...offsets)).toBeLessThan(150);
    expect(totalOf(await draining)).toBe(400);
  });

  test.each(["before", "after"])(
    "a commit whose connection fails %s it takes effect is written and counted once",
    async (when) => {
      const topic = await topicWith(labelled(1000));
      const end = spyOn(Transactor.prototype, "end");
      end.spy.mockImplementation(async function (isCommitted) {
        // The first two store the release and the partition's start.
        const fails = end.spy.mock.calls.length === 3;
        if (!fails || when === "after") await end.original.call(this, isCommitted);
        if (fails) throw new TransientError("Closed connection");
      });
      const stopping = new AbortController();
      const onCommit = ({ source }) => source.positions.includes(999) && stopping.abort();
      const { outcomes } = await serve(topic, {}, { signal: stopping.signal, onCommit });
      expect(end.spy.mock.calls.length).toBeGreaterThan(3);
      expect(totalOf(outcomes)).toBe(1000);
      expect((await outputsOf(topic.name)).flat()).toHaveLength(1000);
    },
  );
});

describeKafka("where run starts", () => {
  test("a new group refuses outputs that hold records, until told where to start", async () => {
    const topic = await topicWith(labelled(100));
    await drain(topic);
    await expect(drain(topic, { groupId: `${topic.name}-2` })).rejects.toThrow(
      /already holds records.*--from earliest/,
    );
    expect(totalOf(await drain(topic, { groupId: `${topic.name}-2`, from: "latest" }))).toBe(0);
    expect(totalOf(await drain(topic, { groupId: `${topic.name}-3`, from: "earliest" }))).toBe(100);
    expect(totalOf(await drain(topic, { groupId: `${topic.name}-3`, from: "earliest" }))).toBe(0);
  });

  test("offsets that are gone are reported, and --from saved goes on exactly", async () => {
    const topic = await topicWith(labelled(100));
    const groupId = `labelsieve-${topic.name}`;
    await drain(topic);
    await topic.with((client) => client.askCoordinator({ group: groupId }, "DeleteGroups", [groupId]));
    await topic.write(labelled(30, { first: 100 }));
    await expect(drain(topic)).rejects.toThrow(/expired or were deleted.*--from saved/);
    expect(totalOf(await drain(topic, { from: "saved" }))).toBe(30);
  });

  test("an offset that retention has passed is reported, and one that was moved by hand is obeyed", async () => {
    const topic = await topicWith(labelled(100));
    await drain(topic);
    await topic.write(labelled(100, { first: 100 }));
    const topics = [{ topic: topic.name, partitions: [{ partition: 0, offset: 150 }] }];
    await topic.with((client) => client.ask("DeleteRecords", { topics, timeout: 30_000 }));
    await expect(drain(topic)).rejects.toThrow("is 100, but the partition now runs from 150 to 200");
    expect(totalOf(await drain(topic, { from: "earliest" }))).toBe(50);
    const moved = {
      groupId: `labelsieve-${topic.name}`,
      topic: topic.name,
      partitions: [{ partition: 0, offset: 190 }],
    };
    await topic.with((client) => setOffsets(client, moved));
    expect(totalOf(await drain(topic))).toBe(10);
  });
});

describeKafka("a new pool or rule", () => {
  const releasesIn = (verdicts) => [...new Set(verdicts.map(({ pool, rule }) => `${pool} ${rule}`))];

  test("takes effect at a logged offset; a bad one is refused; no stale replica brings the old one back", async () => {
    const topic = await createTopic({ partitions: 2 });
    let fed = 0;
    /** Gives the pools and rules that the next records are judged by. */
    const feed = async (replica) => {
      await topic.write(labelled(400, { first: fed, partitions: 2 }));
      fed += 400;
      await replica.until(async () => (await progressOf(topic)) === fed);
      return releasesIn((await verdictsOf(topic)).filter(({ offset }) => offset >= fed / 2 - 200));
    };
    const tookEffect = (replica, pool, rule, since) =>
      replica.until(() => {
        const lines = replica.log.filter((line) => line.pool === pool && line.rule === rule && line.since === since);
        return new Set(lines.map(({ partition }) => partition)).size === 2;
      });
    const refuses = async (replica, change, cause) => {
      const from = replica.log.length;
      change();
      await replica.until(() =>
        replica.log.slice(from).some((line) => /refused/.test(line.msg) && cause.test(line.cause)),
      );
    };
    const [live, yaml] = [path("live.pool"), path("live.yaml")];
    copyFileSync(path("pool"), live);
    writeFileSync(yaml, "rule: auto");
    const first = startReplica(topic, { pool: live, config: yaml, reloadInterval: "100ms" });
    expect(await feed(first)).toEqual([`${versions.old} auto`]);

    await refuses(first, () => writeFileSync(live, readFileSync(path("new.pool")).subarray(0, 999)), /cut short/);
    const renamed = blobs({ rows: 200 }).map(({ label, ...row }) => ({ ...row, kind: label }));
    await saveQuickPool(path("other.pool"), { rows: renamed, label: "kind" });
    await refuses(first, () => copyFileSync(path("other.pool"), live), /can judge none/);
    await refuses(first, () => writeFileSync(yaml, "rule: nonsense"), /nonsense/);
    expect((await first.metrics()).labelsieve_reload_refused).toBe(1);
    expect(await feed(first)).toEqual([`${versions.old} auto`]);

    copyFileSync(path("new.pool"), live);
    writeFileSync(yaml, "rule: majority");
    await tookEffect(first, versions.new, "majority", 400);
    expect(await feed(first)).toEqual([`${versions.new} majority`]);

    const stale = startReplica(topic);
    await stale.logged(/keeps the newer/);
    await stale.logged(/Joined/);
    expect(await first.stop()).toBe(0);
    expect(await feed(stale)).toEqual([`${versions.new} majority`]);

    stale.process.kill("SIGHUP");
    await tookEffect(stale, versions.old, "auto", 800);
    expect(await feed(stale)).toEqual([`${versions.old} auto`]);
  });

  test("a restart of the whole group may go back to an earlier one", async () => {
    const topic = await createTopic();
    for (const [step, rule] of ["auto", "consensus", "auto"].entries()) {
      await topic.write(labelled(200, { first: 200 * step }));
      await drain(topic, { rule });
      expect((await verdictsOf(topic)).at(-1).rule).toBe(rule);
    }
  });
});

describeKafka("produce and export", () => {
  const CSV =
    'id,x0,x1,x2,x3,label,note\n9007199254740993,4,-1,0,0,a,"one, two"\n2,4,-1,0,0,zebra,é\n3,4,-1,0,0,,none\n';

  describe.each(["json", "avro"])("as %s", (format) => {
    test("a table comes back, and so do its flags and dead letters", async () => {
      const topic = await createTopic();
      writeFileSync(path("table.csv"), CSV);
      const place = { brokers: BROKERS, topic: topic.name };
      const { stdout } = await command(["produce", path("table.csv")], { ...place, format });
      writeFileSync(path("table.avsc"), stdout);
      const avroSchema = format === "avro" ? path("table.avsc") : undefined;
      await drain(topic, { avroSchema });
      const exported = async (suffix) => {
        await command(["export"], { ...place, topic: topic.name + suffix, avroSchema, out: path("out.csv") });
        return readFileSync(path("out.csv"), "utf8");
      };
      const [table, flags, dead] = [await exported(""), await exported(".flagged"), await exported(".dead")];
      expect(table).toBe(CSV);
      expect(flags).toMatch(
        /^id,x0.*,sieve_id,.*,sieve_answer\n2,4,-1,0,0,zebra,é,test-\w+:0:1,flagged,unknown-label,.*,zebra,a,\n$/,
      );
      expect(dead).toMatch(/^sieve_reason,.*\nmissing-label,.*,test-\w+,0,2,/);
      expect((await topic.output("flagged").read())[0].value[0] === 0x7b).toBe(format === "json");
    });
  });

  test("keys go to the partitions that Java's producer picks", async () => {
    const [ours, theirs] = [await createTopic({ partitions: 7 }), await createTopic({ partitions: 7 })];
    const keys = Array.from({ length: 200 }, (_, at) => `clé-${"x".repeat(at % 9)}${at}`);
    writeFileSync(path("keys.csv"), `name,label\n${keys.map((key) => `${key},a`).join("\n")}`);
    await command(["produce", path("keys.csv")], { brokers: BROKERS, topic: ours.name, key: "name" });
    await java.write(
      BROKERS,
      theirs.name,
      "none",
      keys.map((key) => ({ key, value: "value" })),
    );
    const places = async (topic) => (await topic.read()).map(({ key, partition }) => `${key} ${partition}`);
    expect(await places(ours)).toEqual(await places(theirs));
  });

  test("export counts what it leaves out, and refuses a topic of which it can read nothing", async () => {
    const topic = await topicWith([{ value: "{bad" }, { key: "gone", value: null }]);
    const settings = { brokers: BROKERS, topic: topic.name, out: path("some.jsonl"), json: true };
    await expect(command(["export"], settings)).rejects.toMatchObject({
      code: 2,
      stderr: expect.stringMatching(/not JSON/),
    });
    await topic.write([{ value: '{"a":1}' }]);
    expect(JSON.parse((await command(["export"], settings)).stdout)).toMatchObject({
      rows: 1,
      tombstones: 1,
      unreadable: 1,
    });
  });
});
