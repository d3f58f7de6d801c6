/** `run` on a real broker: beside a Python loop, beside Kafka's own copier, and as partitions and workers are added. */
import { join } from "node:path";
import { Broker } from "../../scripts/kafka/broker.js";
import { whole } from "../../src/report/numbers.js";
import { TestTopic } from "../../test/support/kafka-topics.js";
import { saveGenerated } from "../common/generated.js";
import type { Job, Settings } from "../common/jobs.js";
import { compare, type Duel, figure, median, race, ratiosOf, spreadOf } from "../common/race.js";
import { type Goal, joinReports, type Report } from "../common/report.js";
import { labelsieve as command } from "../common/timing.js";
import { fullWorkloads, roundsOf, type Workload } from "../common/workload.js";
import { type Backlog, createBacklog } from "../kafka/backlog.js";
import { measureLatency } from "../kafka/latency.js";
import {
  type Contender,
  copier,
  labelsieve,
  measureThroughput,
  pythonLoop,
  type Span,
  type Throughput,
} from "../kafka/throughput.js";

const SHADOW = {
  arm: "majority consensus votes:3 votes:7 votes:8 votes:9 precision:0.8 precision:0.95 budget:2% budget:10%".split(
    " ",
  ),
  noise: ["ncar:0.05", "ncar:0.1", "ncar:0.2"],
};
const BASE = "run, JSON";
/** Each worker compiles its own code, and the second one joins with a rebalance. */
const SCALING_SPAN: Span = { warm: 6, timed: 5 };
const MOST_SLOWING = 0.25;
const MOST_P99 = 250;
const PROJECTED_RATES = [10_000, 100_000, 1_000_000];

type Variants = Record<string, Throughput[]>;

/** Node and the JVM take over a second to warm up, so a shorter backlog understates them. */
const recordsOf = ({ quick }: Settings) => (quick ? 120_000 : 1_000_000);
const ratesOf = (rounds: Throughput[], key: keyof Throughput = "perSecond") => rounds.map((round) => round[key]);

function timed(backlog: Backlog, contender: Contender, span?: Span): () => Promise<Throughput> {
  return async () => {
    const result = await measureThroughput(backlog, contender, span);
    console.error(`  ${whole(result.perSecond)} records a second`);
    return result;
  };
}

async function racePython(brokers: string, workload: Workload, settings: Settings): Promise<Duel[]> {
  console.error(`Timing run and the Python loops on ${workload.name}`);
  const models = await workload.models("pool");
  const backlog = await createBacklog(brokers, workload, { records: recordsOf(settings) });
  const ours = timed(backlog, labelsieve());
  const [pool, forest] = [timed(backlog, pythonLoop(models, "pool")), timed(backlog, pythonLoop(models, "forest"))];
  // The broker's own code warms up too.
  await ours();
  const rounds = await race({ ours, pool, forest }, roundsOf(settings, { rounds: 3, seconds: 120 }));
  const timesOf = (results: Throughput[]) => ratesOf(results).map((rate) => 1e6 / rate);
  return [rounds.pool, rounds.forest].map((peer) => ({
    table: workload.name,
    ours: timesOf(rounds.ours),
    peer: timesOf(peer),
    more: [whole(median(ratesOf(rounds.ours))), whole(median(ratesOf(peer)))],
  }));
}

async function besidePython(brokers: string, workloads: Workload[], settings: Settings): Promise<Report> {
  const duels: Duel[][] = [];
  for (const workload of workloads) duels.push(await racePython(brokers, workload, settings));
  const columns = { unit: "microseconds a record", more: ["labelsieve, a second", "peer, a second"] };
  const peers = [
    { name: "run beside the loop with the paper-like pool", least: 5 },
    { name: "run beside the loop with one forest", least: 1, aim: 2 },
  ];
  return joinReports(
    ...peers.map((peer, at) =>
      compare(
        { ...peer, ...columns },
        duels.map((pair) => pair[at]),
      ),
    ),
  );
}

async function raceVariants(brokers: string, workload: Workload, settings: Settings): Promise<Variants> {
  console.error(`Timing formats, partitions and workers on ${workload.name}`);
  const backlogOf = (shape: object) => createBacklog(brokers, workload, { records: recordsOf(settings), ...shape });
  const [json, avro] = [await backlogOf({}), await backlogOf({ format: "avro" })];
  const records = 2 * recordsOf(settings);
  const [narrow, wide] = [await backlogOf({ records, partitions: 1 }), await backlogOf({ records, partitions: 24 })];
  const contenders = {
    [BASE]: timed(json, labelsieve()),
    "copier, JSON": timed(json, copier),
    "run, JSON, naive Bayes alone": timed(json, labelsieve({ pool: await workload.pool("naive-bayes") })),
    "run, Avro": timed(avro, labelsieve()),
    "copier, Avro": timed(avro, copier),
    "run, 1 partition": timed(narrow, labelsieve(), SCALING_SPAN),
    "run, 24 partitions": timed(wide, labelsieve(), SCALING_SPAN),
    "run, 24 partitions, 2 workers": timed(wide, labelsieve({ workers: 2 }), SCALING_SPAN),
    "run, 10 arms x 3 scenarios": timed(json, labelsieve(SHADOW)),
  };
  return race(contenders, roundsOf(settings, { rounds: 3 }));
}

function reportVariants(table: string, variants: Variants): Report {
  const ratios = (top: string, bottom: string, key: keyof Throughput) =>
    ratiosOf(ratesOf(variants[top], key), ratesOf(variants[bottom], key));
  const rows = Object.entries(variants).map(([name, rounds]) => [
    name,
    ...(["perSecond", "perCpuSecond"] as const).flatMap((key) => [
      whole(median(ratesOf(rounds, key))),
      name === BASE ? "" : spreadOf(ratios(name, BASE, key)),
    ]),
  ]);
  const holding = (change: string, before: string, after: string): Goal => {
    const ratio = median(ratios(after, before, "perCpuSecond"));
    const goal = `Records a CPU-second hold within 25% ${change}`;
    return { goal, measured: `${figure(ratio)}x`, holds: Math.abs(ratio - 1) <= MOST_SLOWING };
  };
  const title = `Records on ${table}, with three partitions and one worker unless said`;
  return {
    tables: [{ title, head: ["case", "a second", "to the first", "a CPU-second", "to the first"], rows }],
    goals: [
      holding("from 1 to 24 partitions", "run, 1 partition", "run, 24 partitions"),
      holding("from one worker to two", "run, 24 partitions", "run, 24 partitions, 2 workers"),
    ],
  };
}

/** Each round measures the top rate anew, since a shared machine's speed drifts. */
async function reportLatency(brokers: string, workload: Workload, settings: Settings): Promise<Report> {
  const topRate = timed(await createBacklog(brokers, workload, { records: recordsOf(settings) }), labelsieve());
  const atHalfRate = async () => measureLatency(brokers, workload, (await topRate()).perSecond / 2);
  // The broker compiles its own code for this work meanwhile.
  for (let round = 0; round < (settings.quick ? 0 : 2); round++) await atHalfRate();
  const { rounds } = await race({ rounds: atHalfRate }, roundsOf(settings, { rounds: 3 }));
  const rows = rounds.map((round) => [round.perSecond, round.medianMilliseconds, round.p99Milliseconds].map(whole));
  const worst = Math.max(...rounds.map(({ p99Milliseconds }) => p99Milliseconds));
  const goal = `At half the top rate, the p99 from input to committed output is under ${MOST_P99} ms`;
  return {
    tables: [{ title: "Latency at half the top rate, by round", head: ["a second", "median, ms", "p99, ms"], rows }],
    goals: [{ goal, measured: `${worst} ms at worst`, holds: worst < MOST_P99 }],
  };
}

async function timeTransfers(brokers: string, { scratch, quick }: Settings): Promise<Partial<Report>> {
  const rows: string[][] = [];
  for (const count of [500, quick ? 2000 : 200_000]) {
    const input = await saveGenerated(join(scratch, "produced.csv"), { rows: count, features: 20, classes: 2 });
    const topic = ["--brokers", brokers, "--topic", (await TestTopic.create(brokers, { partitions: 3 })).name];
    const produced = await command("produce", input, ...topic);
    const exported = await command("export", ...topic, "--out", join(scratch, "exported.csv"));
    rows.push([whole(count), figure(produced.seconds), figure(exported.seconds)]);
  }
  const title = "Whole processes, in seconds, between JSON records and a CSV file of 20 features";
  return { tables: [{ title, head: ["rows", "produce", "export"], rows }] };
}

/** Workers are kept half busy, which is the load that the latency is measured at. */
function projectSizes(table: string, variants: Variants): Partial<Report> {
  const rates = [
    median(ratesOf(variants[BASE])),
    median(ratesOf(variants["run, 24 partitions, 2 workers"], "perCpuSecond")),
  ];
  const each = Math.min(...rates) / 2;
  const title = `A projection, not a measurement, for records like ${table}'s at ${whole(each)} a second for each worker`;
  const rows = PROJECTED_RATES.map((rate) => [whole(rate), whole(Math.ceil(rate / each))]);
  return { tables: [{ title, head: ["peak records a second", "workers, cores and least partitions"], rows }] };
}

async function withBroker(work: (brokers: string) => Promise<Report>): Promise<Report> {
  const broker = await Broker.start({ javaOptions: [], settings: { "log.segment.delete.delay.ms": 0 } });
  return work(broker.address).finally(() => broker.stop());
}

export const kafka: Job = {
  summary: "run beside a Python loop, on a real broker (needs Java and Maven)",
  usesPython: true,
  async run(settings) {
    const workloads = await fullWorkloads(settings);
    await Promise.all(workloads.map((workload) => workload.models("pool")));
    return withBroker((brokers) => besidePython(brokers, workloads, settings));
  },
};

export const capacity: Job = {
  summary: "run's formats, partitions and workers, and produce and export (needs Java and Maven)",
  async run(settings) {
    const [first] = await fullWorkloads(settings);
    return withBroker(async (brokers) => {
      const variants = await raceVariants(brokers, first, settings);
      return joinReports(
        reportVariants(first.name, variants),
        await timeTransfers(brokers, settings),
        projectSizes(first.name, variants),
      );
    });
  },
};

export const latency: Job = {
  summary: "the time from input to committed output at half of run's top rate (needs Java and Maven)",
  async run(settings) {
    const [first] = await fullWorkloads(settings);
    return withBroker((brokers) => reportLatency(brokers, first, settings));
  },
};
