import type { Command } from "commander";
import { collect } from "../repeated.js";
import { addTrainOptions } from "../train-options.js";

const EXAMPLES = `
Examples:
  labelsieve train history.csv --label colour --out model.pool
  labelsieve train history.csv --label colour --members paper --out paper.pool --json`;

export function define(command: Command): void {
  command
    .argument("<file>", 'a labelled table, or "-" for standard input; some of its labels may be wrong')
    .requiredOption("--out <pool>", "the pool file to write");
  addTrainOptions(command)
    .option(
      "--reviewed <file>",
      "records with reviewers' answers, whose labels replace or join the table's; may be repeated",
      collect,
    )
    .option("--json", "print the summary as JSON")
    .addHelpText("after", EXAMPLES);
}
