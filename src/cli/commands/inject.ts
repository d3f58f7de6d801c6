import type { Command } from "commander";
import { InputError } from "../../core/errors.js";
import { quoted } from "../../data/cells/text.js";
import { openTable, type ReadOptions } from "../../data/table.js";
import type { ColumnOptions } from "../../data/training.js";
import { parseNoise, splitParameter } from "../../noise/spec.js";
import { injectTable } from "../../noise/table/inject.js";
import { formatInjection } from "../../report/noise-text.js";
import { notice, printJson } from "../../report/terminal.js";
import { withProgress } from "../progress.js";
import { addColumnOptions, addReadOptions } from "../table-options.js";

interface Flags extends ColumnOptions, ReadOptions {
  noise: string;
  level?: string;
  param?: string[];
  seed: string;
  pool?: string;
  out?: string;
  json?: boolean;
}

const EXAMPLES = `
Adds the columns sieve_true_label and sieve_changed. "labelsieve noises" lists the models.

Examples:
  labelsieve inject data.csv --label class --noise ncar --level 0.1 --seed 1 --out noisy.csv
  labelsieve inject data.csv --label class --noise nar-ratio --level 0.1 --param ratio=9:1 --out noisy.csv
  labelsieve inject data.csv --label class --noise observed --pool model.pool --out noisy.csv`;

export function define(command: Command): void {
  addColumnOptions(command.argument("<file>", 'a labelled table, or "-" for standard input'))
    .requiredOption("--noise <model>", "an id or alias, SELECTION+DISRUPTION, or a whole scenario such as ncar:0.1")
    .option("--level <share>", "the share of noise, such as 0.1; some models take one for each class, as a=0.3,*=0.1")
    .option("--param <name=value>", "a parameter of the model; repeat it for more", (text, earlier: string[] = []) => [
      ...earlier,
      text,
    ])
    .option("--seed <seed>", "the same seed gives the same noise", "1")
    .option(
      "--pool <file>",
      "for observed noise: replay this pool's transition matrix, not one estimated from the table",
    )
    .option("--out <file>", "where to write the table (default: standard output)")
    .option("--json", "give the summary as JSON: on standard output with --out, else on standard error");
  addReadOptions(command).addHelpText("after", EXAMPLES).action(inject);
}

async function inject(file: string, flags: Flags): Promise<void> {
  const noise = parseNoise(flags.noise, parametersOf(flags));
  const pool = flags.pool === undefined ? undefined : await (await import("../../pool/file.js")).loadPool(flags.pool);
  const table = await openTable(file, { ...flags, reread: true });
  const { notices, ...summary } = await withProgress("Estimating the noise", (onProgress) =>
    injectTable(table, { ...flags, noise, pool, inputs: [flags.pool], onProgress }),
  );
  for (const text of notices) notice(text);
  if (!flags.json) console.error(formatInjection(summary));
  else if (flags.out === undefined || flags.out === "-") console.error(JSON.stringify(summary));
  else printJson(summary);
}

function parametersOf({ level, param = [] }: Flags): Record<string, string> {
  const parameters = new Map(level === undefined ? [] : [["level", level]]);
  for (const text of param) {
    const [name, value] = splitParameter(text);
    if (value === undefined) throw new InputError(`--param takes NAME=VALUE, such as k=3; found ${quoted(text)}.`);
    if (parameters.has(name)) throw new InputError(`The parameter ${quoted(name)} is given twice.`);
    parameters.set(name, value);
  }
  return Object.fromEntries(parameters);
}
