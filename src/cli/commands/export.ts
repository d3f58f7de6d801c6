import type { Command } from "commander";
import { addConnectionOptions, loadConnection } from "../../config/load.js";
import { InputError } from "../../core/errors.js";
import { counted } from "../../report/numbers.js";
import { notice, printJson, safeText } from "../../report/terminal.js";

export function define(command: Command): void {
  command
    .option("--out <file>", "the table to write; its extension gives the format (default: JSON Lines on stdout)")
    .option("--json", "print the summary as JSON; needs --out");
  addConnectionOptions(command)
    .addHelpText(
      "after",
      `
Examples:
  labelsieve export --brokers 127.0.0.1:9092 --topic wines --out history.csv
  labelsieve export --brokers 127.0.0.1:9092 --topic wines.flagged --out flags.csv`,
    )
    .action(save);
}

async function save(flags: { out?: string; json?: boolean }): Promise<void> {
  if (flags.json && (flags.out ?? "-") === "-")
    throw new InputError("--json needs --out: both would use standard output.");
  const connection = loadConnection(flags);
  const { exportTopic } = await import("../../service/export.js");
  const summary = await exportTopic(connection, flags.out);
  const { rows, tombstones, unreadable, firstUnreadable = "" } = summary;
  if (flags.json) return printJson(summary);
  console.error(`Saved ${counted(rows, "row")} of ${connection.topic}.`);
  if (tombstones > 0) notice(`Left out ${counted(tombstones, "tombstone")}.`);
  if (unreadable === 0) return;
  notice(`Left out ${counted(unreadable, "unreadable record")}. The first is ${safeText(firstUnreadable, 400)}`);
}
