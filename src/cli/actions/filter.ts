import { InputError } from "../../core/errors.js";
import type { ReadOptions } from "../../data/table.js";
import { openTable } from "../../data/table.js";
import { createShadow } from "../../pipeline/shadow/shadow.js";
import { createSieve } from "../../pipeline/sieve.js";
import { loadPool } from "../../pool/file.js";
import { formatStreamSummary } from "../../report/stream-summary.js";
import { notice } from "../../report/terminal.js";
import { parseRule } from "../../rules/rule.js";
import type { FilterOutput } from "../../transport/files.js";
import { filterTable } from "../../transport/files.js";
import type { ShadowFlags } from "../shadow-options.js";

interface Flags extends ReadOptions, ShadowFlags, Pick<FilterOutput, "out" | "keep" | "threads"> {
  pool: string;
  rule: string;
  json?: boolean;
}

export async function run(file: string | undefined, flags: Flags): Promise<void> {
  if (file === undefined && process.stdin.isTTY) throw new InputError("Name a table to filter, or pipe one in.");
  const rule = parseRule(flags.rule);
  const sieve = await createSieve(await loadPool(flags.pool), rule);
  const challenger = flags.challenger ? await loadPool(flags.challenger) : undefined;
  const shadow = await createShadow(sieve, { ...flags, challenger });
  const table = await openTable(file ?? "-", flags);
  const { out, keep, threads } = flags;
  const summary = await filterTable(
    table,
    { ...sieve, shadow },
    { out, keep, threads, inputs: [flags.pool, flags.challenger] },
  );
  summary.notices.forEach(notice);
  // The summary is the result only when the rows went to a file.
  const print = out === undefined || out === "-" ? console.error : console.log;
  print(flags.json ? JSON.stringify(summary, null, 2) : formatStreamSummary(summary));
}
