import { type Column, widthOf } from "../data/encoding.js";

/** The column that each feature comes from. */
export function featureColumns(columns: readonly Column[]): Column[] {
  return columns.flatMap((column) => new Array<Column>(widthOf([column])).fill(column));
}

/** The number that the table shows for a feature, which the encoder may have shifted or scaled. A date stays in days. */
export function shownValue(feature: number, column: Column): number {
  return column.kind === "number" ? feature / (column.scale ?? 1) + (column.offset ?? 0) : feature;
}

export function featureValue(shown: number, column: Column): number {
  return column.kind === "number" ? (shown - (column.offset ?? 0)) * (column.scale ?? 1) : shown;
}
