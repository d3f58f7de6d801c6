import { loadConnection } from "../../config/load.js";
import { InputError } from "../../core/errors.js";
import { counted } from "../../report/numbers.js";
import { notice, printJson, safeText } from "../../report/terminal.js";
import { exportTopic } from "../../service/export.js";

export async function run(flags: { out?: string; json?: boolean }): Promise<void> {
  if (flags.json && (flags.out ?? "-") === "-")
    throw new InputError("--json needs --out: both would use standard output.");
  const connection = loadConnection(flags);
  const summary = await exportTopic(connection, flags.out);
  const { rows, tombstones, unreadable, firstUnreadable = "" } = summary;
  if (flags.json) return printJson(summary);
  console.error(`Saved ${counted(rows, "row")} of ${connection.topic}.`);
  if (tombstones > 0) notice(`Left out ${counted(tombstones, "tombstone")}.`);
  if (unreadable === 0) return;
  notice(`Left out ${counted(unreadable, "unreadable record")}. The first is ${safeText(firstUnreadable, 400)}`);
}
