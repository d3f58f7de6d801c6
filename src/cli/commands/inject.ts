import type { Command } from "commander";
import { addColumnOptions, addReadOptions } from "../table-options.js";

const EXAMPLES = `
Adds the columns sieve_true_label and sieve_changed. "labelsieve noises" lists the models.

Examples:
  labelsieve inject data.csv --label class --noise ncar --level 0.1 --seed 1 --out noisy.csv
  labelsieve inject data.csv --label class --noise nar-ratio --level 0.1 --param ratio=9:1 --out noisy.csv
  labelsieve inject data.csv --label class --noise observed --pool model.pool --out noisy.csv`;

export function define(command: Command): void {
  addColumnOptions(command.argument("<file>", 'a labelled table, or "-" for standard input'))
    .requiredOption("--noise <model>", "an id or alias, SELECTION+DISRUPTION, or a whole scenario such as ncar:0.1")
    .option("--level <share>", "the share of noise, such as 0.1; some models take one for each class, as a=0.3,*=0.1")
    .option("--param <name=value>", "a parameter of the model; repeat it for more", (text, earlier: string[] = []) => [
      ...earlier,
      text,
    ])
    .option("--seed <seed>", "the same seed gives the same noise", "1")
    .option(
      "--pool <file>",
      "for observed noise: replay this pool's transition matrix, not one estimated from the table",
    )
    .option("--out <file>", "where to write the table (default: standard output)")
    .option("--json", "give the summary as JSON: on standard output with --out, else on standard error");
  addReadOptions(command).addHelpText("after", EXAMPLES);
}
