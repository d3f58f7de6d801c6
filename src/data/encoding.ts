import type { Records } from "./batch.js";
import type { DateOrder } from "./cells/dates.js";

/** The feature is (value − offset) × scale, so that float32 keeps what varies. A date's value is in ms since 1970. */
export interface Scaling {
  offset?: number;
  scale?: number;
}

/** `name` is a column name, or a dotted path into nested objects. A vector gives `length` features, the others one. */
export type Column =
  | ({ kind: "number"; name: string } & Scaling)
  /** The training dates ran from the year at `offset` to the year that ends at `latest`. */
  | ({ kind: "date"; name: string; order?: DateOrder; latest?: number } & Scaling)
  /** With `hasOther`, the last level stands for every value that is not listed. */
  | { kind: "category"; name: string; levels: string[]; hasOther?: boolean }
  | { kind: "vector"; name: string; length: number };

/** How records become numbers. Plain data, saved with the pool. */
export interface Encoding {
  label: string;
  /** Sorted by name. A class is its index here. */
  classes: string[];
  columns: Column[];
  /** Number and vector columns that imported members read, in full precision. */
  carried: Column[];
  id?: string;
  annotator?: string;
}

/** A whole table in memory, with the encoding that was inferred from it. */
export interface TrainingData {
  encoding: Encoding;
  /** Every row of the table, in order, rejected ones too. */
  records: Records;
  /** For each row: one id for copies of a row, and for rows with the same `--group` value. */
  groups: Int32Array;
  /** What the user should know: columns left out and why. */
  notices: string[];
}

/** One name for each feature, in order; a vector's are `name[0]`, `name[1]` and so on. */
export function featureNames(columns: readonly Column[]): string[] {
  return columns.flatMap((column) =>
    column.kind === "vector" ? Array.from({ length: column.length }, (_, at) => `${column.name}[${at}]`) : column.name,
  );
}

/** `Features.levels` for these columns. */
export function featureLevels(columns: readonly Column[]): Int32Array {
  return Int32Array.from(
    columns.flatMap((column) => {
      if (column.kind === "vector") return new Array<number>(column.length).fill(0);
      return column.kind === "category" ? column.levels.length : 0;
    }),
  );
}

/** The number of features that these columns give. */
export function widthOf(columns: readonly Column[]): number {
  return columns.reduce((width, column) => width + (column.kind === "vector" ? column.length : 1), 0);
}
