import type { Table } from "../data/chunk.js";
import type { TrainingData } from "../data/encoding.js";
import { openTable } from "../data/table.js";
import { learnersNamed } from "../learners/catalogue.js";
import { readWithImports } from "../pool/imported/load.js";
import type { TrainOptions } from "../pool/train.js";
import type { TrainFlags } from "./train-options.js";

/** Reads the table that the flags describe, having first refused a mistyped pool. */
export async function prepareTraining(
  path: string,
  flags: TrainFlags,
): Promise<{ table: Table; training: TrainingData; options: TrainOptions }> {
  const { members, seed, threads } = flags;
  learnersNamed(members);
  const table = await openTable(path, { ...flags, reread: true });
  const { training, imported } = await readWithImports(table, flags);
  return { table, training, options: { members, seed, threads, imported } };
}
