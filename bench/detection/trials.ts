/** Each table under each kind of noise, scored by the default pool. The jobs of one run share this work. */
import { range, takeRows } from "../../src/core/arrays.js";
import type { Records } from "../../src/data/batch.js";
import type { TrainingData } from "../../src/data/encoding.js";
import { minorityClasses } from "../../src/experiment/sampling.js";
import { type NoiseSpec, noiseSpec, parseNoise } from "../../src/noise/spec.js";
import { takeRecords } from "../../src/pipeline/shadow/sampling.js";
import { createScorer } from "../../src/pool/scorer.js";
import { crossScore, trainPool } from "../../src/pool/train.js";
import type { Pool } from "../../src/pool/types.js";
import { createJudge, judgeTable } from "../../src/rules/judge.js";
import { parseRule } from "../../src/rules/rule.js";
import type { Verdicts } from "../../src/rules/verdicts.js";
import { generateTable } from "../common/generated.js";
import { differing } from "../common/grades.js";
import type { Settings } from "../common/jobs.js";
import { once } from "../common/once.js";
import {
  type BenchTable,
  DEMO_TABLE,
  encode,
  findTables,
  firstRows,
  noisyLabels,
  readTable,
} from "../common/tables.js";

export const MOST_ROWS = 5000;
const QUICK_ROWS = 600;
const HISTORY_SHARE = 0.6;
/** Workers would spend longer warming up than they save on tables of this size. The result is the same. */
export const ONE_THREAD = { threads: 1 };

export const CLEAN = "none";
export const NOISES = ["uniform", "minority", "confusing"] as const;
export type Noise = (typeof NOISES)[number] | typeof CLEAN;
export const FEATURE_FREE_NOISES: Noise[] = ["uniform", "minority"];

export const SUITES = ["trusted", "noisy", "audit"] as const;
export type Suite = (typeof SUITES)[number];

/** The history is the table's first `cut` rows, and the stream is the rest. */
export interface Trial {
  table: BenchTable;
  clean: TrainingData;
  cut: number;
  labels(noise: Noise): Int32Array;
  /** Marks the wrong labels among the rows that the suite judges. */
  wrong(suite: Suite, noise: Noise): Uint8Array;
  judge(suite: Suite, noise: Noise, rule?: string): Promise<Verdicts>;
}

/** The user's tables in full. */
export const tablesOf = once(async ({ folder, tables, label, quick }: Settings) => {
  const paths = (folder ? findTables(folder, tables) : [DEMO_TABLE]).slice(0, quick ? 1 : undefined);
  const read = await Promise.all(paths.map((path) => readTable(path, label)));
  return folder || quick ? read : [...read, generateTable("generated", { rows: MOST_ROWS, features: 20, classes: 5 })];
});

export const trialsOf = once(async (settings: Settings) => {
  const rows = settings.rows ?? (settings.quick ? QUICK_ROWS : MOST_ROWS);
  return Promise.all((await tablesOf(settings)).map((table) => createTrial(firstRows(table, rows))));
});

/** Rows `from` up to `to` of a table, under these labels. */
export function part(table: TrainingData, labels: Int32Array, from: number, to = labels.length): TrainingData {
  const rows = [...range(to).subarray(from)];
  return {
    ...table,
    records: takeRecords({ ...table.records, labels }, rows),
    groups: takeRows(table.groups, 1, rows),
  };
}

export async function judgeStream(pool: Pool, records: Records, rule = "auto"): Promise<Verdicts> {
  const scores = await (await createScorer(pool)).score(records);
  return createJudge(pool, [parseRule(rule)]).judge(records, scores)[0];
}

/** `marked` classes get the high rate, and the others the low one. */
export function unevenNoise(classes: string[], marked: boolean[], high: number, low: number): NoiseSpec {
  return noiseSpec("nar", { levels: Object.fromEntries(classes.map((name, at) => [name, marked[at] ? high : low])) });
}

export function minorityOf({ records, encoding }: TrainingData): boolean[] {
  return minorityClasses({ y: records.labels, classCount: encoding.classes.length });
}

function specOf(noise: Noise, table: TrainingData): NoiseSpec {
  if (noise === "minority") return unevenNoise(table.encoding.classes, minorityOf(table), 0.25, 0.05);
  return parseNoise(noise === "uniform" ? "ncar:0.1" : "pmd_con_ln:0.1");
}

async function createTrial(table: BenchTable): Promise<Trial> {
  const clean = await encode(table);
  const truth = clean.records.labels;
  const cut = Math.round(HISTORY_SHARE * truth.length);
  const labels = once((noise: Noise) => (noise === CLEAN ? truth : noisyLabels(clean, specOf(noise, clean))));
  const history = (noise: Noise) => part(clean, labels(noise), 0, cut);
  const trained = once((noise: Noise) => trainPool(history(noise), ONE_THREAD));
  const audited = once((noise: Noise) => crossScore(history(noise), ONE_THREAD));
  return {
    table,
    clean,
    cut,
    labels,
    wrong: (suite, noise) => differing(labels(noise), truth).subarray(...(suite === "audit" ? [0, cut] : [cut])),
    async judge(suite, noise, rule = "auto") {
      if (suite === "audit") {
        const { profile, scores } = await audited(noise);
        return judgeTable(profile, [parseRule(rule)], history(noise).records, scores)[0];
      }
      const pool = await trained(suite === "trusted" ? CLEAN : noise);
      return judgeStream(pool, part(clean, labels(noise), cut).records, rule);
    },
  };
}

export interface Case {
  trial: Trial;
  suite: Suite;
  noise: Noise;
}

export function casesOf(trials: Trial[], suites: readonly Suite[], noises: readonly Noise[]): Case[] {
  return trials.flatMap((trial) => suites.flatMap((suite) => noises.map((noise) => ({ trial, suite, noise }))));
}

/** Measures one case at a time. */
export async function measureEach<Found>(cases: Case[], measure: (one: Case) => Promise<Found>) {
  const results: (Case & Found)[] = [];
  for (const one of cases) results.push({ ...one, ...(await measure(one)) });
  return results;
}
