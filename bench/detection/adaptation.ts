/** How soon `auto` follows a change in the noise. */
import type { TrainingData } from "../../src/data/encoding.js";
import { type NoiseSpec, parseNoise } from "../../src/noise/spec.js";
import { trainPool } from "../../src/pool/train.js";
import { signedPoints } from "../../src/report/numbers.js";
import { generateTable } from "../common/generated.js";
import { differing, flagsOf, gradeFlags } from "../common/grades.js";
import type { Job, Settings } from "../common/jobs.js";
import { points } from "../common/report.js";
import { type BenchTable, encode, firstRows, noisyLabels } from "../common/tables.js";
import { judgeStream, minorityOf, ONE_THREAD, part, tablesOf, unevenNoise } from "./trials.js";

/** Rows in order: the history, the stream before the change, the time to adapt, and those that are graded. */
const STAGES = { history: 4000, before: 5000, adapting: 5000, graded: 5000 };
const CHANGE_AT = STAGES.history + STAGES.before;
const GRADED_FROM = CHANGE_AT + STAGES.adapting;
const ROWS = GRADED_FROM + STAGES.graded;
const CLASS_COUNTS = [2, 26, 200];
const MOST_LAG = 0.03;

const CHANGES: Record<string, (table: TrainingData) => [NoiseSpec, NoiseSpec]> = {
  "2% to 20%": () => [parseNoise("ncar:0.02"), parseNoise("ncar:0.2")],
  "to other classes": (table) => {
    const noiseIn = (marked: boolean[]) => unevenNoise(table.encoding.classes, marked, 0.2, 0.02);
    return [noiseIn(minorityOf(table)), noiseIn(minorityOf(table).map((isMinority) => !isMinority))];
  },
};

/** The F1 on the graded rows of a pool that learns from the first of these labels, and judges the rest as a stream. */
async function gradedF1(table: TrainingData, labels: Int32Array): Promise<number> {
  const pool = await trainPool(part(table, labels, 0, STAGES.history), ONE_THREAD);
  const flags = flagsOf(await judgeStream(pool, part(table, labels, STAGES.history).records));
  return gradeFlags(flags.slice(-STAGES.graded), differing(labels, table.records.labels).slice(GRADED_FROM)).f1;
}

async function longTables(settings: Settings): Promise<BenchTable[]> {
  const counts = settings.quick ? [2] : CLASS_COUNTS;
  const generated = counts.map((classes) => generateTable("generated", { rows: ROWS, features: 20, classes }));
  const long = (await tablesOf(settings)).filter(({ rows }) => rows.length >= ROWS && !settings.quick);
  return [...generated, ...long.map((table) => firstRows(table, ROWS))];
}

export const adaptation: Job = {
  summary: "auto after the noise changes, beside a fresh fit",
  async run(settings) {
    const rows: string[][] = [];
    const leads: number[] = [];
    for (const given of await longTables(settings)) {
      const table = await encode(given);
      for (const [change, noisesOf] of Object.entries(CHANGES)) {
        const [before, after] = noisesOf(table).map((noise) => noisyLabels(table, noise));
        const changing = before.map((label, row) => (row < CHANGE_AT ? label : after[row]));
        const [adapted, fresh] = [await gradedF1(table, changing), await gradedF1(table, after)];
        leads.push(adapted - fresh);
        const classes = String(table.encoding.classes.length);
        rows.push([given.name, classes, change, points(adapted), points(fresh), signedPoints(adapted - fresh)]);
      }
    }
    const head = ["table", "classes", "the noise moves", "adapted", "fresh fit", "difference"];
    const worst = Math.min(...leads);
    return {
      tables: [{ title: "F1 from 5,000 to 10,000 records after the change", head, rows }],
      goals: [
        {
          goal: "Every case is within 3 points of a fresh fit",
          measured: signedPoints(worst),
          holds: worst >= -MOST_LAG,
        },
      ],
    };
  },
};
