import { createHash } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, onTestFinished, test } from "vitest";
import { Broker } from "../../scripts/kafka/broker.js";
import { createRandom, randomBelow, shuffle } from "../../src/core/random.js";
import { readBatches } from "../../src/transport/kafka/batch-reader.js";
import { KafkaClient } from "../../src/transport/kafka/kafkajs/client.js";
import { Producer } from "../../src/transport/kafka/producer.js";
import { retrying } from "../../src/transport/kafka/retry.js";
import { scratch } from "../support/cli.js";
import { describeKafka, javaPeer } from "../support/kafka.js";
import { labelled, saveQuickPool } from "../support/kafka-pools.js";
import { command, progressOf, Replica, until } from "../support/kafka-service.js";
import { TestTopic } from "../support/kafka-topics.js";

// `npm run test:faults` runs the long form. FAULT_SEED picks the faults' order, victims and moments,
// and FAULT_BROKERS the size of the cluster.
const SEED = process.env.FAULT_SEED ?? "1";
const {
  records: RECORDS,
  faults: FAULTS,
  minutes: MINUTES,
} = process.env.LONG_FAULT_TEST
  ? {
      records: 1_000_000,
      faults: { kill: 20, pause: 12, leave: 8, join: 6, stopBroker: 3, killBroker: 3 },
      minutes: 60,
    }
  : { records: 30_000, faults: { kill: 2, pause: 1, leave: 1, join: 1, killBroker: 1 }, minutes: 10 };
const BROKER_COUNT = Number(process.env.FAULT_BROKERS ?? 1);
const PARTITIONS = 6;
const WRITES_A_FAULT = 50;
const OUTPUTS = ["clean", "flagged", "dead"];

const path = scratch();
const java = javaPeer();

/** Some are malformed, and the noise swings, so that the verdicts depend on the state that the auto rule has learnt. */
function recordsFrom(first, count) {
  const noise = 0.15 + 0.14 * Math.sin(first / 4000);
  return labelled(count, { first, partitions: PARTITIONS, noise }).map((record, at) =>
    (first + at) % 499 === 0 ? { ...record, value: record.value.slice(0, -9) } : record,
  );
}

class Rig {
  readonly random = createRandom(`faults ${SEED}`);
  readonly everyReplica = [];
  readonly replicas;
  fed = 0;

  constructor(
    readonly brokers,
    readonly topic,
    readonly settings,
  ) {
    this.replicas = [this.start(0), this.start(1)];
  }

  /** The second replica has two workers. */
  start(place) {
    const timing = { sessionTimeout: "3s", commitInterval: "0", connectionTimeout: "60s" };
    const replica = new Replica({ ...this.settings, ...timing, workers: place === 1 ? 2 : 1 });
    this.everyReplica.push(replica);
    return replica;
  }

  /** Writes records in many small batches, and strikes in the first transaction after a random one of them. */
  async feedThrough(fault, count, producer) {
    for (const replica of this.replicas) await replica.until(async () => (await replica.get("/readyz")).ok);
    await this.caughtUp();
    const [place, moment] = [randomBelow(2, this.random), 10 + randomBelow(WRITES_A_FAULT - 20, this.random)];
    const [first, end] = [this.fed, Math.min(RECORDS, this.fed + count)];
    const size = Math.ceil(count / WRITES_A_FAULT);
    const writes = [];
    for (let at = first; at < end; at += size)
      writes.push(await this.topic.writes(recordsFrom(at, Math.min(size, end - at))));
    let striking = Promise.resolve();
    for (const [step, write] of writes.entries()) {
      if (step === moment) striking = this.openTransaction(place, end).then(() => this[fault](place));
      await producer.send(write);
      await sleep(10);
    }
    this.fed = end;
    await striking;
  }

  /** Waits until the replica is inside a transaction, or there is no more work for one. */
  openTransaction(place, end) {
    const [partition] = this.replicas[place].log.findLast(({ msg }) => /Joined/.test(msg))?.partitions ?? [];
    const clean = this.topic.output("clean");
    return clean.with((client) => {
      const offset = (bound) => client.offsetOf(clean.name, partition ?? 0, bound);
      const isDue = async () =>
        (await offset("end")) > (await offset("stableEnd")) || (await progressOf(this.topic)) >= end;
      return until(() => retrying(isDue), 1);
    });
  }

  caughtUp() {
    return until(async () => {
      for (const replica of this.replicas) if (!replica.isRunning) await replica.until(() => false);
      return (await retrying(() => progressOf(this.topic))) >= this.fed;
    });
  }

  async kill(place) {
    await this.replicas[place].stop("SIGKILL");
    this.replicas[place] = this.start(place);
  }

  /** It wakes, as a zombie, only once the other replica has claimed every partition. */
  async pause(place) {
    const [paused, other] = [this.replicas[place], this.replicas[1 - place]];
    paused.process.kill("SIGSTOP");
    await other.until(async () => (await other.metrics()).labelsieve_partitions === PARTITIONS);
    const from = paused.log.length;
    paused.process.kill("SIGCONT");
    await paused.logged(/Joined/, from);
  }

  async leave(place) {
    expect(await this.replicas[place].stop()).toBe(0);
    this.replicas[place] = this.start(place);
  }

  /** A third replica joins while records flow, and then leaves. */
  async join() {
    const third = this.start(2);
    await third.logged(/Resuming$/);
    expect(await third.stop()).toBe(0);
  }

  anyBroker() {
    return this.brokers[randomBelow(this.brokers.length, this.random)];
  }

  stopBroker() {
    return this.anyBroker().restart("SIGTERM");
  }

  killBroker() {
    return this.anyBroker().restart("SIGKILL");
  }
}

/** What the Java consumer finds: each id's count, the ids out of their key's order, and a digest of each partition. */
async function witness(brokers, prefix) {
  const seen = new Uint8Array(RECORDS);
  const found = { counts: {}, outOfOrder: 0, digests: {} };
  for (const output of OUTPUTS) {
    const lastOfKey = new Map();
    const hashes = Array.from({ length: PARTITIONS }, () => createHash("sha256"));
    found.counts[output] = 0;
    for await (const { partition, timestamp, key, value, headers } of java.records(brokers, `${prefix}.${output}`)) {
      const id = Number(/"id":(\d+)/.exec(output === "flagged" ? JSON.parse(value).value : value)[1]);
      seen[id]++;
      found.counts[output]++;
      if (id <= (lastOfKey.get(`${key}`) ?? -1)) found.outOfOrder++;
      lastOfKey.set(`${key}`, id);
      hashes[partition].update(`${timestamp} ${key} ${value} ${headers}\n`);
    }
    found.digests[output] = hashes.map((hash) => hash.digest("hex"));
  }
  return {
    ...found,
    lost: seen.filter((count) => count === 0).length,
    repeated: seen.filter((count) => count > 1).length,
  };
}

/** Evidence that the faults struck in the middle of work. */
async function countAborted(topic) {
  const aborted = new Set();
  const { partitions } = await topic.describe();
  await topic.with(async (client) => {
    for (let partition = 0; partition < partitions; partition++) {
      const end = await client.offsetOf(topic.name, partition, "stableEnd");
      for (let from = 0; from < end; ) {
        const fetched = await client.fetch(topic.name, partition, from, 0);
        for (const { firstOffset } of fetched.aborted) aborted.add(`${partition} ${firstOffset}`);
        from = readBatches(fetched.records, fetched.aborted, from).next;
      }
    }
  });
  return aborted.size;
}

describeKafka("exactly once", () => {
  test("through crashes, zombies, rebalances and broker restarts", { timeout: MINUTES * 60_000 }, async () => {
    const brokers = await Broker.startCluster(BROKER_COUNT, { settings: { "broker.session.timeout.ms": 3000 } });
    onTestFinished(() => Promise.all(brokers.map((broker) => broker.stop())));
    const address = brokers.map((broker) => broker.address).join();
    await saveQuickPool(path("pool"));
    const topic = await TestTopic.create(address, { partitions: PARTITIONS });
    const settings = { pool: path("pool"), brokers: address, topic: topic.name };
    const client = new KafkaClient({ ...topic.connection, requestTimeout: 120_000 });
    const producer = await Producer.open(client);
    const rig = new Rig(brokers, topic, settings);
    onTestFinished(() => Promise.all(rig.everyReplica.map((replica) => replica.stop("SIGKILL"))));

    const kinds = Object.entries(FAULTS).flatMap(([kind, count]) => new Array(count).fill(kind));
    for (const fault of shuffle(kinds, rig.random))
      await rig.feedThrough(fault, Math.ceil(RECORDS / kinds.length), producer);
    client.close();
    await rig.caughtUp();
    for (const replica of rig.replicas) await replica.logged(/Joined/);
    for (const replica of rig.replicas) expect(await replica.stop()).toBe(0);

    const calm = Object.fromEntries(OUTPUTS.map((output) => [`${output}Topic`, `calm.${output}`]));
    await command(["run"], { ...settings, ...calm, groupId: "calm", metricsPort: 0, stopAtEnd: true });
    const disturbed = await witness(address, topic.name);
    const { counts, lost, repeated, outOfOrder } = disturbed;
    const aborted = await countAborted(topic.output("clean"));
    console.log(
      JSON.stringify({ seed: SEED, records: rig.fed, faults: FAULTS, aborted, counts, lost, repeated, outOfOrder }),
    );
    expect({ lost, repeated, outOfOrder }).toEqual({ lost: 0, repeated: 0, outOfOrder: 0 });
    expect(Math.min(...Object.values(counts))).toBeGreaterThan(0);
    expect(disturbed).toEqual(await witness(address, "calm"));
  });
});
