import { InputError } from "../../core/errors.js";
import { foldName, quoted, quotedList } from "../../data/cells/text.js";
import type { Table } from "../../data/chunk.js";
import { findColumn, isOwnColumn, requireColumn } from "../../data/columns.js";
import { type Column, type Encoding, widthOf } from "../../data/encoding.js";
import type { ColumnOptions } from "../../data/training.js";
import type { Feed } from "./onnx-engine.js";

/** Each entry is a column, or several with commas between them. */
export async function namedColumns(table: Table, entries: string[]): Promise<string[]> {
  const all = await table.allColumns();
  const columns: string[] = [];
  for (const name of entries.flatMap((entry) => (findColumn(entry, all) ? entry : entry.split(",")))) {
    columns.push(await requireColumn(table, name, "--model-columns"));
  }
  return columns;
}

/** The column of that name or else those under it: `NAME.cat` of a nested object, or `NAME_cat`. */
export async function fieldColumns(table: Table, field: string): Promise<string[]> {
  const all = await table.allColumns();
  const under = all.filter((name) => [".", "_"].some((mark) => foldName(name).startsWith(foldName(field) + mark)));
  return findColumn(field, all) || under.length === 0 ? [await requireColumn(table, field, "--import-field")] : under;
}

/** What a model is taken to read unless told: every column of `table`, in order, that has no other part to play. */
export async function plainColumns(table: Table, options: ColumnOptions): Promise<string[]> {
  const ignored = (options.ignore ?? []).flatMap((entry) => [entry, ...entry.split(",")]);
  const taken = [options.label, options.id, options.group, options.annotator, ...ignored].flatMap((name) =>
    name === undefined ? [] : foldName(name),
  );
  const isTaken = (name: string) => taken.some((other) => name === other || name.startsWith(`${other}.`));
  return (await table.allColumns()).filter((name) => !isOwnColumn(name) && !isTaken(foldName(name)));
}

/** A graph exported from a data frame has an input for each column, its name spelt with underscores. */
export async function feedColumns(table: Table, feeds: Feed[]): Promise<string[]> {
  const all = await table.allColumns();
  const plain = (name: string) =>
    foldName(name)
      .replace(/[^\p{L}\p{N}]+/gu, "_")
      .replace(/^_/, "");
  const columns: string[] = [];
  for (const { name } of feeds) {
    const alike = findColumn(name, all) ?? all.find((column) => plain(column) === plain(name));
    columns.push(alike ?? (await requireColumn(table, name, "its input")));
  }
  return columns;
}

/** `ImportedModel.sources` for these columns. One that is not carried is read as a category. */
export function sourcesOf(names: string[], textual: ReadonlySet<string>, encoding: Encoding): Int32Array {
  const [carriedAt, featuresAt] = [encoding.carried, encoding.columns].map(placesOf);
  return Int32Array.from(
    names.flatMap((name) => {
      if (!textual.has(name)) return carriedAt.get(name) as number[];
      levelsOf(name, encoding);
      return (featuresAt.get(name) as number[]).map((feature) => ~feature);
    }),
  );
}

export function levelsOf(name: string, encoding: Encoding): string[] {
  const column = encoding.columns.find((candidate) => candidate.name === name);
  if (column?.kind === "category") return column.levels;
  const categories = encoding.columns.filter(({ kind }) => kind === "category").map((category) => category.name);
  throw new InputError(
    `it reads ${quoted(name)} as text, which is not among the pool's categorical features (${quotedList(categories) || "none"})`,
  );
}

/** For each column, the places of its numbers in a row. */
export function placesOf(columns: Column[]): Map<string, number[]> {
  let next = 0;
  return new Map(columns.map((column) => [column.name, Array.from({ length: widthOf([column]) }, () => next++)]));
}
