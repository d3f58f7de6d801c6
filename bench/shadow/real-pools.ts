/** Shadow tests with real pools on real tables, graded against the labels that the tables came with. */

import { range } from "../../src/core/arrays.js";
import { createRandom, shuffle } from "../../src/core/random.js";
import type { Records } from "../../src/data/batch.js";
import type { TrainingData } from "../../src/data/encoding.js";
import { openTable } from "../../src/data/table.js";
import { readTrainingData } from "../../src/data/training.js";
import { parseNoise } from "../../src/noise/spec.js";
import { fitStreamNoise } from "../../src/noise/stream.js";
import type { JudgedBatch } from "../../src/pipeline/batches.js";
import { Lane } from "../../src/pipeline/lane.js";
import { takeRecords } from "../../src/pipeline/shadow/sampling.js";
import { createShadow, type ShadowOptions } from "../../src/pipeline/shadow/shadow.js";
import { summariseShadow } from "../../src/pipeline/shadow/summary.js";
import { addTallies, type ShadowTally } from "../../src/pipeline/shadow/tally.js";
import { createSieve, type Sieve } from "../../src/pipeline/sieve.js";
import { trainPool } from "../../src/pool/train.js";
import { createJudge } from "../../src/rules/judge.js";
import { parseRule } from "../../src/rules/rule.js";
import { differing, flagsOf, gradeFlags } from "../common/grades.js";
import { uncorrected } from "./simulation.js";

const LOOK_EVERY = 100;
const ARMS = ["auto", "votes:30%", "votes:50%", "votes:70%", "votes:90%", "consensus", "precision:0.9", "budget:10%"];

export async function readTable(path: string): Promise<TrainingData> {
  return readTrainingData(await openTable(path), { label: "class" });
}

function split(table: TrainingData, rows: number[], trainingShare: number): [TrainingData, Records] {
  const training = rows.slice(0, Math.round(rows.length * trainingShare));
  const groups = Int32Array.from(training, (row) => table.groups[row]);
  return [
    { ...table, records: takeRecords(table.records, training), groups },
    takeRecords(table.records, rows.slice(training.length)),
  ];
}

function withNoise(records: Records, noise: string, { pool }: Sieve, seed: string): Records {
  return fitStreamNoise(parseNoise(noise), pool, seed).apply(records, Float64Array.from(range(records.rows)), "0")
    .records;
}

/** Yields the running tally after every 100 records. */
async function* looks(sieve: Sieve, options: ShadowOptions, stream: Records): AsyncIterable<ShadowTally> {
  const lane = new Lane({ ...sieve, shadow: await createShadow(sieve, options) }, "0");
  let total: ShadowTally | undefined;
  for (let first = 0; first < stream.rows; first += LOOK_EVERY) {
    const rows = [...range(Math.min(LOOK_EVERY, stream.rows - first))].map((row) => first + row);
    const records = takeRecords(stream, rows);
    const scores = await sieve.scorer.score(records);
    const source = { lane, positions: Float64Array.from(rows), decode: () => records, ack() {} };
    const batch: JudgedBatch = { source, records, scores, verdicts: lane.judge.judge(records, scores)[0] };
    total = addTallies(total, (await lane.shadow?.observe(batch)) as ShadowTally);
    yield total;
  }
}

/** Each arm's F1 on the labels that it was shown, against the true ones. */
async function trueF1s({ pool, scorer }: Sieve, arms: string[], shown: Records, truth: Int32Array): Promise<number[]> {
  const judge = createJudge({ ...pool, baseline: undefined }, arms.map(parseRule));
  const wrong = differing(shown.labels, truth);
  return judge.judge(shown, await scorer.score(shown)).map((verdicts) => gradeFlags(flagsOf(verdicts), wrong).f1);
}

export interface Grade {
  trueNoise: number;
  estimatedNoise: number;
  /** For the corrected test and for one that takes the untouched labels to be right. */
  tests: Record<"corrected" | "uncorrected", { comparisons: number; declared: number; right: number; error: number }>;
}

/**
 * Trains on half of a table and streams the rest, both with `hidden` noise that the test is not told of. Every arm is
 * compared with the majority vote under 5% injected noise, and its first verdict is graded. `error` sums the distances
 * of the last estimated differences from the true ones.
 */
export async function gradeOnTable(table: TrainingData, hidden: string[], seed: string): Promise<Grade[]> {
  const [training, clean] = split(table, shuffle([...range(table.records.rows)], createRandom(seed)), 0.5);
  const production = parseRule("majority");
  const trusted = await createSieve(await trainPool(training, { threads: 1 }), production);
  const grades: Grade[] = [];
  for (const noise of hidden) {
    const history = withNoise(training.records, noise, trusted, `${seed} history`);
    const sieve = await createSieve(await trainPool({ ...training, records: history }, { threads: 1 }), production);
    grades.push(await grade(sieve, withNoise(clean, noise, trusted, `${seed} stream`), clean.labels, seed));
  }
  return grades;
}

async function grade(sieve: Sieve, stream: Records, truth: Int32Array, seed: string): Promise<Grade> {
  const scenario = "ncar:0.05";
  const f1s = await trueF1s(sieve, [sieve.rule.text, ...ARMS], withNoise(stream, scenario, sieve, seed), truth);
  const tallies: ShadowTally[] = [];
  for await (const tally of looks(sieve, { arm: ARMS, noise: [scenario], seed }, stream))
    tallies.push(structuredClone(tally));
  const gradeTest = (view: (tally: ShadowTally) => ShadowTally) => {
    const tables = tallies.map((tally) => summariseShadow(view(tally)).scenarios[0].arms);
    const result = { comparisons: ARMS.length, declared: 0, right: 0, error: 0 };
    for (let arm = 1; arm <= ARMS.length; arm++) {
      const differences = tables.flatMap((arms) => arms[arm].versusProduction ?? []);
      const verdict = differences.find(({ verdict }) => verdict !== "too early")?.verdict;
      result.declared += +(verdict !== undefined);
      result.right += +(verdict === (f1s[arm] > f1s[0] ? "better" : "worse"));
      result.error += Math.abs(differences[differences.length - 1].difference - (f1s[arm] - f1s[0]));
    }
    return result;
  };
  return {
    trueNoise: stream.labels.filter((label, row) => label !== truth[row]).length / stream.rows,
    estimatedNoise: summariseShadow(tallies[tallies.length - 1]).realNoise.estimate,
    tests: { corrected: gradeTest((tally) => tally), uncorrected: gradeTest(uncorrected) },
  };
}

/** Shuffled rows in which the smaller class is a fifth, by dropping rows of either class. */
function oneToFour({ records }: TrainingData, seed: string): number[] {
  const random = createRandom(seed);
  const rows = shuffle([...range(records.rows)], random);
  const [few, many] = [0, 1]
    .map((label) => rows.filter((row) => records.labels[row] === label))
    .sort((a, b) => a.length - b.length);
  const size = Math.min(few.length, Math.floor(many.length / 4));
  return shuffle([...few.slice(0, size), ...many.slice(0, 4 * size)], random);
}

/** The paper's setting: its ten members, classes at 20:80, a 70/30 split. Gives the L of best estimated F1 under each scenario. */
export async function bestVoteThresholds(table: TrainingData, noise: string[], seed: string): Promise<number[]> {
  const [training, stream] = split(table, oneToFour(table, seed), 0.7);
  const arm = [...range(10)].map((less) => `votes:${less + 1}`);
  const sieve = await createSieve(await trainPool(training, { members: "paper", threads: 1 }), parseRule(arm[0]));
  let total: ShadowTally | undefined;
  for await (const tally of looks(sieve, { arm, noise, seed }, stream)) total = tally;
  return summariseShadow(total as ShadowTally).scenarios.map(({ arms }) => {
    const f1s = arms.map(({ estimated }) => estimated.f1);
    return f1s.indexOf(Math.max(...f1s)) + 1;
  });
}
