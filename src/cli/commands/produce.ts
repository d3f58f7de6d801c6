import type { Command } from "commander";
import { addConnectionOptions } from "../../config/options.js";
import { addReadOptions } from "../table-options.js";
import { wholeNumber } from "../whole-number.js";

export function define(command: Command): void {
  command
    .argument("<file>", "the table, or - for standard input")
    .option("--key <column>", "the column that gives each record's key")
    .option("--partitions <count>", "for a topic that must be created", wholeNumber())
    .option("--rate <count>", "records a second (default: as fast as possible)", wholeNumber())
    .option("--json", "print the summary as JSON");
  addConnectionOptions(addReadOptions(command)).addHelpText(
    "after",
    `
Examples:
  labelsieve produce incoming.csv --brokers 127.0.0.1:9092 --topic wines --partitions 3
  labelsieve produce incoming.csv --brokers 127.0.0.1:9092 --topic wines --format avro > wine.avsc`,
  );
}
