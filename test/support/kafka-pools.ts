import { tableOfRows } from "../../src/data/table.js";
import { readTrainingData } from "../../src/data/training.js";
import { savePool } from "../../src/pool/file.js";
import { trainPool } from "../../src/pool/train.js";
import { blobs, flipped } from "./streams.js";

/** Trains a small, quick pool for `labelled` records, and gives its version. */
export async function saveQuickPool(path, { seed = 1, rows = blobs({ rows: 400, seed }), label = "label" } = {}) {
  const training = await readTrainingData(tableOfRows(rows), { label });
  const pool = await trainPool(training, { members: "linear,tree,naive-bayes", seed, threads: 1 });
  await savePool(pool, path);
  return pool.version;
}

/** JSON messages with an `id`, of which a share has the wrong label. A key keeps to one partition. */
export function labelled(count, { first = 0, partitions = 1, noise = 0.1 } = {}) {
  return flipped(blobs({ rows: count, seed: `rows ${first}` }), noise, `noise ${first}`).map(
    ({ sieve_changed: _, ...row }, at) => {
      const id = first + at;
      return {
        partition: id % partitions,
        key: `key-${id % (20 * partitions)}`,
        value: JSON.stringify({ id, ...row }),
      };
    },
  );
}
