import { lastValueFrom, of } from "rxjs";
import { ObjectChunk } from "../../src/data/chunk.js";
import { tableOfRows } from "../../src/data/table.js";
import { readTrainingData } from "../../src/data/training.js";
import { Lane } from "../../src/pipeline/lane.js";
import { sieveBatches } from "../../src/pipeline/operator.js";
import { createShadow } from "../../src/pipeline/shadow/shadow.js";
import { addTallies } from "../../src/pipeline/shadow/tally.js";
import { trainPool } from "../../src/pool/train.js";
import { chunkBatch } from "../../src/transport/chunk-batch.js";

export async function poolOf(rows, columns = {}) {
  return trainPool(await readTrainingData(tableOfRows(rows), { label: "label", ...columns }), { threads: 1 });
}

/** Streams rows through the pipeline. A batch ends at each of `cuts`, and the next starts from the saved state. */
export async function tallyOf(sieve, options, rows, { cuts = [], lane = "0" } = {}) {
  const shadowed = { ...sieve, shadow: await createShadow(sieve, options) };
  let [total, state, first] = [undefined, undefined, 0];
  for (const end of [...cuts, rows.length]) {
    const source = chunkBatch(new ObjectChunk(rows.slice(first, end), first), new Lane(shadowed, lane, state));
    const batch = await lastValueFrom(of({ ...source, savesState: true, ack() {} }).pipe(sieveBatches()));
    [total, state, first] = [addTallies(total, batch.shadow), batch.state, end];
  }
  return total;
}
