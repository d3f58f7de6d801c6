/** What judging costs in CPU time, apart from decoding and scoring, on the demo's table: npx tsx bench/judge.ts */

import { tableOfRows } from "../src/data/table.js";
import { demoTables, LABEL } from "../src/demo/tables.js";
import { train } from "../src/index.js";
import { createSieve } from "../src/pipeline/sieve.js";
import type { Pool } from "../src/pool/types.js";
import { createJudge } from "../src/rules/judge.js";
import { parseRule } from "../src/rules/rule.js";
import { startCpuClock } from "./common/timing.js";

const { history, incoming } = await demoTables();
const pool = await train(history.rows, { label: LABEL });
const { encoder, scorer } = await createSieve(pool, parseRule("auto"));
const builder = encoder.begin(incoming.rows.length);
for await (const chunk of tableOfRows(incoming.rows).chunks()) builder.addChunk(chunk);
const records = builder.finish();
const scores = await scorer.score(records);

/** Nanoseconds a record: the best of five rounds. */
function cost(judging: Pool, rules: string[]): number {
  const judge = createJudge(judging, rules.map(parseRule));
  const rounds = Array.from({ length: 5 }, () => {
    const elapsed = startCpuClock();
    for (let batch = 0; batch < 200; batch++) judge.judge(records, scores);
    return (1000 * elapsed()) / (200 * records.rows);
  });
  return Math.min(...rounds);
}

const alone = cost(pool, ["auto"]);
console.log(`auto: ${alone.toFixed(0)} ns a record`);
console.log(`auto, with no drift guard: ${cost({ ...pool, baseline: undefined }, ["auto"]).toFixed(0)} ns`);
for (const rule of ["majority", "auto", "precision:0.9"]) {
  console.log(`each further ${rule}: ${((cost(pool, ["auto", ...Array(10).fill(rule)]) - alone) / 10).toFixed(1)} ns`);
}
