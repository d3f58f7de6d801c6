/** `npm run bench:memory -- [RECORDS [MEMBERS]]`: the memory of `run` over a long stream, and while writes stall. */
import { execFile } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { Broker } from "../scripts/kafka/broker.js";
import { javaArguments } from "../scripts/kafka/java.js";
import { Replica } from "../test/support/kafka-service.js";
import { DEMO_TABLE, readTable } from "./common/tables.js";
import { prepareWorkload, streamRows } from "./common/workload.js";
import { createBacklog, repeatInto } from "./kafka/backlog.js";

const STEPS = 10;
const STALL_SECONDS = 45;
const step = Number(process.argv[2] ?? 10_000_000) / STEPS;

const folder = mkdtempSync(join(tmpdir(), "labelsieve-bench-"));
const broker = await Broker.start({ javaOptions: [] });
const workload = await prepareWorkload(await readTable(DEMO_TABLE), folder);
const values = streamRows(workload).map((row) => Buffer.from(JSON.stringify(row)));
const { topic, settings } = await createBacklog(broker.address, workload, { partitions: 6 });
const pool = await workload.pool(process.argv[3] ?? "default");
const replica = new Replica({ ...settings, pool, clientId: "measured" });
let fed = 0;

async function report(stage: string, isOver: () => boolean | Promise<boolean>): Promise<void> {
  let peak = 0;
  do {
    await sleep(250);
    peak = Math.max(peak, (await replica.metrics()).process_resident_memory_bytes);
  } while (!(await isOver()));
  console.log(`${stage}: ${await replica.judged()} of ${fed} records judged, peak ${Math.round(peak / 2 ** 20)} MB`);
}

const isCaughtUp = async () => (await replica.judged()) >= fed;

/** With a backlog waiting, and for longer than the request timeout. */
async function stall(stage: string, begin: () => unknown, end: () => unknown): Promise<void> {
  replica.process.kill("SIGSTOP");
  fed += await repeatInto(topic, values, step);
  await begin();
  replica.process.kill("SIGCONT");
  for (const part of [1, 2, 3]) {
    const until = Date.now() + (1000 * STALL_SECONDS) / 3;
    await report(`${stage}, part ${part}`, () => Date.now() > until);
  }
  await end();
  await report("recovered", isCaughtUp);
}

function alterQuota(...change: string[]): Promise<unknown> {
  const client = ["--entity-type", "clients", "--entity-name", "measured"];
  const args = ["--bootstrap-server", broker.address, "--alter", ...client, ...change];
  return promisify(execFile)("java", javaArguments("kafka.admin.ConfigCommand", args));
}

try {
  for (let done = 0; done < STEPS; done++) {
    fed += await repeatInto(topic, values, step);
    await report("streaming", isCaughtUp);
  }
  await stall(
    "writes held by a quota",
    () => alterQuota("--add-config", "producer_byte_rate=10000"),
    () => alterQuota("--delete-config", "producer_byte_rate"),
  );
  await stall(
    "broker frozen",
    () => broker.signal("SIGSTOP"),
    () => broker.signal("SIGCONT"),
  );
} finally {
  await replica.stop();
  await broker.stop();
  rmSync(folder, { recursive: true });
}
