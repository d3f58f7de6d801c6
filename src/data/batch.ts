import { takeRows } from "../core/arrays.js";

/** The code of a category or label that the pool never saw. */
export const UNKNOWN = -1;

/** Encoded feature rows. */
export interface Features {
  rows: number;
  /** For each feature: 0 if it is numeric, else its number of categories. Its length is the width of `x`. */
  levels: Int32Array;
  /** Row-major. A finite number, a category's index, `UNKNOWN` for a new category, or NaN for a gap. */
  x: Float32Array;
  /** Row-major numbers of `Encoding.carried`, which only imported members read. NaN for a gap; usually empty. */
  carried: Float64Array;
}

/** Rows to learn from. Each has a label. */
export interface Dataset extends Features {
  y: Int32Array;
  classCount: number;
  /** Rows with equal ids (copies, or one `--group`) are never used to predict each other. Ids are 0 or more. */
  groups: Int32Array;
}

/** Consecutive input records, the unreadable ones included, so that row i is always record i. */
export interface Records extends Features {
  /** A class index, or `UNKNOWN`. */
  labels: Int32Array;
  /** A `Reason` code: none, or what decoding found (tombstone, no-features, undecodable, missing-label, over-limit). */
  faults: Uint8Array;
  /** By row: the label as given, where the pool does not know it. */
  unknownLabels: Map<number, string>;
  /** By row: the cause of a rejection, in words. */
  details: Map<number, string>;
  /** Each row's annotator, if the encoding names such a column; "" for a gap. */
  annotators?: string[];
}

export function takeFeatures(features: Features, rows: ArrayLike<number>): Features {
  return {
    rows: rows.length,
    levels: features.levels,
    x: takeRows(features.x, features.levels.length, rows),
    carried: takeRows(features.carried, features.carried.length / Math.max(1, features.rows), rows),
  };
}

export function takeDataset(data: Dataset, rows: ArrayLike<number>): Dataset {
  return {
    ...takeFeatures(data, rows),
    y: takeRows(data.y, 1, rows),
    classCount: data.classCount,
    groups: takeRows(data.groups, 1, rows),
  };
}
