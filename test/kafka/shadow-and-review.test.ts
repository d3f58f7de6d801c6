import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { createInterface } from "node:readline";
import { beforeAll, expect, onTestFinished, test, vi } from "vitest";
import { loadConfig, loadReviewConfig } from "../../src/config/load.js";
import { tableOfRows } from "../../src/data/table.js";
import { summariseShadow } from "../../src/pipeline/shadow/summary.js";
import { createSieve } from "../../src/pipeline/sieve.js";
import { loadPool, savePool } from "../../src/pool/file.js";
import { parseRule } from "../../src/rules/rule.js";
import { reviewTopic } from "../../src/service/review/service.js";
import { ReviewSession } from "../../src/service/review/session.js";
import { runService } from "../../src/service/run.js";
import { createCodec } from "../../src/transport/codecs/codec.js";
import { Transactor } from "../../src/transport/kafka/producer.js";
import { poolOf, tallyOf } from "../shadow/support.js";
import { ENTRY, labelsieve, scratch } from "../support/cli.js";
import { BROKERS, createTopic, describeKafka, javaPeer } from "../support/kafka.js";
import { blobs, flipped } from "../support/streams.js";

const path = scratch();
const java = javaPeer();
const rows = flipped(
  blobs({ rows: 3000, gap: 2, seed: 4 }).map((row) => ({ ...row, truth: row.label })),
  0.15,
);
const SHADOW = { arm: ["majority", "budget:2%"], noise: ["ncar:0.3", "symmetric-uniform-attribute:0.02"] };

async function topicOf(records, partitions) {
  const topic = await createTopic({ partitions });
  await topic.write(
    records.map((row, at) => ({ key: `k${at}`, value: JSON.stringify(row), partition: at % partitions })),
  );
  return topic;
}

function run(topic, settings = {}) {
  const flags = { brokers: BROKERS, topic: topic.name, pool: path("a.pool"), metricsPort: 0, logLevel: "silent" };
  return runService(loadConfig({ ...flags, ...settings }, {}), { stopAtEnd: true });
}

/** A filtered topic with a sample for review, and the right answer on each of its verdicts. */
async function filtered() {
  const topic = await topicOf(rows, 2);
  await run(topic, { reviewSample: 0.2 });
  const messages = [...(await topic.output("flagged").read()), ...(await topic.output("review").read())];
  const verdicts = messages.map(({ value }) => JSON.parse(value));
  return {
    topic,
    verdicts,
    answers: verdicts.map(({ id, value }) => ({ sieve_id: id, sieve_answer: JSON.parse(value).truth })),
  };
}

const review = (topic, answers = [], warn = () => {}) =>
  reviewTopic(loadReviewConfig({ brokers: BROKERS, topic: topic.name }, {}), {
    tables: answers.length > 0 ? [tableOfRows(answers)] : [],
    warn,
  });
const post = (topic, answers) =>
  topic.output("answers").write(answers.map((answer) => ({ value: JSON.stringify(answer) })));
const reviewedIds = async (topic) =>
  (await java.read(BROKERS, `${topic.name}.reviewed`)).map(({ key }) => String(key)).sort();
const idsOf = (answers) => answers.map((answer) => answer.sieve_id).sort();

describeKafka("shadow arms and review on Kafka", () => {
  beforeAll(async () => savePool(await poolOf(blobs({ rows: 400, gap: 2 })), path("a.pool")));

  test("the three outputs are byte for byte the same with shadow arms and a review sample as without", async () => {
    const topic = await topicOf([...rows, "not a record", { x0: 1 }, { ...rows[0], label: "stray" }], 3);
    const outputsOf = async (name, settings) => {
      const [cleanTopic, flaggedTopic, deadTopic] = ["clean", "flagged", "dead"].map(
        (kind) => `${topic.name}.${name}.${kind}`,
      );
      const { shadow } = await run(topic, {
        groupId: `${topic.name}.${name}`,
        cleanTopic,
        flaggedTopic,
        deadTopic,
        ...settings,
      });
      const outputs = [];
      // Offsets differ with the number of transaction markers between the records.
      for (const output of [cleanTopic, flaggedTopic, deadTopic]) {
        outputs.push((await java.read(BROKERS, output)).map(({ offset, ...record }) => JSON.stringify(record)));
      }
      return { outputs, shadow };
    };
    const off = await outputsOf("off", {});
    const on = await outputsOf("on", { ...SHADOW, challenger: path("a.pool"), reviewSample: 0.1 });
    expect(summariseShadow(on.shadow).scenarios[0].injected).toBeGreaterThan(800);
    expect(off.outputs.flat()).toHaveLength(rows.length + 3);
    expect(off.outputs.every((output) => output.length > 0)).toBe(true);
    expect(on.outputs).toEqual(off.outputs);
  });

  test("shadow mode, stopped and resumed, counts what a file's test counts, and writes no output", async () => {
    const topic = await topicOf(rows.slice(0, 1200), 1);
    const before = await run(topic, { ...SHADOW, mode: "shadow" });
    await topic.write(rows.slice(1200).map((row) => ({ value: JSON.stringify(row) })));
    const after = await run(topic, { ...SHADOW, mode: "shadow" });
    const sieve = await createSieve(await loadPool(path("a.pool")), parseRule("auto"));
    const sums = before.shadow.trials.map((count, at) => count + after.shadow.trials[at]);
    expect(sums).toEqual((await tallyOf(sieve, SHADOW, rows)).trials);
    await expect(topic.output("clean").describe()).rejects.toThrow(/no topic/);
  });

  test("each reviewed record is written once, through repeats, bad answers, an open transaction and a fenced writer", async () => {
    const { topic, verdicts, answers } = await filtered();
    await expect(review(topic, [answers[0], { ...answers[1], sieve_answer: "typo" }])).rejects.toThrow(/row 2/);
    expect((await review(topic, answers.slice(0, 50))).answers.recorded).toBe(50);

    const reviewed = topic.output("reviewed");
    const [{ value }] = await reviewed.read();
    await topic.with(async (client) => {
      const names = Object.fromEntries(
        ["flagged", "review", "answers", "reviewed"].map((kind) => [`${kind}Topic`, `${topic.name}.${kind}`]),
      );
      const zombie = await ReviewSession.open(client, createCodec(topic.connection), names, () => {});
      const crashed = await Transactor.open(client, `labelsieve-review-${reviewed.name}`);
      const { sieve_id } = answers[60];
      await crashed.stage(
        await reviewed.writes([{ key: sieve_id, value: JSON.stringify({ ...JSON.parse(value), sieve_id }) }]),
      );
      await expect(zombie.advance([[answers[70].sieve_id, { isWrong: true, origin: "zombie" }]])).rejects.toThrow(
        /epoch|fenced/i,
      );
    });

    const contrary = { ...answers[0], sieve_answer: answers[0].sieve_answer === "a" ? "b" : "a" };
    await post(topic, [
      ...answers,
      answers[80],
      contrary,
      { sieve_id: "other:0:1", sieve_wrong: true },
      "junk",
      { id: 1 },
    ]);
    const warnings = [];
    const summary = await review(topic, [], (warning) => warnings.push(warning));
    expect(summary.answers).toEqual({
      recorded: answers.length - 50,
      repeated: 51,
      conflicting: 1,
      unmatched: 1,
      unreadable: 2,
    });
    expect(warnings).toHaveLength(4);
    expect(await review(topic)).toMatchObject({
      answers: { recorded: 0 },
      precision: summary.precision,
      recall: summary.recall,
    });
    expect(await reviewedIds(topic)).toEqual(idsOf(answers));

    const flags = verdicts.filter(({ outcome }) => outcome === "flagged").map(({ value }) => JSON.parse(value));
    const caught = flags.filter((row) => row.sieve_changed).length;
    const recall = caught / rows.filter((row) => row.sieve_changed).length;
    expect(summary.precision.estimate).toBe(caught / flags.length);
    expect([summary.recall.low < recall, recall < summary.recall.high]).toEqual([true, true]);
    const written = (await reviewed.read()).map(({ value }) => JSON.parse(value));
    expect(written.find(({ sieve_id }) => sieve_id === answers[60].sieve_id)).toMatchObject({
      ...flags[60],
      sieve_given: flags[60].label,
      sieve_answer: flags[60].truth,
      sieve_answer_origin: `${topic.name}.answers:0:60`,
    });
  });

  test("a follower serves its figures, and survives a kill and a second writer", async () => {
    const { topic, answers } = await filtered();
    const follow = async () => {
      const flags = ["review", "--follow", "--brokers", BROKERS, "--topic", topic.name, "--metrics-port", "0"];
      const child = spawn(process.execPath, [ENTRY, ...flags]);
      onTestFinished(() => child.kill("SIGKILL"));
      const [line] = await once(createInterface(child.stderr), "line");
      const scrape = async () => (await fetch(`http://127.0.0.1:${JSON.parse(line).port}/metrics`)).text();
      const reaches = (count) =>
        vi.waitFor(
          async () => {
            const series = [...(await scrape()).matchAll(/^labelsieve_reviewed_total.* (\d+)$/gm)];
            expect([series.length, series.reduce((total, [, value]) => total + Number(value), 0)]).toEqual([4, count]);
          },
          { timeout: 90_000, interval: 100 },
        );
      return { child, scrape, reaches };
    };
    const first = await follow();
    await first.reaches(0);
    await post(topic, answers.slice(0, 100));
    await first.reaches(100);
    await post(topic, answers.slice(50, 200));
    first.child.kill("SIGKILL");
    const second = await follow();
    await second.reaches(200);
    await review(topic, answers.slice(150, 300));
    await post(topic, answers);
    await second.reaches(answers.length);
    expect(await second.scrape()).toMatch(/labelsieve_review_recall\{bound="low"\} 0\.\d/);
    second.child.kill("SIGTERM");
    expect(await once(second.child, "exit")).toEqual([0, null]);
    expect(await reviewedIds(topic)).toEqual(idsOf(answers));
  });

  test("Avro flags go out by export, come back answered, and train a pool", async () => {
    const topic = await createTopic();
    const command = (...call) => {
      const result = labelsieve(call, { cwd: path() });
      expect(result.status, result.stderr).toBe(0);
      return result;
    };
    const on = (suffix) => ["--brokers", BROKERS, "--topic", topic.name + suffix];
    const avro = ["--avro-schema", "record.avsc"];
    const records = rows.slice(0, 600).map(({ sieve_changed, ...row }) => JSON.stringify(row));
    writeFileSync(path("in.jsonl"), records.join("\n"));
    writeFileSync(path("record.avsc"), command("produce", "in.jsonl", ...on(""), "--format", "avro").stdout);
    await run(topic, { avroSchema: path("record.avsc") });
    command("export", ...on(".flagged"), ...avro, "--out", "flags.jsonl");
    const flags = readFileSync(path("flags.jsonl"), "utf8")
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line));
    writeFileSync(
      path("flags.jsonl"),
      flags.map((row) => JSON.stringify({ ...row, sieve_answer: row.truth })).join("\n"),
    );
    expect(labelsieve(["review", path("flags.jsonl"), ...on("")])).toMatchObject({
      status: 2,
      stderr: expect.stringContaining("format settings"),
    });
    const { precision } = JSON.parse(command("review", "flags.jsonl", ...on(""), ...avro, "--json").stdout);
    const wrong = flags.filter((row) => row.truth !== row.label).length;
    expect(precision.estimate).toBe(wrong / flags.length);
    command("export", ...on(".reviewed"), "--out", "reviewed.csv");
    const training = ["--label", "label", "--ignore", "truth", "--members", "linear", "--out", "b.pool"];
    expect(command("train", "in.jsonl", ...training, "--reviewed", "reviewed.csv").stderr).toContain(
      `${wrong} relabelled, 0 added`,
    );
  });
});
