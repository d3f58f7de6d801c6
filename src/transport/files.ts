import { availableParallelism } from "node:os";
import { concatMap, lastValueFrom, takeWhile } from "rxjs";
import { allOrNothing } from "../core/all-or-nothing.js";
import type { Table } from "../data/table.js";
import { createTableWriter, type WriterOptions } from "../data/writer.js";
import type { JudgedBatch } from "../pipeline/batches.js";
import { Lane } from "../pipeline/lane.js";
import { sieveBatches } from "../pipeline/operator.js";
import { pull } from "../pipeline/pull.js";
import type { Sieve } from "../pipeline/sieve.js";
import { type StreamSummary, StreamTotals } from "../pipeline/stream-totals.js";
import { keptRows, VERDICT_COLUMNS, verdictColumns } from "../pipeline/verdict-columns.js";
import { BATCHES_A_THREAD, SharedScorer } from "../pool/shared-scorer.js";
import { type ChunkBatch, chunkBatch } from "./chunk-batch.js";

export interface FilterOutput extends Pick<WriterOptions, "out" | "inputs"> {
  /** `passed` writes a cleaned table: only the passed and unjudged rows. */
  keep?: "all" | "passed";
  /** Threads to score on. The verdicts do not depend on it. */
  threads?: number;
}

/** Reading, judging and writing stay on one thread, which more than three others would only wait for. */
const DEFAULT_THREADS = Math.min(4, availableParallelism());

/** A table is partition 0 of a topic, so it gets the same verdicts and the same shadow noise. */
const LANE_NAME = "0";

/** Writes a table's rows with their verdicts, in constant memory. If it fails, no file is left. */
export async function filterTable(table: Table, sieve: Sieve, output: FilterOutput): Promise<StreamSummary> {
  const inputs = [table.name, ...(output.inputs ?? [])];
  const writer = await createTableWriter({ out: output.out, like: table, added: VERDICT_COLUMNS, inputs });
  const write: Sink = async ({ source: { chunk }, verdicts }) => {
    const keep = output.keep === "passed" ? keptRows(verdicts) : undefined;
    await writer.write(chunk, verdictColumns(verdicts, sieve.pool.encoding.classes), { keep });
    return !writer.isClosed;
  };
  return allOrNothing(writer, () => sieveTable(table, sieve, write, output.threads));
}

/** Gets each batch in order, and ends the run early by answering false. */
type Sink = (batch: JudgedBatch<ChunkBatch>) => boolean | Promise<boolean>;

/** Judges a table as a stream. Holds two chunks for each thread, and two more. */
export async function sieveTable(
  table: Table,
  sieve: Sieve,
  sink: Sink,
  threads = DEFAULT_THREADS,
): Promise<StreamSummary> {
  await sieve.encoder.check(table);
  await sieve.shadow?.encoder?.check(table);
  const scorer = new SharedScorer(sieve.pool, sieve.scorer, threads - 1);
  const lane = new Lane({ ...sieve, scorer }, LANE_NAME);
  const totals = new StreamTotals(lane);
  const done = pull(batchesOf(table, lane), (threads + 1) * BATCHES_A_THREAD).pipe(
    sieveBatches({ scoresAhead: true }),
    concatMap(async (batch) => {
      totals.add(batch);
      const wantsMore = await sink(batch);
      batch.source.ack();
      return wantsMore;
    }),
    takeWhile((wantsMore) => wantsMore),
  );
  await lastValueFrom(done, { defaultValue: true }).finally(() => scorer.close());
  return totals.summary();
}

async function* batchesOf(table: Table, lane: Lane): AsyncGenerator<Omit<ChunkBatch, "ack">> {
  for await (const chunk of table.chunks()) yield chunkBatch(chunk, lane);
}
