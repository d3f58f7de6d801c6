import type { Command } from "commander";

const EXAMPLES = `
Examples:
  labelsieve demo
  labelsieve demo --save .
  labelsieve demo --brokers 127.0.0.1:9092`;

export function define(command: Command): void {
  command
    .description(
      "Trains on a bundled table of wines, streams the rest with some labels flipped, and shows what was caught.",
    )
    .option("--brokers <list>", "stream through this Kafka, with no TLS or SASL, on new labelsieve-demo- topics")
    .option("--save <folder>", "also write history.csv, incoming.csv and model.pool, which the manual's examples use")
    .addHelpText("after", EXAMPLES);
}
