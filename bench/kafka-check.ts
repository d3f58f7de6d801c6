/**
 * `npx tsx bench/kafka-check.ts TABLE.csv [BROKERS]`: trains on part of a table, streams the rest with 10% noise
 * through a real broker, and checks every output with Kafka's Java consumer. The label is the last column.
 */
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Broker } from "../scripts/kafka/broker.js";
import { checkStream } from "../test/support/kafka-check.js";
import { JavaPeer } from "../test/support/kafka-java.js";
import { readTable, saveRows } from "./common/tables.js";
import { prepareWorkload, streamRows } from "./common/workload.js";

const [file, given] = process.argv.slice(2);
const folder = mkdtempSync(join(tmpdir(), "labelsieve-check-"));
const broker = given ? undefined : await Broker.start();
const java = new JavaPeer();
try {
  const workload = await prepareWorkload(await readTable(file), folder);
  const pool = await workload.pool("default");
  const table = await saveRows(join(folder, "incoming.jsonl"), streamRows(workload));
  console.log("All checks hold:", await checkStream({ brokers: given ?? broker?.address, java, pool, table, folder }));
} finally {
  java.close();
  await broker?.stop();
  rmSync(folder, { recursive: true });
}
