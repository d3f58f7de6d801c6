import { type Command, Option } from "commander";
import { type Audit, auditTraining, writeVerdicts } from "../../audit/audit.js";
import { InputError } from "../../core/errors.js";
import { writeFileAtomically } from "../../data/atomic-file.js";
import { createTableWriter } from "../../data/writer.js";
import { VERDICT_COLUMNS } from "../../pipeline/verdict-columns.js";
import { formatAudit } from "../../report/audit-text.js";
import { notice, printJson } from "../../report/terminal.js";
import { DEFAULT_RULE, parseRule, RULE_FORMS } from "../../rules/rule.js";
import { importedFiles } from "../import-options.js";
import { checkOutputs } from "../output-files.js";
import { withProgress } from "../progress.js";
import { addTrainOptions, prepareTraining, type TrainFlags } from "../train-options.js";

interface Flags extends TrainFlags {
  out?: string;
  rule: string;
  keep: "all" | "passed";
  report?: string;
  json?: boolean;
}

const EXAMPLES = `
Without --out, the rows go to standard output if that is a pipe or a file, and the summary to standard error.

Examples:
  labelsieve audit history.csv --label colour --out audited.csv --report audit.html
  labelsieve audit history.csv --label colour --keep passed --out cleaned.csv`;

export function define(command: Command): void {
  command
    .argument("<file>", 'a labelled table, or "-" for standard input')
    .option("--out <file>", "write every row with its verdict, in the format of the extension")
    .option("--rule <rule>", `when to flag: ${RULE_FORMS}`, DEFAULT_RULE)
    .addOption(
      new Option("--keep <rows>", "passed leaves out the flagged and rejected rows")
        .choices(["all", "passed"])
        .default("all"),
    )
    .option("--report <file>", "write an HTML report")
    .option("--json", "print the summary as JSON");
  addTrainOptions(command).addHelpText("after", EXAMPLES).action(run);
}

async function run(path: string, flags: Flags): Promise<void> {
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
