import { concatMap, lastValueFrom, takeWhile } from "rxjs";
import type { Table } from "../data/table.js";
import { createTableWriter, type WriterOptions } from "../data/writer.js";
import type { JudgedBatch } from "../pipeline/batches.js";
import { Lane } from "../pipeline/lane.js";
import { sieveBatches } from "../pipeline/operator.js";
import { pull } from "../pipeline/pull.js";
import type { Sieve } from "../pipeline/sieve.js";
import { type StreamSummary, StreamTotals } from "../pipeline/stream-totals.js";
import { keptRows, VERDICT_COLUMNS, verdictColumns } from "../pipeline/verdict-columns.js";
import { type ChunkBatch, chunkBatch } from "./chunk-batch.js";

export interface FilterOutput extends Pick<WriterOptions, "out" | "inputs"> {
  /** `passed` writes a cleaned table: only the passed and unjudged rows. */
  keep?: "all" | "passed";
}

/** A table is partition 0 of a topic, so it gets the same verdicts and the same shadow noise. */
const LANE_NAME = "0";

/** Writes a table's rows with their verdicts, in constant memory. If it fails, no file is left. */
export async function filterTable(table: Table, sieve: Sieve, output: FilterOutput): Promise<StreamSummary> {
  const inputs = [table.name, ...(output.inputs ?? [])];
  const writer = await createTableWriter({ out: output.out, like: table, added: VERDICT_COLUMNS, inputs });
  try {
    const summary = await sieveTable(table, sieve, async ({ source: { chunk }, verdicts }) => {
      const keep = output.keep === "passed" ? keptRows(verdicts) : undefined;
      await writer.write(chunk, verdictColumns(verdicts, sieve.pool.encoding.classes), { keep });
      return !writer.isClosed;
    });
    await writer.close();
    return summary;
  } catch (error) {
    await writer.abort();
    throw error;
  }
}

/** Judges a table as a stream. `sink` gets each batch in order, and ends the run early by answering false. */
export async function sieveTable(
  table: Table,
  sieve: Sieve,
  sink: (batch: JudgedBatch<ChunkBatch>) => boolean | Promise<boolean>,
): Promise<StreamSummary> {
  await sieve.encoder.check(table);
  const lane = new Lane(sieve, LANE_NAME);
  const totals = new StreamTotals(lane);
  const done = pull(batchesOf(table, lane)).pipe(
    sieveBatches(),
    concatMap(async (batch) => {
      totals.add(batch);
      const wantsMore = await sink(batch);
      batch.source.ack();
      return wantsMore;
    }),
    takeWhile((wantsMore) => wantsMore),
  );
  await lastValueFrom(done, { defaultValue: true });
  return totals.summary();
}

async function* batchesOf(table: Table, lane: Lane): AsyncGenerator<Omit<ChunkBatch, "ack">> {
  for await (const chunk of table.chunks()) yield chunkBatch(chunk, lane);
}
