/** What ten arms under three label-noise scenarios cost, in CPU time, which a busy machine disturbs less than the clock. */

import { randomUUID } from "node:crypto";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { loadConfig } from "../../src/config/load.js";
import { createRandom, shuffle } from "../../src/core/random.js";
import { openTable } from "../../src/data/table.js";
import { createShadow, type ShadowOptions } from "../../src/pipeline/shadow/shadow.js";
import { createSieve } from "../../src/pipeline/sieve.js";
import { savePool } from "../../src/pool/file.js";
import { trainPool } from "../../src/pool/train.js";
import { parseRule } from "../../src/rules/rule.js";
import { produceTable } from "../../src/service/produce.js";
import { runService } from "../../src/service/run.js";
import { filterTable } from "../../src/transport/files.js";
import { median } from "../common/race.js";
import { startCpuClock } from "../common/timing.js";
import { readTable } from "./real-pools.js";

const RECORDS = 200_000;
const PAIRS = 5;
const TEN_ARMS: ShadowOptions = {
  arm: "votes:3 votes:5 majority votes:7 votes:9 consensus precision:0.8 precision:0.9 budget:2% budget:5%".split(" "),
  noise: ["ncar:0.1", "ncar:0.2", "observed:0.1"],
};

export interface Cost {
  job: string;
  /** Median CPU microseconds a record. */
  off: number;
  on: number;
  /** The share of throughput lost, in each pair of runs, sorted. */
  losses: number[];
}

const sorted = (values: number[]) => values.toSorted((a, b) => a - b);

async function costOf(job: string, run: (options: ShadowOptions) => Promise<unknown>): Promise<Cost> {
  const time = async (options: ShadowOptions) => {
    const elapsed = startCpuClock();
    await run(options);
    return elapsed() / RECORDS;
  };
  await run(TEN_ARMS);
  const pairs: number[][] = [];
  while (pairs.length < PAIRS) pairs.push([await time({}), await time(TEN_ARMS)]);
  const [off, on] = [0, 1].map((side) => median(pairs.map((pair) => pair[side])));
  return { job, off, on, losses: sorted(pairs.map(([without, beside]) => 1 - without / beside)) };
}

/** Trains on half of a CSV table and streams the rest, repeated. `run` is timed only if there are brokers. */
export async function measureCost(path: string, brokers?: string): Promise<Cost[]> {
  const folder = mkdtempSync(join(tmpdir(), "labelsieve-"));
  const [history, stream, pool, out] = ["history.csv", "stream.csv", "a.pool", "out.csv"].map((name) =>
    join(folder, name),
  );
  try {
    const [header, ...lines] = readFileSync(path, "utf8").trim().split("\n");
    const rest = shuffle(lines, createRandom(1)).splice(lines.length >> 1);
    writeFileSync(history, [header, ...lines].join("\n"));
    writeFileSync(stream, [header, ...Array.from({ length: RECORDS }, (_, at) => rest[at % rest.length])].join("\n"));
    const sieve = await createSieve(await trainPool(await readTable(history), { threads: 1 }), parseRule("auto"));
    const filter = async (options: ShadowOptions) =>
      filterTable(await openTable(stream), { ...sieve, shadow: await createShadow(sieve, options) }, { out });
    const costs = [await costOf("filter", filter)];
    if (!brokers) return costs;
    await savePool(sieve.pool, pool);
    const flags = {
      brokers,
      topic: `bench-${randomUUID()}`,
      pool,
      from: "earliest",
      metricsPort: 0,
      logLevel: "silent",
    };
    await produceTable(await openTable(stream), loadConfig(flags, {}));
    const run = (options: ShadowOptions) =>
      runService(loadConfig({ ...flags, ...options, groupId: randomUUID() }, {}), { stopAtEnd: true });
    return [...costs, await costOf("run", run)];
  } finally {
    rmSync(folder, { recursive: true });
  }
}
