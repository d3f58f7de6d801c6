import { spawnSync } from "node:child_process";
import { describe, expect, onTestFinished, test } from "vitest";
import { sum } from "../../src/core/arrays.js";
import { Reason } from "../../src/core/outcomes.js";
import { Encoder } from "../../src/data/encoder.js";
import { createLogger } from "../../src/monitor/logger.js";
import { CAPS } from "../../src/monitor/metrics.js";
import { Monitor } from "../../src/monitor/monitor.js";
import { serveMonitor } from "../../src/monitor/server.js";
import { OUTCOME_OF_REASON } from "../../src/rules/evidence.js";
import { hasPrograms } from "../support/programs.js";

function poolOf(classes = ["fraud", "ok"], version = "v1") {
  const columns = [
    { kind: "number", name: "size" },
    { kind: "category", name: "shop", levels: ["a"] },
  ];
  return {
    version,
    encoding: { label: "label", classes, columns, carried: [], annotator: "by" },
    members: [{ name: "forest" }, { name: "knn" }],
    classCounts: Int32Array.from(classes, (_, size) => size),
  };
}

/** Each row is a record, with the verdict that it is to have. */
function batchOf(pool, rows) {
  const builder = new Encoder(pool.encoding).begin(rows.length);
  for (const row of rows) builder.addObject({ size: -1, ...row });
  const records = builder.finish();
  const votes = Uint16Array.from(rows.flatMap((row) => row.votes ?? [1, 1]));
  const reasons = Uint8Array.from(rows, (row) => Reason[row.reason ?? "none"]);
  const verdicts = {
    rows: rows.length,
    reasons,
    outcomes: reasons.map((reason) => OUTCOME_OF_REASON[reason]),
    scores: Float32Array.from(rows, (row) => row.score ?? 0),
    suggested: records.labels.map((label) => (label === 0 ? 1 : 0)),
    against: Uint8Array.from(
      records.labels,
      (label, row) => +(votes[2 * row] !== label) + +(votes[2 * row + 1] !== label),
    ),
    drifting: Uint8Array.from(rows, (row) => +!!row.drifting),
  };
  return { records, scores: { votes }, verdicts };
}

const statusOf = (level, newClasses = []) => ({
  threshold: 0.4,
  newClasses,
  drift: { active: level >= 1, features: [{ name: "size", level, absent: level / 10 }] },
});

async function serve(monitors, more = {}) {
  const snapshots = async () => structuredClone(await Promise.all(monitors.map((monitor) => monitor.snapshot())));
  const server = await serveMonitor({
    host: "127.0.0.1",
    port: 0,
    snapshots,
    isReady: () => true,
    ...more,
  });
  onTestFinished(() => server.close());
  return { port: server.port, get: (route) => fetch(`http://127.0.0.1:${server.port}${route}`) };
}

const scrapeText = async (...monitors) => (await (await serve(monitors)).get("/metrics")).text();

/** By series, without the prefix and the quotes. */
async function scrape(...monitors) {
  const lines = [...(await scrapeText(...monitors)).matchAll(/^labelsieve_(.*) (\S+)$/gm)];
  const series = Object.fromEntries(lines.map(([, name, value]) => [name.replaceAll('"', ""), Number(value)]));
  expect(Object.keys(series)).toHaveLength(lines.length);
  return series;
}

const family = (series, name) =>
  Object.entries(series).flatMap(([key, value]) => (key.startsWith(`${name}{`) ? [value] : []));

test("a scrape before any record has the known series, at zero", async () => {
  const monitor = new Monitor();
  monitor.usePool(poolOf(), "auto");
  const { "pool_info{pool=v1,rule=auto}": info, ...series } = await scrape(monitor);
  expect([info, new Set(Object.values(series))]).toEqual([1, new Set([0])]);
  expect(Object.keys(series)).toEqual(
    expect.arrayContaining([
      "records_total{outcome=rejected}",
      "reasons_total{outcome=unjudged,reason=drift}",
      "class_flags_total{class=fraud}",
      "votes_against_total{against=2}",
      "member_disagreements_total{member=knn}",
      "estimated_labels_total{true_class=ok,given_class=fraud}",
      "unknown_categories_total{feature=shop}",
      "reloads_total{result=refused}",
      "latency_seconds_count",
      "drifting_partitions",
      "new_classes",
    ]),
  );
});

test("a batch is counted by outcome, class, vote, member and annotator, however often it is scraped", async () => {
  const [monitor, pool] = [new Monitor(), poolOf()];
  const rows = [
    { label: "ok", by: "a", score: 0.25, votes: [1, 0], shop: "new" },
    { label: "fraud", by: "b", score: 0.75, reason: "suspected-mislabel" },
    { label: "typo", by: "b", score: 1, reason: "unknown-label" },
    { label: "ok", score: 0.5, drifting: true },
    { label: "fraud", by: "a", score: 1, reason: "drift", drifting: true },
    { by: "a", shop: "new", reason: "missing-label" },
  ];
  monitor.countBatch(pool, batchOf(pool, rows));
  const series = await scrape(monitor);
  expect(series).toMatchObject({
    "records_total{outcome=passed}": 2,
    "records_total{outcome=flagged}": 2,
    "records_total{outcome=unjudged}": 1,
    "reasons_total{outcome=rejected,reason=missing-label}": 1,
    "class_records_total{class=ok}": 2,
    "class_flags_total{class=fraud}": 1,
    "votes_against_total{against=2}": 2,
    "member_disagreements_total{member=forest}": 2,
    "member_disagreements_total{member=knn}": 3,
    "annotator_records_total{annotator=a}": 1,
    "annotator_flags_total{annotator=b}": 2,
    "unknown_categories_total{feature=shop}": 1,
    estimated_errors_total: 1,
    "estimated_labels_total{true_class=ok,given_class=fraud}": 0.75,
    "estimated_labels_total{true_class=fraud,given_class=fraud}": 0.25,
    "estimated_labels_total{true_class=fraud,given_class=ok}": 0.25,
  });
  expect(await scrape(monitor)).toEqual(series);
});

test("counts survive a reload, while partitions still use both pools", async () => {
  const [monitor, older, newer] = [new Monitor(), poolOf(), poolOf(["abuse", "ok"], "v2")];
  monitor.usePool(older, "auto");
  monitor.countReload("refused");
  expect((await scrape(monitor)).reload_refused).toBe(1);
  monitor.usePool(newer, "majority");
  monitor.countReload("applied");
  for (const pool of [older, newer, older]) monitor.countBatch(pool, batchOf(pool, [{ label: "ok" }]));
  const series = await scrape(monitor);
  expect(series).toMatchObject({
    "class_records_total{class=ok}": 3,
    reload_refused: 0,
    "pool_info{pool=v2,rule=majority}": 1,
  });
  expect(family(series, "pool_info")).toHaveLength(1);
});

test("threads add up, and a partition that has gone leaves no gauge", async () => {
  const pool = poolOf();
  const monitors = [0, 1].map((partition) => {
    const monitor = new Monitor();
    monitor.usePool(pool, "auto");
    monitor.countBatch(pool, batchOf(pool, [{ label: "ok" }]));
    monitor.observeLatency(0.2);
    monitor.setLag(partition, 10 + partition);
    monitor.setStatus(partition, statusOf(0.5 + 1.5 * partition, [{ label: "novel", records: 30 }]));
    return monitor;
  });
  expect(await scrape(...monitors)).toMatchObject({
    "records_total{outcome=passed}": 2,
    "latency_seconds_bucket{le=0.25}": 2,
    "pool_info{pool=v1,rule=auto}": 1,
    "lag_records{partition=1}": 11,
    "feature_drift{feature=size}": 2,
    "new_class_records{class=novel}": 60,
    drifting_partitions: 1,
    new_classes: 1,
    partitions: 2,
  });
  monitors[1].forgetPartition(1);
  const after = await scrape(...monitors);
  expect([family(after, "lag_records"), family(after, "score_threshold"), after.drifting_partitions]).toEqual([
    [10],
    [0.4],
    0,
  ]);
});

test("10,000 labels and annotators and 1,000 classes give a capped number of series, and lose no count", async () => {
  const [monitor, pool] = [new Monitor(), poolOf(Array.from({ length: 1000 }, (_, at) => `class ${at}`))];
  const names = Array.from({ length: 10_000 }, (_, at) => `name ${at}`);
  monitor.countBatch(
    pool,
    batchOf(
      pool,
      names.map((name) => ({ label: name, by: name, reason: "unknown-label" })),
    ),
  );
  monitor.countBatch(
    pool,
    batchOf(
      pool,
      pool.encoding.classes.map((label) => ({ label })),
    ),
  );
  monitor.setStatus(
    0,
    statusOf(
      0,
      names.map((label) => ({ label, records: 1 })),
    ),
  );
  const series = await scrape(monitor);
  const sizeAndSum = (name) => [family(series, name).length, sum(family(series, name))];
  expect(sizeAndSum("annotator_flags_total")).toEqual([CAPS.annotators + 1, 10_000]);
  expect(sizeAndSum("new_class_records")).toEqual([CAPS.newClasses + 1, 10_000]);
  expect(sizeAndSum("class_records_total")).toEqual([CAPS.classes + 1, 1000]);
  expect(sizeAndSum("estimated_labels_total")).toEqual([(CAPS.matrixClasses + 1) ** 2, 1000]);
  expect(series["class_records_total{class=class 999}"]).toBe(1);
});

test.runIf(hasPrograms("Checking a scrape", "promtool"))(
  "users' text stays text, and promtool accepts the scrape",
  async () => {
    const names = [
      'a"} 1\nfake_total{x="',
      "back\\slash",
      "__proto__",
      "a\ud800",
      "a\ud801",
      "é".repeat(5000),
      `${"é".repeat(5000)}!`,
    ];
    const [monitor, pool] = [new Monitor(), poolOf(names)];
    monitor.usePool(pool, 'votes:a"b=3');
    monitor.countBatch(
      pool,
      batchOf(
        pool,
        names.map((name) => ({ label: name, by: name })),
      ),
    );
    monitor.setStatus(
      0,
      statusOf(
        2,
        names.map((label) => ({ label, records: 1 })),
      ),
    );
    const input = await scrapeText(monitor);
    const { status, stderr } = spawnSync("promtool", ["check", "metrics"], { input, encoding: "utf8" });
    expect([status, stderr]).toEqual([0, ""]);
    expect(input).not.toMatch(/^fake_total/m);
    expect(sum(family(await scrape(monitor), "annotator_records_total"))).toBe(names.length);
  },
);

describe("the server", () => {
  test("reports health and readiness apart, and outlives a failed scrape", async () => {
    const state = { isReady: false };
    const snapshots = () => Promise.reject(new Error("a worker is gone"));
    const { get } = await serve([], { isReady: () => state.isReady, snapshots });
    const statuses = () =>
      Promise.all(["/metrics", "/healthz", "/readyz?verbose", "/"].map(async (route) => (await get(route)).status));
    expect(await statuses()).toEqual([500, 200, 503, 404]);
    state.isReady = true;
    expect(await statuses()).toEqual([500, 200, 200, 404]);
  });

  test("names the setting when its port is taken", async () => {
    const { port } = await serve([]);
    await expect(serve([], { port })).rejects.toThrow(/EADDRINUSE.*metrics-port/);
  });
});

test("a log line is JSON, and holds no secret", () => {
  const lines = [];
  const logger = createLogger("info", { write: (line) => lines.push(line) });
  logger.debug("hidden");
  logger.info({ config: { topic: "labels", saslPassword: "hunter2" }, registryToken: "hunter2" }, "two\nlines");
  expect(lines.map((line) => JSON.parse(line))).toMatchObject([
    { level: "info", msg: "two\nlines", config: { topic: "labels" } },
  ]);
  expect(lines[0]).not.toContain("hunter2");
});
