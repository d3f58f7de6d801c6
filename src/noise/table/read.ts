import { range } from "../../core/arrays.js";
import { InputError } from "../../core/errors.js";
import { requireColumn } from "../../data/columns.js";
import { Encoder } from "../../data/encoder.js";
import type { TrainingData } from "../../data/encoding.js";
import { Fields } from "../../data/fields.js";
import { chooseClasses } from "../../data/inference/classes.js";
import { Tally } from "../../data/inference/tally.js";
import type { Table } from "../../data/table.js";
import type { ColumnOptions } from "../../data/training.js";

/** As `readTrainingData`, with no features: it is faster, and the other columns may hold anything, such as prose. */
export async function readLabels(table: Table, options: ColumnOptions): Promise<TrainingData> {
  const label = await requireColumn(table, options.label, "--label");
  const labels = new Tally();
  const fields = new Fields([[label, labels]]);
  let rows = 0;
  for await (const chunk of table.chunks()) {
    chunk.feed(fields, chunk.first);
    rows += chunk.rows;
  }
  if (rows === 0) throw new InputError(`${table.name} has no rows.`);
  const { classes, notices } = chooseClasses(label, labels, options.exactLabels ?? false);
  const encoding = { label, classes, columns: [], carried: [] };
  const builder = new Encoder(encoding).begin(rows);
  for await (const chunk of table.chunks()) builder.addChunk(chunk);
  return { encoding, records: builder.finish(), groups: range(rows), notices };
}
