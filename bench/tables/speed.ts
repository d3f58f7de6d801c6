/** CPU time of reading, encoding and writing tables. Usage: npm run build && npx tsx bench/tables/speed.ts FILE LABEL */

import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { extname, join } from "node:path";
import { Encoder } from "../../dist/data/encoder.js";
import { openTable } from "../../dist/data/table.js";
import { readTrainingData } from "../../dist/data/training.js";
import { createTableWriter } from "../../dist/data/writer.js";
import { startCpuClock } from "../common/timing.js";

const [path, label] = process.argv.slice(2);
const table = await openTable(path);
let rows = 0;

async function timed<Result>(name: string, job: () => Promise<Result>): Promise<Result> {
  const elapsed = startCpuClock();
  const result = await job();
  const megabytes = Math.round(process.resourceUsage().maxRSS / 1024);
  console.log(`${name.padEnd(24)} ${(elapsed() / rows).toFixed(2)} µs a row, peak so far ${megabytes} MB`);
  return result;
}

await timed("read", async () => {
  for await (const chunk of table.chunks()) rows += chunk.rows;
});
const { encoding } = await timed("infer types and encode", () => readTrainingData(table, { label }));
const encoder = new Encoder(encoding);
await timed("read, encode", async () => {
  for await (const chunk of table.chunks()) encoder.encodeChunk(chunk);
});

const folder = mkdtempSync(join(tmpdir(), "labelsieve-"));
await timed("read, encode, write", async () => {
  const added = ["sieve_outcome", "sieve_score", "sieve_suggested", "sieve_votes", "sieve_reason"];
  const writer = await createTableWriter({ out: join(folder, `out${extname(path)}`), like: table, added });
  for await (const chunk of table.chunks()) {
    encoder.encodeChunk(chunk);
    const cells = ["passed", 0, "", 0, ""].map((cell) => new Array(chunk.rows).fill(cell));
    for (let row = 0; row < chunk.rows; row++) cells[1][row] = (((chunk.first + row) * 7919) % 1e6) / 1e6;
    await writer.write(chunk, cells);
  }
  await writer.close();
});
rmSync(folder, { recursive: true });

if (table.format === "jsonl") {
  const bytes = readFileSync(path);
  await timed("addJson, as for Kafka", async () => {
    for (let start = 0; start < bytes.length; ) {
      const builder = encoder.begin(1000);
      for (let row = 0; row < 1000 && start < bytes.length; row++) {
        const end = bytes.indexOf(0x0a, start) + 1 || bytes.length;
        builder.addJson(bytes, start, end);
        start = end;
      }
      builder.finish();
    }
  });
}
