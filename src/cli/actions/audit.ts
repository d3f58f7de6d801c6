import { type Audit, auditTraining, writeVerdicts } from "../../audit/audit.js";
import { InputError } from "../../core/errors.js";
import { writeFileAtomically } from "../../data/atomic-file.js";
import { createTableWriter } from "../../data/writer.js";
import { VERDICT_COLUMNS } from "../../pipeline/verdict-columns.js";
import { formatAudit } from "../../report/audit-text.js";
import { notice, printJson } from "../../report/terminal.js";
import { parseRule } from "../../rules/rule.js";
import { importedFiles } from "../import-options.js";
import { checkOutputs } from "../output-files.js";
import { prepareTraining } from "../prepare-training.js";
import { withProgress } from "../progress.js";
import type { TrainFlags } from "../train-options.js";

interface Flags extends TrainFlags {
  out?: string;
  rule: string;
  keep: "all" | "passed";
  report?: string;
  json?: boolean;
}

export async function run(path: string, flags: Flags): Promise<void> {
  const rule = parseRule(flags.rule);
  const out = flags.out ?? (flags.json || process.stdout.isTTY ? undefined : "-");
  if (out === "-" && flags.json)
    throw new InputError("--json and --out - both want standard output. Name a file in --out.");
  const inputs = [path, ...importedFiles(flags.imports)];
  await checkOutputs([out === "-" ? undefined : out, flags.report], inputs);
  const { table, training, options } = await prepareTraining(path, flags);
  const writer = out && (await createTableWriter({ out, like: table, added: VERDICT_COLUMNS, inputs }));
  let audit: Audit;
  try {
    audit = await withProgress("Training", (onProgress) =>
      auditTraining(table, training, rule, { ...options, onProgress }),
    );
    if (writer) await writeVerdicts(audit, writer, flags.keep).then(() => writer.close());
  } catch (error) {
    if (writer) await writer.abort();
    throw error;
  }
  if (flags.report) {
    const { auditPage } = await import("../../report/html/audit-page.js");
    await writeFileAtomically(flags.report, await auditPage(audit));
  }
  for (const text of audit.summary.notices) notice(text);
  if (flags.json) printJson(audit.summary);
  else (out === "-" ? console.error : console.log)(formatAudit(audit.summary));
  if (!writer && !flags.json) notice("No rows were written. Add --out FILE to save each row with its verdict.");
}
