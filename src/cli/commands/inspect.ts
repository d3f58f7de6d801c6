import type { Command } from "commander";

export function define(command: Command): void {
  command
    .argument("<pool>", "a pool file written by train")
    .option("--json", "print the description as JSON")
    .addHelpText("after", "\nExample:\n  labelsieve inspect model.pool");
}
