import { type ChildProcess, spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { javaArguments } from "../../scripts/kafka/java.js";
import { range, sum } from "../../src/core/arrays.js";
import type { KafkaClient } from "../../src/transport/kafka/kafkajs/client.js";
import { committedOffsets } from "../../src/transport/kafka/offsets.js";
import { ensureTopics } from "../../src/transport/kafka/topics.js";
import { Replica } from "../../test/support/kafka-service.js";
import { PEER_ENVIRONMENT, PYTHON, peerFile } from "../common/python.js";
import type { Backlog } from "./backlog.js";

/** Starts a program that reads the backlog as this group, and writes to GROUP.clean, GROUP.flagged and GROUP.dead. */
export type Contender = (backlog: Backlog, group: string) => ChildProcess;

export interface Throughput {
  perSecond: number;
  /** Of the contender's process, all threads; the broker's time is not counted. */
  perCpuSecond: number;
}

const OUTPUTS = ["clean", "flagged", "dead"];
const POLL = 25;
const WARM_SHARE = 0.25;

/** In CPU-seconds, which is what a compiler needs to warm up. */
export interface Span {
  warm: number;
  timed: number;
}

const USUAL_SPAN: Span = { warm: 1.5, timed: 4 };

export function labelsieve(settings: object = {}): Contender {
  return (backlog, group) => {
    const outputs = Object.fromEntries(OUTPUTS.map((output) => [`${output}Topic`, `${group}.${output}`]));
    return new Replica({ ...backlog.settings, ...outputs, groupId: group, stateTopic: `${group}.state`, ...settings })
      .process;
  };
}

export function pythonLoop(models: string, which: "pool" | "forest"): Contender {
  return ({ topic }, group) =>
    spawn(PYTHON, [peerFile("kafka_loop.py"), models, which, topic.brokers, topic.name, group], {
      env: PEER_ENVIRONMENT,
      stdio: ["ignore", "ignore", "inherit"],
    });
}

/** Kafka's own copier, which judges nothing. */
export const copier: Contender = ({ topic }, group) => {
  const args = [
    ...["--broker-list", topic.brokers, "--input-topic", topic.name, "--input-partition", "0", "--group-mode"],
    ...["--output-topic", `${group}.clean`, "--consumer-group", group, "--transactional-id", group],
    ...["--use-group-metadata", "--transaction-size", "20000"],
  ];
  return spawn("java", javaArguments("org.apache.kafka.tools.TransactionalMessageCopier", args, []), {
    stdio: "ignore",
  });
};

/** Times every contender alike, from outside: by its group's committed offsets, once it has warmed up. Linux only. */
export function measureThroughput(backlog: Backlog, contender: Contender, span = USUAL_SPAN): Promise<Throughput> {
  const group = `bench-${randomUUID().slice(0, 8)}`;
  return backlog.topic.with(async (client: KafkaClient) => {
    const { partitions } = await backlog.topic.describe();
    await ensureTopics(
      client,
      OUTPUTS.map((output) => ({ name: `${group}.${output}`, partitions })),
    );
    const child = contender(backlog, group);
    const kill = () => child.kill("SIGKILL");
    process.once("exit", kill);
    const committed = async () => {
      const offsets = await committedOffsets(client, group, backlog.topic.name, [...range(partitions)]);
      return sum(offsets.map((offset) => offset ?? 0));
    };
    try {
      const commits = await watchCommits(child, committed, backlog.records, span);
      const isWarm = ({ records, cpu }: Commit) =>
        records >= WARM_SHARE * backlog.records || cpu - commits[0].cpu >= span.warm;
      const [from, to] = [
        commits.slice(0, -1).findLast((_, at) => at === 0 || !isWarm(commits[at - 1])),
        commits.at(-1),
      ];
      if (!from || !to) throw new Error("The backlog is too short to time.");
      const records = to.records - from.records;
      return { perSecond: records / (to.seconds - from.seconds), perCpuSecond: records / (to.cpu - from.cpu) };
    } finally {
      process.off("exit", kill);
      if (kill()) await once(child, "exit");
      await client.askController("DeleteTopics", {
        topics: OUTPUTS.map((output) => `${group}.${output}`),
        timeout: 30_000,
      });
    }
  });
}

interface Commit {
  records: number;
  seconds: number;
  cpu: number;
}

async function watchCommits(
  child: ChildProcess,
  committed: () => Promise<number>,
  total: number,
  span: Span,
): Promise<Commit[]> {
  const commits: Commit[] = [];
  for (let last = 0; last < total; await sleep(POLL)) {
    const records = await committed();
    if (child.exitCode !== null && commits.length > 2) break;
    if (child.exitCode !== null) throw new Error(`${child.spawnargs.join(" ")} exited with ${child.exitCode}.`);
    if (records === last) continue;
    last = records;
    const cpu = cpuSecondsOf(child);
    commits.push({ records, seconds: performance.now() / 1000, cpu });
    if (commits.length > 3 && cpu - commits[0].cpu > span.warm + span.timed) break;
  }
  return commits;
}

function cpuSecondsOf({ pid }: ChildProcess): number {
  const fields = readFileSync(`/proc/${pid}/stat`, "utf8").split(") ")[1].split(" ");
  return (Number(fields[11]) + Number(fields[12])) / 100;
}
