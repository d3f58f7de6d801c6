import { join } from "node:path";
import { type Command, InvalidArgumentError } from "commander";
import { refuseOverwrite } from "../../data/atomic-file.js";
import { openTable, type ReadOptions, type Table } from "../../data/table.js";
import type { ColumnOptions } from "../../data/training.js";
import { summariseStudy } from "../../experiment/analysis.js";
import { OUTPUT_FILES, writeStudy } from "../../experiment/outputs.js";
import { AS_GIVEN, PAPER_SETTINGS, type Settings } from "../../experiment/settings.js";
import { runStudy } from "../../experiment/study.js";
import { counted } from "../../report/numbers.js";
import { formatStudy } from "../../report/study-text.js";
import { notice, printJson, safeText } from "../../report/terminal.js";
import { withProgress } from "../progress.js";
import { collect } from "../repeated.js";
import { parseShare } from "../share.js";
import { addColumnOptions, addReadOptions } from "../table-options.js";
import { parseThreads } from "../threads.js";

interface Flags extends ReadOptions, ColumnOptions, Partial<Settings> {
  out: string;
  noise?: string[];
  rule?: string[];
  workers?: number;
  json?: boolean;
}

const EXAMPLES = `
Run the same command again to go on after an interruption, or with a higher --repeats to add to a finished study.

Examples:
  labelsieve experiment tables/*.csv --label class --repeats 10 --out study
  labelsieve experiment history.csv --label colour --members default --imbalances ${AS_GIVEN} --noise ncar --out mine`;

export function define(command: Command): void {
  const { repeats, members, imbalances, levels, ratios, testShare, cleaningFolds, injections, seed } = PAPER_SETTINGS;
  command
    .argument("<files...>", "labelled tables, whose labels are taken as true")
    .requiredOption("--out <folder>", "for report.html, results.csv, summary.json and the work so far");
  addColumnOptions(command)
    .option("--workers <count>", "threads (default: all cores)", parseThreads)
    .option("--json", "print the summary as JSON")
    .optionsGroup("The protocol:")
    .option("--repeats <count>", "splits for each table and imbalance", parseCount, repeats)
    .option("--members <names>", "the pool: paper, default, mljs, or members' names with commas", members)
    .option("--imbalances <list>", `minority:majority rows, or ${AS_GIVEN} (default: ${imbalances})`, parseList)
    .option("--levels <list>", `shares of wrong test labels (default: ${levels})`, (text) =>
      parseList(text).map(parseShare),
    )
    .option("--ratios <list>", `minority:majority wrong labels, or none (default: ${ratios})`, parseList)
    .option("--noise <id>", "also grade under this noise model, with no level; repeatable", collect)
    .option("--rule <rule>", "grade this rule beside every vote threshold; repeatable (default: auto)", collect)
    .option("--test-share <share>", "the rows that get noise and are judged", parseShare, testShare)
    .option("--cleaning-folds <count>", "folds of the consensus cleaning; 0 skips it", parseCount, cleaningFolds)
    .option("--keep-gaps", "keep the rows that have gaps")
    .option("--injections <count>", "draws of noise for each split, averaged", parseCount, injections)
    .option("--seed <seed>", "the same seed gives the same results", seed);
  addReadOptions(command).addHelpText("after", EXAMPLES).action(run);
}

async function run(paths: string[], flags: Flags): Promise<void> {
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

function parseList(text: string): string[] {
  return text === "none" ? [] : text.split(",").map((item) => item.trim());
}

function parseCount(text: string): number {
  if (/^\d+$/.test(text)) return Number(text);
  throw new InvalidArgumentError("Give a whole number.");
}
