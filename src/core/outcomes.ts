/** Outcome and reason codes are indices into these lists, so that a batch can hold them in byte arrays. */
export const OUTCOMES = ["passed", "flagged", "unjudged", "rejected"] as const;
export type OutcomeName = (typeof OUTCOMES)[number];
export const Outcome = codesOf(OUTCOMES);

export const REASONS = [
  "none",
  // flagged
  "suspected-mislabel",
  "unknown-label",
  // unjudged
  "rare-class",
  "no-features",
  "new-class",
  "drift",
  "no-skill",
  "tombstone",
  // rejected
  "undecodable",
  "missing-label",
  "over-limit",
] as const;
export type ReasonName = (typeof REASONS)[number];
export const Reason = codesOf(REASONS);

function codesOf<Name extends string>(names: readonly Name[]): Readonly<Record<Name, number>> {
  return Object.fromEntries(names.map((name, code) => [name, code])) as Record<Name, number>;
}
