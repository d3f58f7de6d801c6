/** Headers that the service adds. An unjudged record has the reason; a dead letter has them all but `omitted`. */
export const HEADERS = {
  reason: "sieve_reason",
  detail: "sieve_detail",
  topic: "sieve_topic",
  partition: "sieve_partition",
  offset: "sieve_offset",
  /** On a dead letter that had no room for the record. The record is still at its origin. */
  omitted: "sieve_omitted",
} as const;
