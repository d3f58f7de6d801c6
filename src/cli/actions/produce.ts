import { loadConnection } from "../../config/load.js";
import type { ReadOptions } from "../../data/table.js";
import { openTable } from "../../data/table.js";
import { counted } from "../../report/numbers.js";
import { notice, printJson } from "../../report/terminal.js";
import type { ProduceOptions } from "../../service/produce.js";
import { produceTable } from "../../service/produce.js";

export async function run(file: string, flags: ProduceOptions & ReadOptions & { json?: boolean }): Promise<void> {
  const connection = loadConnection({ ...flags });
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
