/** The speed benchmarks' tables, as files that both sides read, and what each side learns from them. */
import { mkdtempSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Row } from "../../src/data/table.js";
import { parseNoise } from "../../src/noise/spec.js";
import { generateTable } from "./generated.js";
import { differing } from "./grades.js";
import type { Settings } from "./jobs.js";
import { once } from "./once.js";
import { cachedPeer } from "./python.js";
import type { Rounds } from "./race.js";
import {
  type BenchTable,
  DEMO_TABLE,
  encode,
  findTables,
  firstRows,
  noisyLabels,
  readTable,
  saveRows,
} from "./tables.js";
import { labelsieve } from "./timing.js";

/** A table with 10% of its labels flipped, split into a history to learn from and a stream to judge. */
export interface Workload {
  name: string;
  label: string;
  /** For this workload's files. */
  folder: string;
  /** The history's rows, then the stream's, and marks on those whose label is wrong. */
  rows: Row[];
  wrong: Uint8Array;
  cut: number;
  /** Paths of CSV files. */
  history: string;
  stream: string;
  /** The path of a pool of these members, trained on the history at the first call. */
  pool(members: string): Promise<string>;
  /** Likewise the folder of a set of Python models. */
  models(set: "pool" | "exact"): Promise<string>;
}

const EMBEDDINGS = "embeddings";
const NAMES = ["magic", "spambase", "adult", "letter", "eeg-eye-state", EMBEDDINGS];
const HISTORY_SHARE = 0.7;
const QUICK_ROWS = 1000;

const tablesOf = once(async ({ folder, tables, label, quick }: Settings): Promise<BenchTable[]> => {
  const names = (tables ?? (folder ? NAMES : ["wine", EMBEDDINGS])).slice(0, quick ? 1 : undefined);
  const read = (name: string) =>
    name === EMBEDDINGS
      ? generateTable(name, { rows: 5000, features: 384, classes: 10 })
      : readTable(findTables(folder ?? dirname(DEMO_TABLE), [name])[0], label);
  return (await Promise.all(names.map(read))).map((table) => firstRows(table, quick ? QUICK_ROWS : undefined));
});

/** A table that would give a longer history than `mostHistory` is cut short. */
export async function prepareWorkloads(
  settings: Settings,
  mostHistory = Number.POSITIVE_INFINITY,
): Promise<Workload[]> {
  const tables = await tablesOf(settings);
  return Promise.all(
    tables.map((table) => prepareWorkload(firstRows(table, mostHistory / HISTORY_SHARE), settings.scratch)),
  );
}

/** The workloads with their whole history, which several jobs share. */
export const fullWorkloads = once((settings: Settings) => prepareWorkloads(settings));

/** What the user asked for, or else the job's own choice. */
export function roundsOf({ rounds, quick }: Settings, usual: Rounds): Rounds {
  return rounds || quick ? { rounds: rounds ?? 1 } : usual;
}

export function streamRows({ rows, cut }: Workload): Row[] {
  return rows.slice(cut);
}

export async function prepareWorkload(table: BenchTable, scratch: string): Promise<Workload> {
  const { name, label } = table;
  const clean = await encode(table);
  const labels = noisyLabels(clean, parseNoise("ncar:0.1"));
  const rows = table.rows.map((row, at) => ({ ...row, [label]: clean.encoding.classes[labels[at]] }));
  const cut = Math.round(HISTORY_SHARE * rows.length);
  const folder = mkdtempSync(join(scratch, `${name}-`));
  const history = await saveRows(join(folder, "history.csv"), rows.slice(0, cut));
  const stream = await saveRows(join(folder, "stream.csv"), rows.slice(cut));
  const pool = once(async (members: string) => {
    const out = join(folder, `${members}.pool`);
    await labelsieve("train", history, "--label", label, "--members", members, "--out", out);
    return out;
  });
  const models = once((set: string) => cachedPeer("fit.py", [set, label], [history, stream]));
  const wrong = differing(labels, clean.records.labels);
  return { name, label, folder, rows, wrong, cut, history, stream, pool, models };
}
