import type { Command } from "commander";
import { addConnectionOptions } from "../../config/options.js";

export function define(command: Command): void {
  command
    .option("--out <file>", "the table to write; its extension gives the format (default: JSON Lines on stdout)")
    .option("--json", "print the summary as JSON; needs --out");
  addConnectionOptions(command).addHelpText(
    "after",
    `
Examples:
  labelsieve export --brokers 127.0.0.1:9092 --topic wines --out history.csv
  labelsieve export --brokers 127.0.0.1:9092 --topic wines.flagged --out flags.csv`,
  );
}
