// CPU microseconds a record for the codecs and the monitor: npx tsx bench/codecs.ts TABLE LABEL (after npm run build)
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import avro from "avsc";
import { loadConnection } from "../dist/config/load.js";
import { Encoder } from "../dist/data/encoder.js";
import { openTable } from "../dist/data/table.js";
import { readTrainingData } from "../dist/data/training.js";
import { Monitor } from "../dist/monitor/monitor.js";
import { createScorer } from "../dist/pool/scorer.js";
import { trainPool } from "../dist/pool/train.js";
import { createJudge } from "../dist/rules/judge.js";
import { parseRule } from "../dist/rules/rule.js";
import { batchOf, createCodec } from "../dist/transport/codecs/codec.js";
import { encodeAvroVerdict, encodeJsonVerdict, verdictAt } from "../dist/transport/codecs/verdict.js";

const ROWS = 2_000;
const [path = "demo/wine.csv", label = "colour"] = process.argv.slice(2);
const codecFor = (flags: object) => createCodec(loadConnection({ brokers: "unused:1", topic: "bench", ...flags }, {}));

/** The best of 30 rounds. */
async function time(job: string, work: () => unknown): Promise<void> {
  let best = Number.POSITIVE_INFINITY;
  for (let round = 0; round < 30; round++) {
    const start = process.cpuUsage();
    for (let repeat = 0; repeat < 5; repeat++) await work();
    const { user, system } = process.cpuUsage(start);
    best = Math.min(best, (user + system) / 5 / rows.length);
  }
  console.log(`${best.toFixed(2).padStart(6)}  ${job}`);
}

const table = await openTable(path);
const rows: object[] = [];
for await (const chunk of table.chunks()) {
  for (let row = 0; row < chunk.rows && rows.length < ROWS; row++) rows.push(chunk.object(row));
}
const pool = await trainPool(await readTrainingData(table, { label }), {});
const encoder = new Encoder(pool.encoding);

const json = codecFor({});
const texts = rows.map(await json.recordWriter("bench", () => [rows]));
const writeAvro = await codecFor({ format: "avro" }).recordWriter("bench", () => [rows]);
const schema = writeAvro.unsavedSchema as string;
const folder = mkdtempSync(join(tmpdir(), "labelsieve-"));
writeFileSync(join(folder, "row.avsc"), schema);
const bare = codecFor({ avroSchema: join(folder, "row.avsc") });
rmSync(folder, { recursive: true });
const binaries = rows.map(writeAvro);
const [jsonBatch, avroBatch] = [texts, binaries].map((values) => batchOf(values.map((value) => ({ value }))));
const type = avro.Type.forSchema(JSON.parse(schema));

await time("JSON to features", () => json.decode(jsonBatch, encoder));
await time("Avro to features", () => bare.decode(avroBatch, encoder));
await time("Avro to objects alone, by avsc", () => binaries.map((value) => type.fromBuffer(value)));

const records = await json.decode(jsonBatch, encoder);
const scores = await (await createScorer(pool)).score(records);
const [verdicts] = createJudge(pool, [parseRule("auto")]).judge(records, scores);
const batch = { records, scores, verdicts };
const verdictOn = (value: Buffer, offset: number) =>
  verdictAt(pool, batch, offset, {
    id: "bench:0:0",
    topic: "bench",
    partition: 0,
    offset,
    rule: "auto",
    pool: pool.version,
    value,
  });
await time("a JSON verdict", () => texts.map((value, row) => encodeJsonVerdict(verdictOn(value, row))));
await time("an Avro verdict", () => binaries.map((value, row) => encodeAvroVerdict(verdictOn(value, row))));
const monitor = new Monitor();
await time("counting for the metrics", () => monitor.countBatch(pool, batch));
