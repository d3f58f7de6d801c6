import { InputError } from "../../core/errors.js";
import { quoted } from "../../data/cells/text.js";
import { openTable, type ReadOptions } from "../../data/table.js";
import type { ColumnOptions } from "../../data/training.js";
import { parseNoise, splitParameter } from "../../noise/spec.js";
import { injectTable } from "../../noise/table/inject.js";
import { formatInjection } from "../../report/noise-text.js";
import { notice, printJson } from "../../report/terminal.js";
import { withProgress } from "../progress.js";

interface Flags extends ColumnOptions, ReadOptions {
  noise: string;
  level?: string;
  param?: string[];
  seed: string;
  pool?: string;
  out?: string;
  json?: boolean;
}

export async function run(file: string, flags: Flags): Promise<void> {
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
