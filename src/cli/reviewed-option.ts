import type { Command } from "commander";
import type { TrainingData } from "../data/encoding.js";
import { openTable } from "../data/table.js";
import { withReviewedLabels } from "../pipeline/review/reviewed-labels.js";
import { collect } from "./repeated.js";

export function addReviewedOption(command: Command): Command {
  return command.option(
    "--reviewed <file>",
    "records with reviewers' answers, whose labels replace or join the table's; may be repeated",
    collect,
  );
}

export async function withReviewedFiles(training: TrainingData, flags: { reviewed?: string[] }): Promise<TrainingData> {
  if (!flags.reviewed) return training;
  const tables = await Promise.all(flags.reviewed.map((path) => openTable(path, { reread: true })));
  return withReviewedLabels(training, tables);
}
