import { type Command, InvalidArgumentError } from "commander";
import { addConnectionOptions, loadConnection } from "../../config/load.js";
import type { ReadOptions } from "../../data/table.js";
import { counted } from "../../report/numbers.js";
import { notice, printJson } from "../../report/terminal.js";
import type { ProduceOptions } from "../../service/produce.js";
import { addReadOptions } from "../table-options.js";

export function define(command: Command): void {
  command
    .argument("<file>", "the table, or - for standard input")
    .option("--key <column>", "the column that gives each record's key")
    .option("--partitions <count>", "for a topic that must be created", parseCount)
    .option("--rate <count>", "records a second (default: as fast as possible)", parseCount)
    .option("--json", "print the summary as JSON");
  addConnectionOptions(addReadOptions(command))
    .addHelpText(
      "after",
      `
Examples:
  labelsieve produce incoming.csv --brokers 127.0.0.1:9092 --topic wines --partitions 3
  labelsieve produce incoming.csv --brokers 127.0.0.1:9092 --topic wines --format avro > wine.avsc`,
    )
    .action(produce);
}

async function produce(file: string, flags: ProduceOptions & ReadOptions & { json?: boolean }): Promise<void> {
  const connection = loadConnection({ ...flags });
  const { openTable } = await import("../../data/table.js");
  const { produceTable } = await import("../../service/produce.js");
  const table = await openTable(file, { ...flags, reread: connection.format === "avro" });
  const summary = await produceTable(table, connection, flags);
  const { records, partitions, malformed, unsavedSchema } = summary;
  if (flags.json) return printJson(summary);
  console.error(`Sent ${counted(records, "record")} to ${connection.topic} (${counted(partitions, "partition")}).`);
  if (malformed > 0) notice(`Sent ${counted(malformed, "malformed row")} as plain text, which \`run\` will reject.`);
  if (!unsavedSchema) return;
  notice("Keep the Avro schema on standard output: reading the topic needs it as --avro-schema.");
  console.log(unsavedSchema);
}

function parseCount(text: string): number {
  if (/^[1-9]\d{0,8}$/.test(text)) return Number(text);
  throw new InvalidArgumentError("Give a whole number, from 1.");
}
