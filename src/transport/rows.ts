import { allOrNothing } from "../core/all-or-nothing.js";
import type { Row } from "../data/chunk.js";
import type { Table } from "../data/table.js";
import { createTableWriter } from "../data/writer.js";

/** A whole table in memory, an object for each row. */
export async function readRows(table: Table): Promise<Row[]> {
  const rows: Row[] = [];
  for await (const chunk of table.chunks()) for (let row = 0; row < chunk.rows; row++) rows.push(chunk.object(row));
  return rows;
}

/** Writes the first row's columns, in the format of the path's extension. Gives the path. */
export async function saveRows(path: string, rows: Row[]): Promise<string> {
  const writer = await createTableWriter({ out: path, like: Object.keys(rows[0]) });
  await allOrNothing(writer, () => writer.writeObjects(rows));
  return path;
}
