/** The tables that the benchmarks use: found, shuffled, given wrong labels and split. */

import { readdirSync } from "node:fs";
import { basename, join } from "node:path";
import { fileURLToPath } from "node:url";
import { InputError } from "../../src/core/errors.js";
import { createRandom, shuffle } from "../../src/core/random.js";
import type { TrainingData } from "../../src/data/encoding.js";
import { openTable, type Row, tableOfRows } from "../../src/data/table.js";
import { labelledRows, readTrainingData } from "../../src/data/training.js";
import { injectNoise } from "../../src/noise/batch.js";
import type { NoiseSpec } from "../../src/noise/spec.js";
import { readRows, saveRows } from "../../src/transport/rows.js";

export { readRows, saveRows };

/** Rows in random order, whose labels are taken as true. */
export interface BenchTable {
  name: string;
  label: string;
  rows: Row[];
}

export const DEMO_TABLE = fileURLToPath(new URL("../../demo/wine.csv", import.meta.url));

function nameOf(path: string): string {
  return basename(path, ".csv");
}

/** The CSV files at any depth under a folder: all of them, or those of these names. */
export function findTables(folder: string, names?: string[]): string[] {
  const files = readdirSync(folder, { recursive: true, encoding: "utf8" }).filter((file) => file.endsWith(".csv"));
  if (files.length === 0) throw new InputError(`${folder} holds no CSV file.`);
  const named = (name: string) => {
    const file = files.find((each) => nameOf(each) === name);
    if (file) return file;
    throw new InputError(`${folder} holds no ${name}.csv. Name the tables to use in --tables.`);
  };
  return (names?.map(named) ?? files.sort()).map((file) => join(folder, file));
}

export async function readTable(path: string, label?: string): Promise<BenchTable> {
  const table = await openTable(path);
  const rows = await readRows(table);
  return { name: nameOf(path), label: label ?? (table.columns.at(-1) as string), rows: shuffle(rows, createRandom(1)) };
}

export function firstRows(table: BenchTable, count = table.rows.length): BenchTable {
  return { ...table, rows: table.rows.slice(0, count) };
}

export function encode({ rows, label }: BenchTable): Promise<TrainingData> {
  return readTrainingData(tableOfRows(rows), { label });
}

/** Every row's class after the project's injector. A row with no label keeps none. */
export function noisyLabels(table: TrainingData, noise: NoiseSpec, seed = "1"): Int32Array {
  const { data, rows } = labelledRows(table);
  const labels = table.records.labels.slice();
  for (const [at, label] of injectNoise(noise, data, table.encoding, seed).data.y.entries()) labels[rows[at]] = label;
  return labels;
}
