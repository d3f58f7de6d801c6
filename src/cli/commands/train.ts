import type { Command } from "commander";
import { savePool } from "../../pool/file.js";
import type { ImportedMember } from "../../pool/imported/model.js";
import { trainPool } from "../../pool/train.js";
import { profileNotices } from "../../report/notices.js";
import { summarisePool } from "../../report/pool-summary.js";
import { formatTraining } from "../../report/pool-text.js";
import { notice, printJson, safeText } from "../../report/terminal.js";
import { importedFiles } from "../import-options.js";
import { checkOutputs } from "../output-files.js";
import { withProgress } from "../progress.js";
import { addReviewedOption, withReviewedFiles } from "../reviewed-option.js";
import { addTrainOptions, prepareTraining, type TrainFlags } from "../train-options.js";

const EXAMPLES = `
Examples:
  labelsieve train history.csv --label colour --out model.pool
  labelsieve train history.csv --label colour --members paper --out paper.pool --json`;

export function define(command: Command): void {
  command
    .argument("<file>", 'a labelled table, or "-" for standard input; some of its labels may be wrong')
    .requiredOption("--out <pool>", "the pool file to write");
  addReviewedOption(addTrainOptions(command))
    .option("--json", "print the summary as JSON")
    .addHelpText("after", EXAMPLES)
    .action(train);
}

async function train(
  path: string,
  flags: TrainFlags & { out: string; reviewed?: string[]; json?: boolean },
): Promise<void> {
  await checkOutputs([flags.out], [path, ...importedFiles(flags.imports), ...(flags.reviewed ?? [])]);
  const { training: given, options } = await prepareTraining(path, flags);
  const training = await withReviewedFiles(given, flags);
  for (const text of training.notices) notice(text);
  const imported = options.imported?.map((member) => seeingAddedRows(member, training.records.rows));
  const pool = await withProgress("Training", (onProgress) =>
    trainPool(training, { ...options, imported, onProgress }),
  );
  await savePool(pool, flags.out);
  const notices = profileNotices(pool);
  for (const text of notices) notice(text);
  const summary = summarisePool(pool);
  if (flags.json) printJson({ ...summary, notices: [...training.notices, ...notices] });
  else console.log(`${formatTraining(summary)}\nSaved to ${safeText(flags.out)}.`);
}

/** Nothing says that a pretrained member never saw the rows that --reviewed adds, so it is not weighed on them. */
function seeingAddedRows(member: ImportedMember, rows: number): ImportedMember {
  const seenRows = new Uint8Array(rows).fill(1);
  seenRows.set(member.seenRows ?? []);
  return member.seenRows ? { ...member, seenRows } : member;
}
