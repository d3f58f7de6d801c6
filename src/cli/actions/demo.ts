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

export async function run({ brokers, save }: Flags): Promise<void> {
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
