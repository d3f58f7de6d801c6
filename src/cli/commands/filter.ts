import { type Command, Option } from "commander";
import { DEFAULT_RULE, RULE_FORMS } from "../../rules/rule.js";
import { addShadowOptions } from "../shadow-options.js";
import { addReadOptions } from "../table-options.js";
import { parseThreads } from "../whole-number.js";

const EXAMPLES = `
Examples:
  labelsieve filter incoming.csv --pool model.pool --out judged.csv
  labelsieve filter --pool model.pool --rule votes:70% --keep passed < incoming.csv > clean.csv
  labelsieve filter incoming.csv --pool model.pool --out judged.csv --arm majority --noise ncar:0.1`;

export function define(command: Command): void {
  command
    .description("Judges each row of a table as a stream, in constant memory, and adds the sieve_ columns.")
    .argument("[file]", "the table; standard input if absent or -")
    .requiredOption("--pool <file>", "a pool made by train")
    .option("--out <file>", "where the rows go, in the format of its extension (default standard output)")
    .option("--rule <rule>", `when to flag: ${RULE_FORMS}`, DEFAULT_RULE)
    .addOption(
      new Option("--keep <rows>", "passed writes a cleaned table of the passed and unjudged rows")
        .choices(["all", "passed"])
        .default("all"),
    )
    .option("--threads <count>", "threads to score on (default: all cores, up to 4)", parseThreads)
    .option("--json", "print the summary as JSON")
    .addHelpText("after", EXAMPLES);
  addReadOptions(addShadowOptions(command));
}
