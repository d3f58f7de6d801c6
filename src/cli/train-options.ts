import type { Command } from "commander";
import type { Table } from "../data/chunk.js";
import type { TrainingData } from "../data/encoding.js";
import { openTable, type ReadOptions } from "../data/table.js";
import type { ColumnOptions } from "../data/training.js";
import { learnersNamed } from "../learners/catalogue.js";
import { readWithImports } from "../pool/imported/load.js";
import type { ImportSpec } from "../pool/imported/spec.js";
import type { TrainOptions } from "../pool/train.js";
import { addImportOptions } from "./import-options.js";
import { addColumnOptions, addReadOptions } from "./table-options.js";
import { parseThreads } from "./threads.js";

export interface TrainFlags extends ReadOptions, ColumnOptions {
  members: string;
  seed: string;
  threads?: number;
  imports: ImportSpec[];
}

/** What `train` and `audit` share. */
export function addTrainOptions(command: Command): Command {
  addColumnOptions(command)
    .option("--members <names>", "the pool: default, paper, mljs, or members' names with commas", "default")
    .option("--seed <seed>", "the same seed gives the same result", "1")
    .option("--threads <count>", "threads to train on (default: all cores)", parseThreads);
  return addReadOptions(addImportOptions(command));
}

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
