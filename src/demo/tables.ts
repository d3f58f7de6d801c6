import { existsSync } from "node:fs";
import { mkdir } from "node:fs/promises";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { InputError, messageOf } from "../core/errors.js";
import { openTable, type Row, tableOfRows } from "../data/table.js";
import { labelledRows, readTrainingData } from "../data/training.js";
import { injectNoise } from "../noise/batch.js";
import { parseNoise } from "../noise/spec.js";
import { savePool } from "../pool/file.js";
import type { Pool } from "../pool/types.js";
import { readRows, saveRows } from "../transport/rows.js";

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
  const rows = await readRows(table);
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

/** Writes the files that the manual's examples use. One that exists may be the user's own: gives those, left as they are. */
export async function saveDemo(folder: string, { history, incoming }: DemoTables, pool: Pool): Promise<string[]> {
  await mkdir(folder, { recursive: true }).catch((error) => {
    throw new InputError(`Cannot make the folder ${folder}: ${messageOf(error)}`);
  });
  const writers = {
    "history.csv": (path: string) => saveRows(path, history.rows),
    "incoming.csv": (path: string) => saveRows(path, incoming.rows),
    "model.pool": (path: string) => savePool(pool, path),
  };
  const existing: string[] = [];
  for (const [name, write] of Object.entries(writers)) {
    const path = join(folder, name);
    if (existsSync(path)) existing.push(path);
    else await write(path);
  }
  return existing;
}
