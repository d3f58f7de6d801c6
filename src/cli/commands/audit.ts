import { type Command, Option } from "commander";
import { DEFAULT_RULE, RULE_FORMS } from "../../rules/rule.js";
import { addTrainOptions } from "../train-options.js";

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
  addTrainOptions(command).addHelpText("after", EXAMPLES);
}
