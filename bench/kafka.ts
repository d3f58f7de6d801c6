/**
 * `run` beside its peers on a real broker: `npm run bench:kafka -- [TABLE.csv ...] [--rounds N] [--records N]`.
 * A table's label is its last column. BENCH_PYTHON names a Python with what peers/kafka_loop.py needs.
 */
import { execFile } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { parseArgs, promisify } from "node:util";
import { Broker } from "../scripts/kafka/broker.js";
import { sum } from "../src/core/arrays.js";
import { whole } from "../src/report/numbers.js";
import { paragraphs, titledTable } from "../src/report/terminal.js";
import { type Latency, measureLatency } from "./kafka/latency.js";
import {
  type Contender,
  copier,
  labelsieve,
  measureThroughput,
  PYTHON,
  PYTHON_LOOP,
  pythonLoop,
  type Throughput,
} from "./kafka/throughput.js";
import { type Backlog, createBacklog, prepareWorkload, type Workload } from "./kafka/workload.js";

export interface KafkaBenchOptions {
  /** Each is timed against the Python loop. The first also serves for the other measurements. */
  tables?: string[];
  rounds?: number;
  /** In each backlog. */
  records?: number;
}

/** Each contender's rounds, by name. */
type Race = Record<string, Throughput[]>;

export interface KafkaBench {
  peers: { table: string; race: Race }[];
  variants: Race;
  latency: Latency;
}

const DEMO_TABLE = fileURLToPath(new URL("../demo/wine.csv", import.meta.url));
const SHADOW = {
  arm: [
    "majority",
    "consensus",
    "votes:3",
    "votes:7",
    "votes:8",
    "votes:9",
    "precision:0.8",
    "precision:0.95",
    "budget:2%",
    "budget:10%",
  ],
  noise: ["ncar:0.05", "ncar:0.1", "ncar:0.2"],
};

export async function benchKafka({
  tables = [DEMO_TABLE],
  rounds = 3,
  records = 1_000_000,
}: KafkaBenchOptions = {}): Promise<KafkaBench> {
  const folder = mkdtempSync(join(tmpdir(), "labelsieve-bench-"));
  const broker = await Broker.start({ javaOptions: [], settings: { "log.segment.delete.delay.ms": 0 } });
  const backlogOf = (workload: Workload, shape = {}) => createBacklog(broker.address, workload, { records, ...shape });
  try {
    const workloads: Workload[] = [];
    const peers: KafkaBench["peers"] = [];
    for (const table of tables) workloads.push(await prepareWorkload(table, folder));
    for (const workload of workloads) {
      peers.push({ table: workload.name, race: await racePython(workload, await backlogOf(workload), rounds) });
    }
    const variants = await raceVariants((shape) => backlogOf(workloads[0], shape), rounds);
    const topRate = median(variants["run, JSON"].map(({ perSecond }) => perSecond));
    return { peers, variants, latency: await measureLatency(broker.address, workloads[0], topRate / 2) };
  } finally {
    await broker.stop();
    rmSync(folder, { recursive: true });
  }
}

async function racePython(workload: Workload, backlog: Backlog, rounds: number): Promise<Race> {
  const models = join(workload.folder, "models.pickle");
  await promisify(execFile)(PYTHON, [PYTHON_LOOP, "fit", workload.history, workload.label, models]);
  // The broker's own code warms up too.
  await measureThroughput(backlog, labelsieve());
  return race(rounds, {
    run: [backlog, labelsieve()],
    pool: [backlog, pythonLoop(models, "pool")],
    forest: [backlog, pythonLoop(models, "forest")],
  });
}

async function raceVariants(backlogOf: (shape: object) => Promise<Backlog>, rounds: number): Promise<Race> {
  const [json, avro] = [await backlogOf({}), await backlogOf({ format: "avro" })];
  const [narrow, wide] = [await backlogOf({ partitions: 1 }), await backlogOf({ partitions: 24 })];
  return race(rounds, {
    "run, JSON": [json, labelsieve()],
    "copier, JSON": [json, copier],
    "run, Avro": [avro, labelsieve()],
    "copier, Avro": [avro, copier],
    "run, 1 partition": [narrow, labelsieve()],
    "run, 24 partitions": [wide, labelsieve()],
    "run, 24 partitions, 2 workers": [wide, labelsieve({ workers: 2 })],
    "run, 10 arms x 3 scenarios": [json, labelsieve(SHADOW)],
  });
}

/** Contenders take turns, so that a slow spell of the machine falls on all of them. */
async function race(rounds: number, entries: Record<string, [Backlog, Contender]>): Promise<Race> {
  const results: Race = Object.fromEntries(Object.keys(entries).map((name) => [name, []]));
  for (let round = 1; round <= rounds; round++) {
    for (const [name, entry] of Object.entries(entries)) {
      const result = await measureThroughput(...entry);
      console.error(`round ${round}, ${name}: ${whole(Math.round(result.perSecond))} records a second`);
      results[name].push(result);
    }
  }
  return results;
}

function median(values: number[]): number {
  const sorted = values.toSorted((left, right) => left - right);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

export function formatKafkaBench({ peers, variants, latency }: KafkaBench): string {
  const rate = (rounds: Throughput[], key: keyof Throughput = "perSecond") =>
    whole(Math.round(median(rounds.map((round) => round[key]))));
  const ratios = (ours: Throughput[], theirs: Throughput[], key: keyof Throughput = "perSecond") =>
    ours.map((round, at) => round[key] / theirs[at][key]);
  const spread = (values: number[]) =>
    `${median(values).toFixed(2)}x (${Math.min(...values).toFixed(2)} to ${Math.max(...values).toFixed(2)})`;
  const mean = (peer: string) =>
    `${Math.exp(sum(peers.map(({ race }) => Math.log(median(ratios(race.run, race[peer]))))) / peers.length).toFixed(2)}x`;
  const against = (race: Race, peer: string) => [rate(race[peer]), spread(ratios(race.run, race[peer]))];
  const base = variants["run, JSON"];
  return paragraphs(
    titledTable(
      "Records a second, exactly once: one worker against one Python loop, three partitions",
      ["table", "run", "loop with the pool", "ratio", "loop with one forest", "ratio"],
      [
        ...peers.map(({ table, race }) => [
          table,
          rate(race.run),
          ...against(race, "pool"),
          ...against(race, "forest"),
        ]),
        ["geometric mean", "", "", mean("pool"), "", mean("forest")],
      ],
    ),
    titledTable(
      `On ${peers[0].table}, with three partitions and one worker unless said`,
      ["case", "a second", "to the first", "a CPU-second", "to the first"],
      Object.entries(variants).map(([name, rounds]) => [
        name,
        ...(["perSecond", "perCpuSecond"] as const).flatMap((key) => [
          rate(rounds, key),
          spread(ratios(rounds, base, key)),
        ]),
      ]),
    ),
    `From input to committed output at ${whole(Math.round(latency.perSecond))} records a second: ` +
      `median ${latency.medianMilliseconds} ms, p99 ${latency.p99Milliseconds} ms.`,
  );
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  const options = { rounds: { type: "string" }, records: { type: "string" } } as const;
  const { values, positionals } = parseArgs({ options, allowPositionals: true });
  const numbers = Object.fromEntries(Object.entries(values).map(([name, text]) => [name, Number(text)]));
  console.log(
    formatKafkaBench(await benchKafka({ tables: positionals.length > 0 ? positionals : undefined, ...numbers })),
  );
}
