/** Past these, input is refused with a message that names the limit. */
export const LIMITS = {
  classes: 1_000,
  /** Numbers a record gives to the pool, each entry of an array counted. */
  features: 20_000,
  members: 64,
  recordBytes: 16 * 1024 * 1024,
  nesting: 64,
} as const;
