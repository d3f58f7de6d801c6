import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { command, Replica } from "./kafka-service.js";
import { TestTopic } from "./kafka-topics.js";

const PARTITIONS = 3;
const MALFORMED = { key: "bad", value: "{bad", headers: [["trace", "abc"]], partition: 1 };

/**
 * The whole job by its commands: loads `table` twice into three partitions with a malformed record between, filters
 * it, and checks every output as Kafka's Java consumer reads it. Gives the counts.
 */
export async function checkStream({ brokers, java, pool, table, folder }) {
  const topic = await TestTopic.create(brokers, { partitions: PARTITIONS });
  const place = { brokers, topic: topic.name };
  await command(["produce", table], place);
  await topic.write([MALFORMED]);
  await command(["produce", table], { ...place, compression: "lz4" });
  const input = await java.read(brokers, topic.name);

  const replica = new Replica({ ...place, pool });
  await replica.until(async () => (await replica.judged()) >= input.length);
  const metrics = await replica.metrics();
  assert.equal((await replica.get("/readyz")).status, 200);
  assert.equal(await replica.stop(), 0);

  const clean = await java.read(brokers, `${topic.name}.clean`);
  const flagged = (await java.read(brokers, `${topic.name}.flagged`)).map(({ value }) => JSON.parse(value));
  const dead = await java.read(brokers, `${topic.name}.dead`);
  const expected = { passed: [], flagged: [], unjudged: [], rejected: [], clean: [] };
  for (let partition = 0; partition < PARTITIONS; partition++) {
    const records = input.filter((record) => record.partition === partition);
    for (const [at, row] of (await filterRecords(records, pool, folder)).entries()) {
      expected[row.sieve_outcome].push({ ...records[at], row });
      if (/passed|unjudged/.test(row.sieve_outcome)) expected.clean.push({ ...records[at], row });
    }
  }
  assert.equal(clean.length + flagged.length + dead.length, input.length);
  checkClean(clean, expected.clean);
  checkFlagged(flagged, expected.flagged);
  checkDead(dead, expected.rejected, topic.name);
  const outcomes = ["passed", "flagged", "unjudged", "rejected"];
  const counts = Object.fromEntries(outcomes.map((outcome) => [outcome, expected[outcome].length]));
  for (const outcome of outcomes)
    assert.equal(metrics[`labelsieve_records_total{outcome="${outcome}"}`], counts[outcome]);
  return counts;
}

async function filterRecords(records, pool, folder) {
  const file = join(folder, "partition.jsonl");
  writeFileSync(file, records.map(({ value }) => `${value}\n`).join(""));
  const { stdout } = await command(["filter", file], { pool });
  return stdout
    .trimEnd()
    .split("\n")
    .map((line) => JSON.parse(line));
}

function checkClean(found, expected) {
  const reasonOf = ({ sieve_reason }) => (sieve_reason ? [["sieve_reason", Buffer.from(sieve_reason)]] : []);
  assert.deepEqual(
    found.map(({ offset: _, ...record }) => record),
    expected.map(({ offset: _, row, ...record }) => ({ ...record, headers: [...record.headers, ...reasonOf(row)] })),
  );
}

function checkFlagged(found, expected) {
  const rounded = (score) => Math.round(score * 1e6) / 1e6;
  assert.deepEqual(
    found.map(({ partition, offset, value, score, suggested }) => [
      partition,
      offset,
      value,
      rounded(score),
      suggested,
    ]),
    expected.map(({ partition, offset, value, row }) => [
      partition,
      offset,
      `${value}`,
      row.sieve_score,
      row.sieve_suggested,
    ]),
  );
}

function checkDead(found, expected, topic) {
  assert.equal(found.length, 1);
  assert.deepEqual([found[0].key, found[0].value], [expected[0].key, expected[0].value]);
  const { sieve_detail, ...headers } = Object.fromEntries(found[0].headers.map(([name, value]) => [name, `${value}`]));
  assert.match(sieve_detail, /JSON/);
  const origin = { sieve_topic: topic, sieve_partition: "1", sieve_offset: String(expected[0].offset) };
  assert.deepEqual(headers, { trace: "abc", sieve_reason: "undecodable", ...origin });
}
