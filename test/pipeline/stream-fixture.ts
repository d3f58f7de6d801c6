import { fileURLToPath } from "node:url";
import { lastValueFrom, of } from "rxjs";
import { ObjectChunk } from "../../src/data/chunk.js";
import { Lane } from "../../src/pipeline/lane.js";
import { sieveBatches } from "../../src/pipeline/operator.js";
import { createShadow } from "../../src/pipeline/shadow/shadow.js";
import { createSieve } from "../../src/pipeline/sieve.js";
import { verdictColumns } from "../../src/pipeline/verdict-columns.js";
import { parseRule } from "../../src/rules/rule.js";
import { chunkBatch } from "../../src/transport/chunk-batch.js";

// Shared by the test of the stream-state fixture and by scripts/stream-fixture.ts, which writes it.

export const fixture = (name) => fileURLToPath(new URL(`../fixtures/stream-1/${name}`, import.meta.url));
/** The records that the lane had seen when its state was saved. */
export const SAVED_AT = 1000;

export async function openLane(pool, saved?) {
  const sieve = await createSieve(pool, parseRule("auto"));
  return new Lane({ ...sieve, shadow: await createShadow(sieve, { arm: ["majority", "budget:5%"] }) }, "0", saved);
}

/** Each row's outcome, score, suggestion, votes and reason, and the shadow's counts. */
export async function judgeRows(lane, rows, first) {
  const batch = { ...chunkBatch(new ObjectChunk(rows, first), lane), ack() {} };
  const { verdicts, shadow } = await lastValueFrom(of(batch).pipe(sieveBatches()));
  const columns = verdictColumns(verdicts, lane.sieve.pool.encoding.classes);
  return { verdicts: rows.map((_, row) => columns.map((cells) => cells[row]).join()), trials: [...shadow.trials] };
}
