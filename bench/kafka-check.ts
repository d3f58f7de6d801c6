/**
 * `npx tsx bench/kafka-check.ts TABLE.csv [BROKERS]`: trains on part of a table, streams the rest with 10% noise
 * through a real broker, and checks every output with Kafka's Java consumer. The label is the last column.
 */
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Broker } from "../scripts/kafka/broker.js";
import { checkStream } from "../test/support/kafka-check.js";
import { JavaPeer } from "../test/support/kafka-java.js";
import { prepareWorkload } from "./kafka/workload.js";

const [file, given] = process.argv.slice(2);
const folder = mkdtempSync(join(tmpdir(), "labelsieve-check-"));
const broker = given ? undefined : await Broker.start();
const java = new JavaPeer();
try {
  const { pool, rows } = await prepareWorkload(file, folder);
  const table = join(folder, "incoming.jsonl");
  writeFileSync(table, rows.map((row) => JSON.stringify(row)).join("\n"));
  console.log("All checks hold:", await checkStream({ brokers: given ?? broker?.address, java, pool, table, folder }));
} finally {
  java.close();
  await broker?.stop();
  rmSync(folder, { recursive: true });
}
