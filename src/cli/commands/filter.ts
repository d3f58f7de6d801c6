import { type Command, Option } from "commander";
import { InputError } from "../../core/errors.js";
import type { ReadOptions } from "../../data/table.js";
import { openTable } from "../../data/table.js";
import { createShadow } from "../../pipeline/shadow/shadow.js";
import { createSieve } from "../../pipeline/sieve.js";
import { loadPool } from "../../pool/file.js";
import { formatStreamSummary } from "../../report/stream-summary.js";
import { notice } from "../../report/terminal.js";
import { DEFAULT_RULE, parseRule, RULE_FORMS } from "../../rules/rule.js";
import type { FilterOutput } from "../../transport/files.js";
import { filterTable } from "../../transport/files.js";
import { addShadowOptions, readShadowOptions, type ShadowFlags } from "../shadow-options.js";
import { addReadOptions } from "../table-options.js";
import { parseThreads } from "../threads.js";

interface Flags extends ReadOptions, ShadowFlags, Pick<FilterOutput, "out" | "keep" | "threads"> {
  pool: string;
  rule: string;
  json?: boolean;
}

const EXAMPLES = `
Examples:
  labelsieve filter incoming.csv --pool model.pool --out judged.csv
  labelsieve filter --pool model.pool --rule votes:70% --keep passed < incoming.csv > clean.csv
  labelsieve filter incoming.csv --pool model.pool --out judged.csv --arm majority --noise ncar:0.1`;

export function define(command: Command): void {
  command
    .description("Judges each row of a table as a stream, in constant memory, and adds the sieve_ columns.")
    .argument("[file]", "the table; standard input if absent or -")
    .requiredOption("--pool <file>", "a pool made by train")
    .option("--out <file>", "where the rows go, in the format of its extension (default standard output)")
    .option("--rule <rule>", `when to flag: ${RULE_FORMS}`, DEFAULT_RULE)
    .addOption(
      new Option("--keep <rows>", "passed writes a cleaned table of the passed and unjudged rows")
        .choices(["all", "passed"])
        .default("all"),
    )
    .option("--threads <count>", "threads to score on (default: all cores, up to 4)", parseThreads)
    .option("--json", "print the summary as JSON")
    .addHelpText("after", EXAMPLES)
    .action(filter);
  addReadOptions(addShadowOptions(command));
}

async function filter(file: string | undefined, flags: Flags): Promise<void> {
  if (file === undefined && process.stdin.isTTY) throw new InputError("Name a table to filter, or pipe one in.");
  const rule = parseRule(flags.rule);
  const sieve = await createSieve(await loadPool(flags.pool), rule);
  const shadow = await createShadow(sieve, await readShadowOptions(flags));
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
