import { type Command, InvalidArgumentError } from "commander";
import type { Table } from "../data/chunk.js";
import type { TrainingData } from "../data/encoding.js";
import { openTable, type ReadOptions } from "../data/table.js";
import { type ColumnOptions, readTrainingData } from "../data/training.js";
import { learnersNamed } from "../learners/catalogue.js";
import type { TrainOptions } from "../pool/train.js";
import { addColumnOptions, addReadOptions } from "./table-options.js";

export interface TrainFlags extends ReadOptions, ColumnOptions {
  members: string;
  seed: string;
  threads?: number;
}

/** What `train` and `audit` share. */
export function addTrainOptions(command: Command): Command {
  addColumnOptions(command)
    .option("--members <names>", "the pool: default, paper, mljs, or members' names with commas", "default")
    .option("--seed <seed>", "the same seed gives the same result", "1")
    .option("--threads <count>", "threads to train on (default: all cores)", parseThreads);
  return addReadOptions(command);
}

/** Reads the table that the flags describe, having first refused a mistyped pool. */
export async function prepareTraining(
  path: string,
  flags: TrainFlags,
): Promise<{ table: Table; training: TrainingData; options: TrainOptions }> {
  const { members, seed, threads } = flags;
  learnersNamed(members);
  const table = await openTable(path, { ...flags, reread: true });
  return { table, training: await readTrainingData(table, flags), options: { members, seed, threads } };
}

export function parseThreads(text: string): number {
  if (/^[1-9]\d{0,2}$/.test(text)) return Number(text);
  throw new InvalidArgumentError("Give a whole number from 1 to 999.");
}
