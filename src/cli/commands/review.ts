import { type Command, Option } from "commander";
import { addReviewOptions } from "../../config/options.js";
import { parseShare } from "../share.js";
import { addReadOptions } from "../table-options.js";

const EXAMPLES = `
An answer is the right label in sieve_answer, or yes or no in sieve_wrong.

Examples:
  labelsieve review judged.csv --draw 2% --out sheet.csv       make a sheet for reviewers
  labelsieve review sheet.csv --label colour                   measure from their answers
  labelsieve review answers.csv --brokers B --topic wine       also write them to wine.reviewed
  labelsieve review --follow --brokers B --topic wine          take answers from wine.answers as they come`;

export function define(command: Command): void {
  command
    .argument("[files...]", "tables of verdicts, of answers, or of both")
    .option("--label <column>", "the column of given labels, in the output of filter or audit")
    .option("--json", "print the summary as JSON")
    .optionsGroup("Making a sheet:")
    .addOption(
      new Option("--draw <share>", "write the flagged rows and this share of the passed ones")
        .argParser(parseShare)
        .conflicts(["brokers", "topic", "follow", "json"]),
    )
    .option("--seed <seed>", "seeds the sample")
    .option("--out <file>", "where to write the sheet (default: standard output)")
    .optionsGroup("Reviewing a topic:")
    .option("--follow", "keep running, and serve metrics")
    .option("--answers-topic <topic>", "where answers arrive (default: TOPIC.answers)")
    .option("--reviewed-topic <topic>", "where reviewed records go (default: TOPIC.reviewed)");
  addReviewOptions(addReadOptions(command)).addHelpText("after", EXAMPLES);
}
