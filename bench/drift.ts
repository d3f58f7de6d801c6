/**
 * Measures the drift guard on tables: npx tsx bench/drift.ts LABEL FILE...
 * Prints a Markdown table. Each pool learns from half of a shuffled table, up to 2,500 rows, and judges the rest.
 */

import { basename } from "node:path";
import { range } from "../src/core/arrays.js";
import { Outcome } from "../src/core/outcomes.js";
import { createRandom, shuffle } from "../src/core/random.js";
import { type Dataset, takeDataset, UNKNOWN } from "../src/data/batch.js";
import type { Encoding } from "../src/data/encoding.js";
import { openTable } from "../src/data/table.js";
import { labelledRows, readTrainingData } from "../src/data/training.js";
import { recordsOf } from "../src/experiment/split.js";
import { injectNoise } from "../src/noise/batch.js";
import { parseNoise } from "../src/noise/spec.js";
import { createScorer } from "../src/pool/scorer.js";
import { trainPool } from "../src/pool/train.js";
import type { Pool } from "../src/pool/types.js";
import { percent } from "../src/report/numbers.js";
import { createJudge } from "../src/rules/judge.js";
import { parseRule } from "../src/rules/rule.js";

const AUTO = [parseRule("auto")];
const GRACE = 1_000;
const FACTORS = [Number.NaN, 1000, 10, 2, 0.5, 0.01];

function noisy(data: Dataset, encoding: Encoding): Dataset {
  return injectNoise(parseNoise("ncar:0.2"), data, encoding, 1).data;
}

function poolOf(data: Dataset, encoding: Encoding): Promise<Pool> {
  return trainPool({ encoding, records: recordsOf(data), groups: data.groups, notices: [] });
}

/** The largest share of records that any of the pools judged under drift, in any of the streams. */
async function falseDrift(pools: Pool[], streams: Dataset[]): Promise<number> {
  let worst = 0;
  for (const pool of pools) {
    const scorer = await createScorer(pool);
    for (const stream of streams) {
      const [{ drifting }] = createJudge(pool, AUTO).judge(recordsOf(stream), await scorer.score(stream));
      worst = Math.max(worst, drifting.filter(Boolean).length / stream.rows);
    }
  }
  return worst;
}

/**
 * Spoils each of the four most important features in each way, after 1,000 sound records, with the labels left right.
 * Gives the shares flagged once the change has lasted 1,000 records.
 */
async function trueDrift(pool: Pool, rest: Dataset): Promise<{ calm: number; guarded: number[]; unguarded: number[] }> {
  const scorer = await createScorer(pool);
  const stream = takeDataset(
    rest,
    range(3.5 * GRACE).map((row) => row % rest.rows),
  );
  const width = stream.levels.length;
  const flaggedIn = async (x: Float32Array) => {
    const records = recordsOf({ ...stream, x });
    const scores = await scorer.score(records);
    return [pool, { ...pool, baseline: undefined }].map((judging) => {
      const late = createJudge(judging, AUTO)
        .judge(records, scores)[0]
        .outcomes.subarray(2 * GRACE);
      return late.filter((outcome) => outcome === Outcome.flagged).length / late.length;
    });
  };
  const shares: number[][] = [];
  for (const { feature } of pool.baseline?.watched.slice(0, 4) ?? []) {
    const isCategory = stream.levels[feature] > 0;
    for (const change of isCategory ? [Number.NaN, UNKNOWN] : FACTORS) {
      const x = stream.x.slice();
      for (let at = GRACE * width + feature; at < x.length; at += width) x[at] = isCategory ? change : x[at] * change;
      shares.push(await flaggedIn(x));
    }
  }
  const [calm] = await flaggedIn(stream.x);
  return { calm, guarded: shares.map(([guarded]) => guarded), unguarded: shares.map(([, unguarded]) => unguarded) };
}

async function measure(path: string, label: string): Promise<(string | number)[]> {
  const training = await readTrainingData(await openTable(path), { label });
  const { encoding } = training;
  const { data } = labelledRows(training);
  const order = shuffle(range(data.rows), createRandom(1));
  const cut = Math.min(2_500, data.rows >> 1);
  const history = takeDataset(data, order.subarray(0, cut));
  const later = order.subarray(cut, cut + 8_000);
  const rest = takeDataset(data, later);
  const pools: Pool[] = [];
  for (const rows of [history, noisy(history, encoding), takeDataset(data, order.subarray(0, 120))]) {
    pools.push(await poolOf(rows, encoding));
  }
  const shuffled = [rest, noisy(rest, encoding)];
  const sorted = shuffled.map((stream) =>
    takeDataset(
      stream,
      range(stream.rows).sort((a, b) => stream.y[a] - stream.y[b]),
    ),
  );
  const inFileOrder = noisy(takeDataset(data, later.toSorted()), encoding);
  const { calm, guarded, unguarded } = await trueDrift(pools[0], rest);
  const floods = (shares: number[]) =>
    `${shares.filter((share) => share > 0.05).length} (${percent(Math.max(0, ...shares))})`;
  return [
    basename(path, ".csv"),
    percent(await falseDrift(pools, [...shuffled, ...sorted])),
    percent(await falseDrift(pools, [inFileOrder])),
    percent(calm),
    guarded.length,
    floods(unguarded),
    floods(guarded),
  ];
}

const [label, ...paths] = process.argv.slice(2);
console.log(
  "| Table | In drift: shuffled or sorted by label | In drift: file's order | Flagged, no change | Changes | Floods, no guard | Floods |",
);
console.log("|---|--:|--:|--:|--:|--:|--:|");
for (const path of paths) console.log(`| ${(await measure(path, label)).join(" | ")} |`);
