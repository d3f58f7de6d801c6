import { InputError } from "../core/errors.js";
import { Encoder } from "../data/encoder.js";
import { createScorer } from "../pool/scorer.js";
import type { Pool, Scorer } from "../pool/types.js";
import { Decider } from "../rules/decider.js";
import type { Rule } from "../rules/rule.js";
import type { Shadow } from "./batches.js";

/** A pool and a rule, ready for work. It holds no stream state, so all of a thread's partitions share one. */
export interface Sieve {
  pool: Pool;
  encoder: Encoder;
  scorer: Scorer;
  rule: Rule;
  shadow?: Shadow;
}

/** Throws an InputError if the rule does not suit the pool. To add a shadow: `{ ...sieve, shadow }`. */
export async function createSieve(pool: Pool, rule: Rule): Promise<Sieve> {
  if (!pool?.encoding) throw new InputError("That is not a pool. Give what train() or load() resolves to.");
  new Decider(rule, pool);
  return { pool, encoder: new Encoder(pool.encoding), scorer: await createScorer(pool), rule };
}
