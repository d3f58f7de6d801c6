import { Outcome } from "../core/outcomes.js";
import { tableOfRows } from "../data/table.js";
import { type Finding, findingAt } from "../pipeline/finding.js";
import { createShadow } from "../pipeline/shadow/shadow.js";
import { createSieve } from "../pipeline/sieve.js";
import type { StreamSummary } from "../pipeline/stream-totals.js";
import type { Pool } from "../pool/types.js";
import { createJudge } from "../rules/judge.js";
import { parseRule } from "../rules/rule.js";
import { sieveTable } from "../transport/files.js";
import type { NoisyRows } from "./tables.js";

/** The first is the rule in force. */
const RULES = ["auto", "votes:1", "majority", "consensus", "precision:0.99", "budget:5%"];

export interface DemoStream {
  summary: StreamSummary;
  /** The first rule's flags, in order. */
  flags: (Finding & { row: number })[];
  /** For each rule: its flags, and how many of them are on a flipped label. */
  rules: { rule: string; flagged: number; caught: number }[];
}

/** Sends the rows through the pipeline with a shadow test beside it. Only the grading sees which labels were flipped. */
export async function streamDemo(pool: Pool, { rows, isWrong }: NoisyRows): Promise<DemoStream> {
  const parsed = RULES.map(parseRule);
  const sieve = await createSieve(pool, parsed[0]);
  const shadow = await createShadow(sieve, { arm: RULES.slice(1) });
  const everyRule = createJudge(pool, parsed);
  const rules = RULES.map((rule) => ({ rule, flagged: 0, caught: 0 }));
  const flags: DemoStream["flags"] = [];
  const summary = await sieveTable(tableOfRows(rows), { ...sieve, shadow }, (batch) => {
    const { first } = batch.source.chunk;
    for (const at of flaggedRows(batch.verdicts.outcomes))
      flags.push({ ...findingAt(pool, batch, at), row: first + at });
    everyRule.judge(batch.records, batch.scores).forEach(({ outcomes }, rule) => {
      for (const at of flaggedRows(outcomes)) {
        rules[rule].flagged++;
        rules[rule].caught += isWrong[first + at];
      }
    });
    return true;
  });
  return { summary, flags, rules };
}

function flaggedRows(outcomes: Uint8Array): number[] {
  return [...outcomes.keys()].filter((row) => outcomes[row] === Outcome.flagged);
}
