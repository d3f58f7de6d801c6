import { mkdir } from "node:fs/promises";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { openTable, type Row, tableOfRows } from "../data/table.js";
import { labelledRows, readTrainingData } from "../data/training.js";
import { createTableWriter } from "../data/writer.js";
import { injectNoise } from "../noise/batch.js";
import { parseNoise } from "../noise/spec.js";
import { savePool } from "../pool/file.js";
import type { Pool } from "../pool/types.js";

export const LABEL = "colour";
const HISTORY_ROWS = 2_500;

/** Rows with some of their labels flipped at random. */
export interface NoisyRows {
  rows: Row[];
  /** 1 for each row whose label was flipped. */
  isWrong: Uint8Array;
}

export interface DemoTables {
  history: NoisyRows;
  incoming: NoisyRows;
}

/** Splits the bundled table into rows to learn from, with 3% noise, and later rows, with 10%. */
export async function demoTables(): Promise<DemoTables> {
  const table = await openTable(fileURLToPath(new URL("../../demo/wine.csv", import.meta.url)));
  const rows: Row[] = [];
  for await (const chunk of table.chunks()) for (let row = 0; row < chunk.rows; row++) rows.push(chunk.object(row));
  return {
    history: await withNoise(rows.slice(0, HISTORY_ROWS), "ncar:0.03"),
    incoming: await withNoise(rows.slice(HISTORY_ROWS), "ncar:0.1"),
  };
}

async function withNoise(rows: Row[], noise: string): Promise<NoisyRows> {
  const training = await readTrainingData(tableOfRows(rows), { label: LABEL });
  const { data, changed } = injectNoise(parseNoise(noise), labelledRows(training).data, training.encoding, "demo");
  return {
    rows: rows.map((row, at) => ({ ...row, [LABEL]: training.encoding.classes[data.y[at]] })),
    isWrong: changed,
  };
}

export const SAVED_FILES = { history: "history.csv", incoming: "incoming.csv", pool: "model.pool" };

/** Writes the files that the manual's examples use. */
export async function saveDemo(folder: string, tables: DemoTables, pool: Pool): Promise<void> {
  await mkdir(folder, { recursive: true });
  for (const part of ["history", "incoming"] as const) {
    const { rows } = tables[part];
    const writer = await createTableWriter({ out: join(folder, SAVED_FILES[part]), like: Object.keys(rows[0]) });
    await writer.writeObjects(rows);
    await writer.close();
  }
  await savePool(pool, join(folder, SAVED_FILES.pool));
}
