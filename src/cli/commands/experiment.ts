import type { Command } from "commander";
import { AS_GIVEN, PAPER_SETTINGS } from "../../experiment/defaults.js";
import { collect } from "../repeated.js";
import { parseShare } from "../share.js";
import { addColumnOptions, addReadOptions } from "../table-options.js";
import { parseThreads, wholeNumber } from "../whole-number.js";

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
    .option("--repeats <count>", "splits for each table and imbalance", wholeNumber(0), repeats)
    .option("--members <names>", "the pool: paper, default, mljs, or members' names with commas", members)
    .option("--imbalances <list>", `minority:majority rows, or ${AS_GIVEN} (default: ${imbalances})`, parseList)
    .option("--levels <list>", `shares of wrong test labels (default: ${levels})`, (text) =>
      parseList(text).map(parseShare),
    )
    .option("--ratios <list>", `minority:majority wrong labels, or none (default: ${ratios})`, parseList)
    .option("--noise <id>", "also grade under this noise model, with no level; repeatable", collect)
    .option("--rule <rule>", "grade this rule beside every vote threshold; repeatable (default: auto)", collect)
    .option("--test-share <share>", "the rows that get noise and are judged", parseShare, testShare)
    .option("--cleaning-folds <count>", "folds of the consensus cleaning; 0 skips it", wholeNumber(0), cleaningFolds)
    .option("--keep-gaps", "keep the rows that have gaps")
    .option("--injections <count>", "draws of noise for each split, averaged", wholeNumber(0), injections)
    .option("--seed <seed>", "the same seed gives the same results", seed);
  addReadOptions(command).addHelpText("after", EXAMPLES);
}

function parseList(text: string): string[] {
  return text === "none" ? [] : text.split(",").map((item) => item.trim());
}
