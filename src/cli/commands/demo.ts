import type { Command } from "commander";
import { tableOfRows } from "../../data/table.js";
import { readTrainingData } from "../../data/training.js";
import { inProcess, streamDemo } from "../../demo/stream.js";
import { demoTables, LABEL, saveDemo } from "../../demo/tables.js";
import { CLOSING_TEXT, rulesText, streamText, trainingText } from "../../demo/text.js";
import { trainPool } from "../../pool/train.js";
import { notice, paragraphs } from "../../report/terminal.js";
import { withProgress } from "../progress.js";

interface Flags {
  brokers?: string;
  save?: string;
}

const EXAMPLES = `
Examples:
  labelsieve demo
  labelsieve demo --save .
  labelsieve demo --brokers 127.0.0.1:9092`;

export function define(command: Command): void {
  command
    .description(
      "Trains on a bundled table of wines, streams the rest with some labels flipped, and shows what was caught.",
    )
    .option("--brokers <list>", "stream through this Kafka, with no TLS or SASL, on new labelsieve-demo- topics")
    .option("--save <folder>", "also write history.csv, incoming.csv and model.pool, which the manual's examples use")
    .addHelpText("after", EXAMPLES)
    .action(demo);
}

async function demo({ brokers, save }: Flags): Promise<void> {
  const tables = await demoTables();
  const { history, incoming } = tables;
  const training = await readTrainingData(tableOfRows(history.rows), { label: LABEL });
  const pool = await withProgress("Training", (onProgress) => trainPool(training, { onProgress }));
  console.log(`${trainingText(pool, history)}\n`);
  const route = brokers === undefined ? inProcess : (await import("../../demo/kafka.js")).throughKafka(brokers);
  const stream = await streamDemo(pool, incoming, route);
  const existing = save === undefined ? [] : await saveDemo(save, tables, pool);
  for (const path of existing) notice(`${path} exists, and is left as it is.`);
  console.log(
    paragraphs(streamText(stream, incoming), rulesText(stream, incoming), stream.whereabouts ?? "", CLOSING_TEXT),
  );
}
