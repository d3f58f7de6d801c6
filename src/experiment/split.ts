import { InputError } from "../core/errors.js";
import { Outcome, Reason } from "../core/outcomes.js";
import { createRandom } from "../core/random.js";
import { type Dataset, type Records, takeDataset } from "../data/batch.js";
import { injectNoise, type NoisyDataset } from "../noise/batch.js";
import { parseNoise } from "../noise/spec.js";
import { votesAgainst } from "../pool/profile.js";
import { createScorer } from "../pool/scorer.js";
import { trainModels } from "../pool/train.js";
import type { Profile, Scorer, Scores } from "../pool/types.js";
import { judgeTable } from "../rules/judge.js";
import { parseRule } from "../rules/rule.js";
import { majorityOf } from "../rules/vote-thresholds.js";
import { type Grade, gradeOf, meanGrades } from "./grades.js";
import { ratioNoise } from "./injection.js";
import { drawSplit, undersampledCounts } from "./sampling.js";
import { noiseConditions, type Settings } from "./settings.js";
import type { CleanTable } from "./tables.js";

export interface SplitTask {
  table: CleanTable;
  settings: Settings;
  imbalance: string;
  repeat: number;
}

/** What one split showed under one kind and level of noise, or why that noise could not be put into it. */
export type Trial =
  | {
      /** Means over the injections: each vote threshold from 1, then `Settings.rules`. */
      grades: Grade[];
      /** The majority vote's F1 on a single injection, which is what one repeat is in the paper's Friedman test. */
      majorityF1: number;
    }
  | { skipped: string };

interface Split extends SplitTask {
  seed: string;
  test: Dataset;
  pool: Profile;
  scorer: Scorer;
  scores: Scores;
}

/**
 * Lines 2 to 10 of the paper's Algorithm 1, for each of `noiseConditions`. One pool serves them all, and scores the test
 * rows once: its predictions do not depend on their labels. The result depends on the task alone.
 */
export async function runSplit(task: SplitTask): Promise<Trial[]> {
  const { table, settings, imbalance, repeat } = task;
  const seed = `${settings.seed}:${table.name}:${imbalance}:${repeat}`;
  const counts = undersampledCounts(table.data, table.isMinority, imbalance);
  // A repeat shuffles alike at every imbalance. The samples overlap, which steadies the differences between imbalances.
  const random = createRandom(`${settings.seed}:${table.name}:${repeat}`);
  const rows = drawSplit(table.data, counts, settings.testShare, random);
  const training = takeDataset(table.data, rows.training);
  const test = takeDataset(table.data, rows.test);
  const { profile: pool, models } = await trainModels(
    { encoding: table.encoding, records: recordsOf(training), groups: training.groups, notices: [] },
    { members: settings.members, seed, threads: 1 },
  );
  const scorer = await createScorer({ ...pool, models });
  const split = { ...task, seed, test, pool, scorer, scores: await scorer.score(test) };
  const trials: Trial[] = [];
  for (const condition of noiseConditions(settings)) {
    trials.push(await runTrial(split, condition));
  }
  return trials;
}

async function runTrial(split: Split, condition: { level: number; ratio: string }): Promise<Trial> {
  const { table, settings, test, pool } = split;
  const { level, ratio } = condition;
  const injections: Grade[][] = [];
  for (let injection = 0; injection < settings.injections; injection++) {
    let noisy: NoisyDataset;
    try {
      const spec = settings.ratios.includes(ratio)
        ? ratioNoise(test, table.encoding.classes, table.isMinority, condition)
        : parseNoise(ratio, { level });
      noisy = injectNoise(spec, test, table.encoding, `${split.seed}:${level}:${ratio}:${injection}`, pool.calibration);
    } catch (error) {
      if (error instanceof InputError) return { skipped: error.message };
      throw error;
    }
    if (!noisy.changed.some((isWrong, row) => isWrong && !noisy.dropped?.[row])) continue;
    const scores = noisy.touched ? await split.scorer.score(noisy.data) : split.scores;
    injections.push(gradeRules(split, noisy, scores));
  }
  if (injections.length === 0) return { skipped: `it makes no label wrong in ${test.rows} test rows.` };
  return { grades: meanGrades(injections), majorityF1: injections[0][majorityOf(pool.members.length) - 1].f1 };
}

/** Vote thresholds are graded on the bare votes, as in the paper; the other rules as `audit` would apply them. */
function gradeRules({ pool, settings }: Split, noisy: NoisyDataset, scores: Scores): Grade[] {
  const { data, changed, dropped } = noisy;
  const members = pool.members.length;
  const gradeFlags = (isFlagged: (row: number) => boolean): Grade => {
    let [caught, flagged, wrong] = [0, 0, 0];
    for (let row = 0; row < data.rows; row++) {
      if (dropped?.[row]) continue;
      wrong += changed[row];
      if (!isFlagged(row)) continue;
      flagged++;
      caught += changed[row];
    }
    return gradeOf(caught, flagged, wrong);
  };
  const against = data.y.map((label, row) => votesAgainst(label, scores.votes, row * members, members));
  const records = recordsOf(data, dropped);
  return [
    ...pool.members.map((_, fewer) => gradeFlags((row) => against[row] > fewer)),
    ...judgeTable(pool, settings.rules.map(parseRule), records, scores).map(({ outcomes }) =>
      gradeFlags((row) => outcomes[row] === Outcome.flagged),
    ),
  ];
}

/** A dropped row is passed off as a tombstone, which no rule learns from. */
export function recordsOf(
  { rows, levels, x, carried, y }: Dataset,
  dropped: Uint8Array = new Uint8Array(rows),
): Records {
  const faults = dropped.map((isDropped) => (isDropped ? Reason.tombstone : Reason.none));
  return { rows, levels, x, carried, labels: y, faults, unknownLabels: new Map(), details: new Map() };
}
