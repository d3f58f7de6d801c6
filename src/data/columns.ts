import { didYouMean, InputError } from "../core/errors.js";
import { LIMITS } from "../core/limits.js";
import { foldName, quoted, quotedList } from "./cells/text.js";
import type { Chunk, Table } from "./chunk.js";
import { type FieldReader, Fields } from "./fields.js";

/** The column of that name: spelt exactly so, or else in another letter case. */
export function findColumn(name: string, columns: readonly string[]): string | undefined {
  const folded = foldName(name);
  return columns.includes(name) ? name : columns.find((column) => foldName(column) === folded);
}

/** As `findColumn`, but a name that the table lacks is an error. `role` says who asked, such as "--label". */
export async function requireColumn(table: Table, name: string, role: string): Promise<string> {
  const found = findColumn(name, table.columns) ?? findColumn(name, await table.allColumns());
  if (found !== undefined) return found;
  if (table.columns.length === 0) throw new InputError(`${table.name} has no row with a field in it.`);
  const hint = didYouMean(name, table.columns) || ` Its columns are ${quotedList(table.columns)}.`;
  throw new InputError(`${role}: ${table.name} has no column ${quoted(name)}.${hint}`);
}

export function isOwnColumn(name: string): boolean {
  return /^sieve_/i.test(name);
}

export function refuseTooManyColumns(count: number, tableName: string): void {
  if (count > LIMITS.columns) throw new InputError(`${tableName} has more than ${LIMITS.columns} columns, the limit.`);
}

const IGNORING: FieldReader = { text() {}, value() {} };

/** The fields that these chunks hold, in order of appearance. */
export async function columnsOf(chunks: AsyncIterable<Chunk> | Iterable<Chunk>, tableName: string): Promise<string[]> {
  const { columns, fields } = collectColumns(tableName);
  for await (const chunk of chunks) chunk.feed(fields, 0);
  return columns;
}

export function collectColumns(tableName: string): { columns: string[]; fields: Fields } {
  const columns: string[] = [];
  const fields = new Fields([], (name) => {
    refuseTooManyColumns(columns.push(name), tableName);
    return IGNORING;
  });
  return { columns, fields };
}
