import { readFileSync } from "node:fs";
import fc from "fast-check";
import { from, lastValueFrom, toArray } from "rxjs";
import { describe, expect, test } from "vitest";
import { createRandom, randomNormal } from "../../src/core/random.js";
import { sieve, train } from "../../src/index.js";
import { ABSENT_BIN, binOf, fitBinning, rankOf } from "../../src/pool/binning.js";
import { blobs, f1Of, flipped, rowsOfCsv } from "../support/streams.js";

async function streamed(pool, rows, rule = "auto") {
  const statuses = [];
  const onStatus = (status) => statuses.push(status);
  const verdicts = await lastValueFrom(from(rows).pipe(sieve(pool, { rule, onStatus }), toArray()));
  return { verdicts, status: statuses.at(-1) };
}

const shareOf = (verdicts, reason) => verdicts.filter((verdict) => verdict.reason === reason).length / verdicts.length;
const f1 = (verdicts) =>
  f1Of(
    verdicts.map(({ outcome }) => outcome === "flagged"),
    verdicts.map(({ record }) => record.sieve_changed),
  );

describe("a pool that leans on a number and a category", async () => {
  // Class a stands out on x0 alone, and only `kind` tells b from c.
  const draw = (rows, seed) =>
    blobs({ rows, seed, shares: [0.4, 0.3, 0.3], gap: 5 }).map(({ x0, x3, label }, at) => ({
      x0: x0 + 10,
      x3,
      kind: label === "a" ? "uv"[at % 2] : label === "b" ? "u" : "v",
      label,
    }));
  const pool = await train(draw(800, 1), { label: "label", threads: 1 });
  const [before, during, after] = [draw(1000, 2), draw(2500, 3), draw(4000, 4)];

  test.each([
    ["x0", "multiplied by 1,000", (row) => ({ ...row, x0: row.x0 * 1000 })],
    ["x0", "multiplied by 1.2", (row) => ({ ...row, x0: row.x0 * 1.2 })],
    ["x0", "divided by 100", (row) => ({ ...row, x0: row.x0 / 100 })],
    ["x0", "renamed", ({ x0, ...rest }) => ({ ...rest, size: x0 })],
    ["kind", "absent", ({ kind, ...rest }) => rest],
    ["kind", "recoded", (row) => ({ ...row, kind: `type-${row.kind}` })],
  ])("%s %s: no flood, the feature is named, and judging recovers", async (name, _, spoil) => {
    const drifted = [...before, ...during.map(spoil)];
    const { verdicts, status } = await streamed(pool, drifted);
    expect(shareOf(verdicts.slice(2000), "suspected-mislabel")).toBeLessThanOrEqual(0.05);
    expect(status.drift.active).toBe(true);
    expect(status.drift.features.toSorted((a, b) => b.level - a.level)[0].name).toBe(name);

    const mended = await streamed(pool, [...drifted, ...flipped(after, 0.1)]);
    expect(mended.status.drift.active).toBe(false);
    expect(f1(mended.verdicts.slice(-2000))).toBeGreaterThan(0.9);
  });

  test("without the guard the same change floods, and with it a vote rule is held back too", async () => {
    const rows = during.map((row) => ({ ...row, x0: row.x0 * 1000 }));
    const unguarded = await streamed({ ...pool, baseline: undefined }, rows);
    expect(shareOf(unguarded.verdicts.slice(1000), "suspected-mislabel")).toBeGreaterThan(0.3);
    const { verdicts } = await streamed(pool, rows, "majority");
    expect(shareOf(verdicts.slice(1000), "suspected-mislabel")).toBe(0);
    expect(shareOf(verdicts.slice(1000), "drift")).toBeGreaterThan(0.3);
  });

  test("adaptation stops under drift", async () => {
    const rows = during.map((row) => ({ ...row, x0: row.x0 * 1000 }));
    const [early, late] = [await streamed(pool, rows.slice(0, 1000)), await streamed(pool, rows)];
    expect([late.status.noiseRate, late.status.threshold]).toEqual([early.status.noiseRate, early.status.threshold]);
  });

  test("a jump to 20% noise is caught, and is no drift", async () => {
    const { verdicts, status } = await streamed(pool, [...before, ...flipped(during, 0.2)]);
    expect(f1(verdicts.slice(1000))).toBeGreaterThan(0.95);
    expect([shareOf(verdicts, "drift"), status.drift.active]).toEqual([0, false]);
    expect(status.noiseRate).toBeGreaterThan(0.12);
  });

  test("a new mix of known categories is no drift", async () => {
    const { verdicts } = await streamed(
      pool,
      flipped(after, 0.2).toSorted((a, b) => a.kind.localeCompare(b.kind)),
    );
    expect(shareOf(verdicts, "drift")).toBe(0);
  });
});

describe("a pool that leans on an embedding, of which no one number matters", async () => {
  const random = createRandom(1);
  const centres = () => [0, 1].map(() => Array.from({ length: 200 }, () => 0.6 * randomNormal(random)));
  const draw = (rows, model) =>
    Array.from({ length: rows }, (_, at) => ({
      embedding: model[at % 2].map((centre) => centre + randomNormal(random)),
      age: randomNormal(random),
      label: "ab"[at % 2],
    }));
  const model = centres();
  const pool = await train(draw(400, model), { label: "label", threads: 1 });

  test.each([
    ["absent", draw(1500, model).map(({ embedding, ...rest }) => rest)],
    ["from another model", draw(1500, centres())],
  ])("it is drift when the embedding is %s", async (_, rows) => {
    expect(pool.baseline.watched[0].importance).toBeLessThan(0.05);
    const { verdicts, status } = await streamed(pool, rows);
    expect([shareOf(verdicts.slice(1000), "suspected-mislabel"), status.drift.active]).toEqual([0, true]);
  });

  test("it is no drift when one of its numbers breaks", async () => {
    const rows = flipped(draw(1500, model), 0.2);
    for (const row of rows) row.embedding[pool.baseline.watched.at(-1).feature] += 5;
    expect((await streamed(pool, rows)).status.drift.active).toBe(false);
  });
});

describe("the demo's real table, with 20% noise", () => {
  const wines = rowsOfCsv(readFileSync(new URL("../../demo/wine.csv", import.meta.url), "utf8"));
  const incoming = flipped(wines.slice(1000), 0.2, 2, "colour");

  test.each([
    ["60 clean rows", wines.slice(0, 60)],
    ["1,000 noisy rows", flipped(wines.slice(0, 1000), 0.2, 3, "colour")],
  ])("shows no drift to a pool of %s, shuffled or sorted by label", async (_, history) => {
    const pool = await train(history, { label: "colour", threads: 1 });
    expect(pool.baseline.watched.length).toBeGreaterThan(2);
    for (const rows of [incoming, incoming.toSorted((a, b) => a.colour.localeCompare(b.colour))]) {
      expect(shareOf((await streamed(pool, rows)).verdicts, "drift")).toBe(0);
    }
  });
});

test("a value's bin is the number of edges below it, and no training value is out of range", () => {
  const finite = fc.float({ noNaN: true, noDefaultInfinity: true });
  const column = fc.array(fc.oneof(finite, fc.integer({ min: 0, max: 3 })), {
    minLength: 1,
    maxLength: 80,
    size: "max",
  });
  fc.assert(
    fc.property(column, finite, (values, other) => {
      const binning = fitBinning(Float32Array.from(values), 0);
      const below = (value) => binning.edges.filter((edge) => rankOf(value) > edge).length;
      const isUnseen = binning.isDiscrete && !values.some((value) => rankOf(value) === rankOf(other));
      expect(binOf(binning, other)).toBe(isUnseen ? ABSENT_BIN : below(other));
      expect((rankOf(other) - rankOf(values[0])) * (other - values[0]) || 0).toBeGreaterThanOrEqual(0);
      expect(binOf(binning, Number.NaN)).toBe(ABSENT_BIN);
      const bins = values.map((value) => binOf(binning, value));
      expect(Math.min(...bins)).toBe(binning.isDiscrete ? 0 : 1);
      expect(Math.max(...bins)).toBeLessThan(ABSENT_BIN - 1);
    }),
    { seed: 1, numRuns: 300 },
  );
});
