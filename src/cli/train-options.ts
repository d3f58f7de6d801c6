import type { Command } from "commander";
import type { ReadOptions } from "../data/table.js";
import type { ColumnOptions } from "../data/training.js";
import type { ImportSpec } from "../pool/imported/spec.js";
import { addImportOptions } from "./import-options.js";
import { addColumnOptions, addReadOptions } from "./table-options.js";
import { parseThreads } from "./whole-number.js";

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
