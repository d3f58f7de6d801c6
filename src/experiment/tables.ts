import { createHash } from "node:crypto";
import { basename } from "node:path";
import { range, tally } from "../core/arrays.js";
import { InputError } from "../core/errors.js";
import { type Dataset, takeDataset } from "../data/batch.js";
import type { Encoding } from "../data/encoding.js";
import type { Table } from "../data/table.js";
import { type ColumnOptions, labelledRows, readTrainingData } from "../data/training.js";
import { counted } from "../report/numbers.js";
import { minorityClasses, sideSizes, undersampledCounts } from "./sampling.js";
import type { Settings } from "./settings.js";

/** With fewer rows than this in the minority, a split has nothing to learn from or to grade. */
const LEAST_MINORITY_ROWS = 10;

/** A table as the study uses it. */
export interface CleanTable {
  name: string;
  encoding: Encoding;
  data: Dataset;
  isMinority: boolean[];
}

/** What was taken out of a table before the study. */
export interface TableCounts {
  name: string;
  rows: number;
  /** Rejected, or left out for a gap. */
  incomplete: number;
  /** Missed by every member in the consensus cleaning. */
  cleaned: number;
  minority: number;
  majority: number;
}

/** A table before cleaning. `digest` changes whenever its rows or columns do. */
export interface LoadedTable extends CleanTable {
  rows: number;
  digest: string;
  notices: string[];
}

export async function loadTable(table: Table, columns: ColumnOptions, settings: Settings): Promise<LoadedTable> {
  const name = basename(table.name).replace(/\.\w+(\.gz)?$/i, "");
  const training = await readTrainingData(table, columns);
  const { encoding } = training;
  const labelled = labelledRows(training).data;
  const data = settings.keepGaps ? labelled : withoutGaps(labelled);
  const hash = createHash("sha256").update(JSON.stringify([name, encoding]));
  const loaded = {
    ...cleanTableOf(name, encoding, data),
    rows: training.records.rows,
    digest: hash.update(data.x).update(data.y).digest("hex"),
    notices: training.notices.map((text) => `${name}: ${text}`),
  };
  const gapRows = labelled.rows - data.rows;
  checkSize(loaded, settings, gapRows ? ` ${counted(gapRows, "row")} with gaps went; --keep-gaps keeps them.` : "");
  return loaded;
}

/** The table without the rows that the cleaning found. */
export function cleanTable(loaded: LoadedTable, missed: number[], settings: Settings) {
  const { name, encoding, data, rows } = loaded;
  const removed = new Set(missed);
  const kept = range(data.rows).filter((row) => !removed.has(row));
  const table = cleanTableOf(name, encoding, takeDataset(data, kept));
  checkSize(table, settings, ` Cleaning removed ${counted(removed.size, "row")}; --cleaning-folds 0 skips it.`);
  const [minority, majority] = sideSizes(tally(table.data.y, data.classCount), table.isMinority);
  const counts: TableCounts = { name, rows, incomplete: rows - data.rows, cleaned: removed.size, minority, majority };
  return { table, counts };
}

function cleanTableOf(name: string, encoding: Encoding, data: Dataset): CleanTable {
  return { name, encoding, data, isMinority: minorityClasses(data) };
}

export function withoutGaps(data: Dataset): Dataset {
  const width = data.levels.length;
  const complete = range(data.rows).filter(
    (row) => !data.x.subarray(row * width, (row + 1) * width).includes(Number.NaN),
  );
  return takeDataset(data, complete);
}

function checkSize({ name, data, isMinority }: CleanTable, { imbalances }: Settings, hint: string): void {
  for (const imbalance of imbalances) {
    const [minority] = sideSizes(undersampledCounts(data, isMinority, imbalance), isMinority);
    if (minority >= LEAST_MINORITY_ROWS) continue;
    throw new InputError(
      `The table ${JSON.stringify(name)} has ${counted(minority, "minority row")} at the imbalance ${imbalance}, ` +
        `and the study needs ${LEAST_MINORITY_ROWS}.${hint}`,
    );
  }
}
