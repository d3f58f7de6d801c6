import { range } from "../../core/arrays.js";
import { InputError } from "../../core/errors.js";
import { cellText, quoted } from "../cells/text.js";
import type { Chunk, Row } from "../chunk.js";
import { flatten } from "../fields.js";
import { type CellType, typeOfCell, widerType } from "./cell-types.js";
import { changedRow } from "./changed-row.js";
import { CsvChunk } from "./csv-chunk.js";
import { type AddedCell, type Changes, RAW_COLUMN } from "./row-format.js";

/** Gathers rows of any table into flat columns, whose types are settled when the first of them are taken. */
export class TypedColumns {
  readonly names: string[];
  rows = 0;
  private cells: Map<string, unknown[]>;
  private isSettled = false;

  /** `types` holds what is known ahead. */
  constructor(
    columns: string[],
    private readonly added: string[],
    readonly types: Map<string, CellType>,
  ) {
    const own = new Set(types.has(RAW_COLUMN) ? [...columns, RAW_COLUMN] : columns);
    for (const name of added) types.delete(name);
    this.names = [...[...own].filter((name) => !added.includes(name)), ...added];
    this.cells = new Map(this.names.map((name) => [name, []]));
  }

  addChunk(chunk: Chunk, added: readonly ArrayLike<AddedCell>[], { keep, replaced }: Changes): void {
    if (chunk instanceof CsvChunk && chunk.faults.size === 0 && !replaced?.size) {
      this.addByColumn(chunk, added, keep);
      return;
    }
    for (let row = 0; row < chunk.rows; row++) {
      if (keep && !keep[row]) continue;
      const changed = replaced?.get(row);
      const cells = flatten(changedRow(chunk, row, changed, []));
      for (const [name, value] of cells) {
        // In a column of text, a cell that reads as a number keeps its spelling.
        const isRespelt = this.types.get(name) === "text" && typeof value === "number" && !changed?.has(name);
        if (isRespelt) cells.set(name, chunk.cell(row, name));
      }
      for (const [column, name] of this.added.entries()) cells.set(name, added[column][row]);
      this.addCells(cells);
    }
  }

  /** One cell for each of `names`. */
  addRow(cells: unknown[]): void {
    for (let at = 0; at < cells.length; at++) this.cells.get(this.names[at])?.push(cells[at] ?? null);
    this.rows++;
  }

  addObjects(rows: readonly Row[]): void {
    for (const row of rows) this.addCells(flatten(row));
  }

  /** The rows gathered since the last call, by column. Null is a gap. */
  take(): unknown[][] {
    const columns = this.names.map((name) => this.typedCells(name));
    this.cells = new Map(this.names.map((name) => [name, []]));
    this.rows = 0;
    this.isSettled = true;
    return columns;
  }

  /** The same as row by row, with no object for each. */
  private addByColumn(chunk: CsvChunk, added: readonly ArrayLike<AddedCell>[], keep?: Uint8Array): void {
    const rows = range(chunk.rows).filter((row) => !keep || keep[row]);
    const places = new Map(chunk.dialect.columns.map((name, column) => [name, column]));
    for (const [name, cells] of this.cells) {
      const given = added[this.added.indexOf(name)];
      const column = places.get(name);
      const isText = this.types.get(name) === "text";
      for (const row of rows) {
        const value = given ? given[row] : column === undefined ? null : chunk.value(row, column);
        cells.push(isText && !given && typeof value === "number" ? chunk.cell(row, name) : (value ?? null));
      }
    }
    this.rows += rows.length;
  }

  private addCells(cells: Map<string, unknown>): void {
    for (const [name, column] of this.cells) column.push(cells.get(name) ?? null);
    for (const [name, value] of cells)
      if (value !== null && !this.cells.has(name)) throw tooLate(name, "first appears");
    this.rows++;
  }

  private typedCells(name: string): unknown[] {
    const cells = this.cells.get(name) ?? [];
    const known = this.types.get(name);
    let type = cells.reduce<CellType>((wide, cell) => widerType(wide, typeOfCell(cell)), known ?? "empty");
    if (this.isSettled && type !== known) throw tooLate(name, "changes its type");
    // Where later rows are unknown, leave room for them.
    if (!known && type === "whole") type = "number";
    if (type === "empty") type = "text";
    this.types.set(name, type);
    return type === "text" ? cells.map((cell) => (cell === null ? null : cellText(cell))) : cells;
  }
}

function tooLate(name: string, what: string): InputError {
  return new InputError(
    `The field ${quoted(name)} ${what} after the output's columns were declared. Write JSON Lines (.jsonl) instead.`,
  );
}
