import type { TrainingData } from "../../data/encoding.js";
import { openTable } from "../../data/table.js";
import { savePool } from "../../pool/file.js";
import type { ImportedMember } from "../../pool/imported/model.js";
import { trainPool } from "../../pool/train.js";
import { profileNotices } from "../../report/notices.js";
import { summarisePool } from "../../report/pool-summary.js";
import { formatTraining } from "../../report/pool-text.js";
import { notice, printJson, safeText } from "../../report/terminal.js";
import { importedFiles } from "../import-options.js";
import { checkOutputs } from "../output-files.js";
import { prepareTraining } from "../prepare-training.js";
import { withProgress } from "../progress.js";
import type { TrainFlags } from "../train-options.js";

export async function run(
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

async function withReviewedFiles(training: TrainingData, flags: { reviewed?: string[] }): Promise<TrainingData> {
  if (!flags.reviewed) return training;
  const { withReviewedLabels } = await import("../../pipeline/review/reviewed-labels.js");
  const tables = await Promise.all(flags.reviewed.map((path) => openTable(path, { reread: true })));
  return withReviewedLabels(training, tables);
}

/** Nothing says that a pretrained member never saw the rows that --reviewed adds, so it is not weighed on them. */
function seeingAddedRows(member: ImportedMember, rows: number): ImportedMember {
  const seenRows = new Uint8Array(rows).fill(1);
  seenRows.set(member.seenRows ?? []);
  return member.seenRows ? { ...member, seenRows } : member;
}
