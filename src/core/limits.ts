/** Past these, input is refused with a message that names the limit. */
export const LIMITS = {
  classes: 1_000,
  /** Numbers a record gives to the pool, each entry of an array counted. */
  features: 20_000,
  members: 64,
  recordBytes: 16 * 1024 * 1024,
  nesting: 64,
  /** A table's columns, those that are not features too. */
  columns: 30_000,
  /** A longer row stops the reading of a file. One between `recordBytes` and this is rejected, and kept. */
  lineBytes: 64 * 1024 * 1024,
  /** Rows × features held in memory for training. */
  trainingCells: 500_000_000,
  fewestTrainingRows: 10,
  /** A column's rarer categories beyond these share one level. */
  levels: 255,
} as const;
