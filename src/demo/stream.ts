import { Outcome } from "../core/outcomes.js";
import { type Table, tableOfRows } from "../data/table.js";
import type { JudgedBatch } from "../pipeline/batches.js";
import { type Finding, findingAt } from "../pipeline/finding.js";
import { createShadow } from "../pipeline/shadow/shadow.js";
import type { ShadowSummary } from "../pipeline/shadow/summary.js";
import { createSieve } from "../pipeline/sieve.js";
import type { Pool } from "../pool/types.js";
import { createJudge } from "../rules/judge.js";
import { DEFAULT_RULE, parseRule } from "../rules/rule.js";
import { sieveTable } from "../transport/files.js";
import type { NoisyRows } from "./tables.js";

const ARMS = ["votes:1", "majority", "consensus", "precision:0.99", "budget:5%"];

export interface Trip {
  shadow?: ShadowSummary;
  /** Where the records went, if they left the process. */
  whereabouts?: string;
}

/** Takes a table through the pipeline as one partition, under the default rule and with `arms` in shadow. */
export type Route = (table: Table, pool: Pool, arms: string[], onBatch: (batch: JudgedBatch) => void) => Promise<Trip>;

export const inProcess: Route = async (table, pool, arm, onBatch) => {
  const sieve = await createSieve(pool, parseRule(DEFAULT_RULE));
  return sieveTable(table, { ...sieve, shadow: await createShadow(sieve, { arm }) }, (batch) => {
    onBatch(batch);
    return true;
  });
};

export interface DemoStream extends Trip {
  /** The flags of the rule in force, in order. */
  flags: (Finding & { row: number })[];
  /** For that rule and then each arm: its flags, and how many of them are on a flipped label. */
  rules: { rule: string; flagged: number; caught: number }[];
}

/** Only the grading sees which labels were flipped. */
export async function streamDemo(pool: Pool, { rows, isWrong }: NoisyRows, route: Route): Promise<DemoStream> {
  const arms = createJudge(pool, ARMS.map(parseRule));
  const rules = [DEFAULT_RULE, ...ARMS].map((rule) => ({ rule, flagged: 0, caught: 0 }));
  const flags: DemoStream["flags"] = [];
  const trip = await route(tableOfRows(rows), pool, ARMS, (batch) => {
    for (const [rule, { outcomes }] of [batch.verdicts, ...arms.judge(batch.records, batch.scores)].entries()) {
      for (const [at, row] of batch.source.positions.entries()) {
        if (outcomes[at] !== Outcome.flagged) continue;
        rules[rule].flagged++;
        rules[rule].caught += isWrong[row];
        if (rule === 0) flags.push({ ...findingAt(pool, batch, at), row });
      }
    }
  });
  return { ...trip, flags, rules };
}
