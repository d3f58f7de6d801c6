import type { Table } from "../chunk.js";
import { flatten } from "../fields.js";
import { CsvChunk } from "./csv-chunk.js";
import { RAW_COLUMN } from "./row-format.js";

/** The narrowest type that holds all of a column's cells. Parquet and ARFF declare it before the first row. */
export type CellType = "empty" | "boolean" | "whole" | "long" | "number" | "numbers" | "text";

export function typeOfCell(value: unknown): CellType {
  if (value === null || value === undefined) return "empty";
  if (typeof value === "boolean") return "boolean";
  if (typeof value === "number") return Number.isSafeInteger(value) ? "whole" : "number";
  if (typeof value === "bigint") return BigInt.asIntN(64, value) === value ? "long" : "text";
  return Array.isArray(value) && value.every((item) => typeof item === "number" || item === null) ? "numbers" : "text";
}

export function widerType(first: CellType, second: CellType): CellType {
  if (first === second || second === "empty") return first;
  if (first === "empty") return second;
  const other = first === "whole" ? second : second === "whole" ? first : "text";
  return other === "long" || other === "number" ? other : "text";
}

/** The types of a whole table's columns. A pipe cannot be read ahead, so it gives none but that of `sieve_raw`. */
export async function typesOfTable(table: Table): Promise<Map<string, CellType>> {
  const types = new Map<string, CellType>();
  if (!table.canReread) return types.set(RAW_COLUMN, "text");
  for await (const chunk of table.chunks()) {
    if (chunk.faults.size > 0) types.set(RAW_COLUMN, "text");
    if (chunk instanceof CsvChunk && chunk.faults.size === 0) {
      for (const [column, name] of table.columns.entries()) {
        let type = types.get(name) ?? "empty";
        for (let row = 0; row < chunk.rows && type !== "text"; row++)
          type = widerType(type, typeOfCell(chunk.value(row, column)));
        types.set(name, type);
      }
      continue;
    }
    for (let row = 0; row < chunk.rows; row++) {
      for (const [name, value] of flatten(chunk.object(row))) {
        types.set(name, widerType(types.get(name) ?? "empty", typeOfCell(value)));
      }
    }
  }
  return types;
}
