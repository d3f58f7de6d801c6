import { join } from "node:path";
import { refuseOverwrite } from "../../data/atomic-file.js";
import { openTable, type ReadOptions, type Table } from "../../data/table.js";
import type { ColumnOptions } from "../../data/training.js";
import { summariseStudy } from "../../experiment/analysis.js";
import { OUTPUT_FILES, writeStudy } from "../../experiment/outputs.js";
import type { Settings } from "../../experiment/settings.js";
import { runStudy } from "../../experiment/study.js";
import { counted } from "../../report/numbers.js";
import { formatStudy } from "../../report/study-text.js";
import { notice, printJson, safeText } from "../../report/terminal.js";
import { withProgress } from "../progress.js";

interface Flags extends ReadOptions, ColumnOptions, Partial<Settings> {
  out: string;
  noise?: string[];
  rule?: string[];
  workers?: number;
  json?: boolean;
}

export async function run(paths: string[], flags: Flags): Promise<void> {
  const { out } = flags;
  for (const file of Object.values(OUTPUT_FILES)) refuseOverwrite(join(out, file), paths);
  const tables: Table[] = [];
  for (const path of paths) tables.push(await openTable(path, { ...flags, reread: true }));
  const study = await runStudy(tables, {
    ...flags,
    columns: flags,
    noises: flags.noise,
    rules: flags.rule,
    withProgress,
  });
  const summary = summariseStudy(study);
  await writeStudy(study, summary, out);
  if (study.resumedSplits > 0) notice(`Took ${counted(study.resumedSplits, "finished split")} from an earlier run.`);
  for (const text of summary.notices) notice(text);
  if (flags.json) printJson(summary);
  else console.log(`${formatStudy(summary)}\n\nThe report is ${safeText(join(out, OUTPUT_FILES.report))}.`);
}
