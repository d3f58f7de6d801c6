import type { Command } from "commander";
import { tableOfRows } from "../../data/table.js";
import { readTrainingData } from "../../data/training.js";
import { streamDemo } from "../../demo/stream.js";
import { demoTables, LABEL, SAVED_FILES, saveDemo } from "../../demo/tables.js";
import { CLOSING_TEXT, rulesText, streamText, trainingText } from "../../demo/text.js";
import { trainPool } from "../../pool/train.js";
import { withProgress } from "../progress.js";

interface Flags {
  save?: string;
}

const EXAMPLES = `
Examples:
  labelsieve demo
  labelsieve demo --save .`;

export function define(command: Command): void {
  command
    .description(
      "Trains on a bundled table of wines, streams the rest with some labels flipped, and shows what was caught.",
    )
    .option("--save <folder>", `also write ${Object.values(SAVED_FILES).join(", ")}, which the manual's examples use`)
    .addHelpText("after", EXAMPLES)
    .action(demo);
}

async function demo({ save }: Flags): Promise<void> {
  const tables = await demoTables();
  const { history, incoming } = tables;
  const training = await readTrainingData(tableOfRows(history.rows), { label: LABEL });
  const pool = await withProgress("Training", (onProgress) => trainPool(training, { onProgress }));
  console.log(`${trainingText(pool, history)}\n`);
  const stream = await streamDemo(pool, incoming);
  console.log(`${streamText(stream, incoming)}\n\n${rulesText(stream, incoming)}\n`);
  if (save !== undefined) await saveDemo(save, tables, pool);
  console.log(CLOSING_TEXT);
}
