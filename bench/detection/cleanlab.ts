/** `auto` beside cleanlab, on the same rows and the same wrong labels. */
import { mkdtempSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { sum } from "../../src/core/arrays.js";
import { percent, signedPoints } from "../../src/report/numbers.js";
import { averagePrecision, flagsOf, gradeFlags } from "../common/grades.js";
import type { Job } from "../common/jobs.js";
import { cachedPeer } from "../common/python.js";
import { type Figures, type Goal, points } from "../common/report.js";
import { saveRows } from "../common/tables.js";
import { meanOf, rowsBy } from "./summary.js";
import { type Case, CLEAN, casesOf, measureEach, NOISES, SUITES, type Trial, trialsOf } from "./trials.js";

const OURS = "labelsieve";

interface Opinion {
  flags: ArrayLike<number>;
  scores: ArrayLike<number>;
}

/** By contender, ours first. */
type Result = Case & { grades: Record<string, { f1: number; ranking: number; flagged: number }> };
type Measure = keyof Result["grades"][string];

function allCases(trials: Trial[]): Case[] {
  return trials.flatMap((trial) => [...casesOf([trial], SUITES, NOISES), ...casesOf([trial], ["trusted"], [CLEAN])]);
}

/** Each peer's opinion in each case. They get the columns that the pool gets. */
async function askPeers(trials: Trial[], scratch: string): Promise<Record<string, Opinion>[]> {
  const inputs: string[][] = [];
  for (const trial of trials) {
    const { table, clean, cut, labels } = trial;
    const columns = clean.encoding.columns.map(({ name }) => name);
    const features = table.rows.map((row) => Object.fromEntries(columns.map((name) => [name, row[name]])));
    const cases = allCases([trial]).map(({ suite, noise }) => ({
      history: [...labels(suite === "trusted" ? CLEAN : noise).subarray(0, cut)],
      stream: suite === "audit" ? null : [...labels(noise).subarray(cut)],
    }));
    const folder = mkdtempSync(join(scratch, `${table.name}-`));
    const casesPath = join(folder, "cases.json");
    writeFileSync(casesPath, JSON.stringify({ classes: clean.encoding.classes.length, cases }));
    inputs.push([await saveRows(join(folder, "features.csv"), features), casesPath]);
  }
  const opinions: Record<string, Opinion>[] = [];
  for (const files of inputs)
    opinions.push(...JSON.parse(readFileSync(await cachedPeer("detect.py", [], files), "utf8")));
  return opinions;
}

function gradesOf(opinions: Record<string, Opinion>, wrong: Uint8Array): Result["grades"] {
  const grade = ({ flags, scores }: Opinion) => ({
    f1: gradeFlags(flags, wrong).f1,
    ranking: averagePrecision(scores, wrong),
    flagged: sum(flags) / wrong.length,
  });
  return Object.fromEntries(Object.entries(opinions).map(([name, opinion]) => [name, grade(opinion)]));
}

/** Each contender's mean, ours first. */
function meansOf(results: Result[], measure: Measure): number[] {
  return Object.keys(results[0].grades).map((name) => meanOf(results, ({ grades }) => grades[name][measure]));
}

function leadIn(results: Result[], measure: Measure): number {
  const [ours, ...peers] = meansOf(results, measure);
  return ours - Math.max(...peers);
}

function comparison(title: string, results: Result[], measure: Measure): Figures {
  return {
    title,
    head: ["cases", ...Object.keys(results[0].grades), "lead on the best"],
    rows: rowsBy(["all", "suite", "noise", "table"], results, (group) => [
      ...meansOf(group, measure).map(points),
      signedPoints(leadIn(group, measure)),
    ]),
  };
}

function goalsOf(noisy: Result[], clean: Result[]): Goal[] {
  const leastLead = (key: "suite" | "noise", measure: Measure) =>
    Math.min(
      ...noisy.map((one) => noisy.filter((other) => other[key] === one[key])).map((group) => leadIn(group, measure)),
    );
  const leading = (goal: string, lead: number, least: number) => ({
    goal,
    measured: signedPoints(lead),
    holds: lead >= least,
  });
  const [ours, ...peers] = meansOf(clean, "flagged");
  return [
    leading("F1 leads by 6 points in every suite", leastLead("suite", "f1"), 0.06),
    leading("F1 is at most a point behind under any noise", leastLead("noise", "f1"), -0.01),
    leading("Average precision leads in every suite", leastLead("suite", "ranking"), 0),
    {
      goal: "On clean labels, half the best peer's flags",
      measured: `${percent(ours, 2)} against ${percent(Math.min(...peers), 2)}`,
      holds: ours <= Math.min(...peers) / 2,
    },
  ];
}

export const cleanlab: Job = {
  summary: "F1 and average precision beside cleanlab (needs Python)",
  usesPython: true,
  async run(settings) {
    const trials = await trialsOf(settings);
    const peers = await askPeers(trials, settings.scratch);
    const judged = await measureEach(allCases(trials), async ({ trial, suite, noise }) => {
      const verdicts = await trial.judge(suite, noise);
      return { ours: { flags: flagsOf(verdicts), scores: verdicts.scores } };
    });
    const results = judged.map(({ ours, ...one }, at) => ({
      ...one,
      grades: gradesOf({ [OURS]: ours, ...peers[at] }, one.trial.wrong(one.suite, one.noise)),
    }));
    const [clean, noisy] = [true, false].map((isClean) => results.filter(({ noise }) => (noise === CLEAN) === isClean));
    const falseAlarms = {
      title: "Rows flagged when no noise is added",
      head: ["cases", ...Object.keys(clean[0].grades)],
      rows: rowsBy(["all", "table"], clean, (group) => meansOf(group, "flagged").map((share) => percent(share))),
    };
    return {
      tables: [
        comparison("F1 of the flags", noisy, "f1"),
        comparison("Average precision", noisy, "ranking"),
        falseAlarms,
      ],
      goals: goalsOf(noisy, clean),
    };
  },
};
