import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { argmax, range, tally } from "../../src/core/arrays.js";
import { InputError } from "../../src/core/errors.js";
import { createRandom, randomBelow, randomNormal } from "../../src/core/random.js";
import { tableOfRows } from "../../src/data/table.js";
import { readTrainingData } from "../../src/data/training.js";
import { DEFAULT_LEARNERS } from "../../src/learners/default/index.js";
import { assignFolds } from "../../src/learners/folds.js";
import { decodePool, encodePool, loadPool, savePool } from "../../src/pool/file.js";
import { fitMembers } from "../../src/pool/fit-members.js";
import { createScorer } from "../../src/pool/scorer.js";
import { crossScore, trainPool } from "../../src/pool/train.js";
import { predict } from "../../src/shapes/predict.js";
import { agreementOf, generated } from "../learners/datasets.js";
import { scratch } from "../support/cli.js";
import { blobs, flipped } from "../support/streams.js";

const path = scratch();
const read = (rows) => readTrainingData(tableOfRows(rows), { label: "label" });

test("a pool of format 2 opens, with its margins", async () => {
  // Its one feature runs from 0.5 to 9.5 for `low`, and from 20.5 to 29.5 for `high`.
  const pool = await loadPool(fileURLToPath(new URL("../fixtures/margins-2.pool", import.meta.url)));
  const chances = predict(pool.models[0], { rows: 1, levels: Int32Array.of(0), x: Float32Array.of(14.5) }, 2);
  expect(chances[pool.encoding.classes.indexOf("high")]).toBeCloseTo(1 / (1 + (6 / 5) ** 8), 5);
});

describe("a pool", async () => {
  const training = await read(flipped(blobs({ rows: 1500, gap: 4 }), 0.15));
  const pool = await trainPool(training, { seed: 3, threads: 1 });

  test("has the same bytes for a seed on any number of threads, and others for another seed", async () => {
    expect(Buffer.compare(encodePool(await trainPool(training, { seed: 3, threads: 3 })), encodePool(pool))).toBe(0);
    expect((await trainPool(training, { seed: 4, threads: 1 })).version).not.toBe(pool.version);
  });

  test("finds the noise in its training labels", () => {
    expect(pool.hasSkill).toBe(true);
    expect(Math.abs(pool.calibration.noiseRate - 0.15)).toBeLessThan(0.03);
  });

  test("scores the same after saving and loading, and saves to the same bytes again", async () => {
    await savePool(pool, path("a.pool"));
    const loaded = await loadPool(path("a.pool"));
    expect(loaded.version).toBe(pool.version);
    expect(Buffer.compare(encodePool(loaded), readFileSync(path("a.pool")))).toBe(0);
    const [before, after] = await Promise.all([pool, loaded].map(createScorer));
    expect(await after.score(training.records)).toEqual(await before.score(training.records));
  });

  test("is refused if it is cut short, damaged, newer or no pool, with the cause", async () => {
    const bytes = Buffer.from(encodePool(pool));
    const edited = (at, change) => Buffer.from(bytes).fill(bytes[at] ^ change, at, at + 1);
    const anywhere = fc.nat(bytes.length - 1);
    const property = fc.property(anywhere, fc.integer({ min: 1, max: 255 }), (at, change) => {
      expect(() => decodePool(bytes.subarray(0, at))).toThrow(/cut short/);
      expect(() => decodePool(edited(at, change))).toThrow(InputError);
    });
    fc.assert(property, { seed: 1, numRuns: 60 });
    expect(() => decodePool(edited(500, 1))).toThrow(/damaged/);
    expect(() => decodePool(edited(16, 2))).toThrow(/newer version.*format is 3/);
    expect(() => decodePool(edited(16, 3))).toThrow(/damaged/);
    expect(() => decodePool(Buffer.from("a,b\n1,2\n"))).toThrow(/not a pool file/);
    await expect(loadPool(path("absent.pool"))).rejects.toThrow(/absent.pool: there is no such file/);
  });
});

test("folds keep groups whole and share out each class", () => {
  const property = fc.property(fc.nat(), fc.integer({ min: 2, max: 8 }), (seed, folds) => {
    const data = generated(120, seed, (random) => [0, randomBelow(3, random)]);
    const alone = assignFolds(data, folds, createRandom(seed));
    const ofClass = tally(
      alone.filter((_, row) => data.y[row] === 0),
      folds,
    );
    expect(Math.max(...ofClass) - Math.min(...ofClass)).toBeLessThanOrEqual(1);
    const grouped = assignFolds(
      { ...data, groups: range(120).map((row) => 1000 + (row % 17)) },
      folds,
      createRandom(seed),
    );
    expect(grouped.every((fold, row) => fold === grouped[row % 17])).toBe(true);
  });
  fc.assert(property, { seed: 1, numRuns: 30 });
});

test("no member's held-out opinion knows a row's own label, or its copies'", async () => {
  const once = generated(400, 1, (random) => [
    ...Array.from({ length: 6 }, () => randomNormal(random)),
    randomBelow(2, random),
  ]);
  const thrice = (values) => values.constructor.from([...values, ...values, ...values]);
  const data = { ...once, rows: 1200, x: thrice(once.x), y: thrice(once.y), groups: thrice(once.groups) };
  for (const { name, heldOut } of await fitMembers(data, DEFAULT_LEARNERS, false, { threads: 1 })) {
    expect(agreementOf(heldOut, data), name).toBeLessThan(0.575);
  }
});

test("a table too large to learn from whole is scored in every row, and keeps its rare class", async () => {
  const rows = blobs({ rows: 130_000, shares: [0.6, 0.3997, 0.0003], gap: 9 });
  const training = await read(rows);
  const { profile, scores } = await crossScore(training, { members: "naive-bayes,tree", threads: 1 });
  expect([...profile.classCounts]).toEqual([...tally(training.records.labels, 3)]);
  const missed = training.records.labels.filter((label, row) => argmax(scores.posterior, row * 3, 3) !== label);
  expect(missed.length).toBeLessThan(5);
});

test("a mistyped member is named, with the nearest", async () => {
  const training = await read(blobs({ rows: 50 }));
  await expect(trainPool(training, { members: "forrest" })).rejects.toThrow(/"forrest". Did you mean "forest"/);
  await expect(trainPool(training, { members: "none" })).rejects.toThrow(/needs from 1 to 64 members/);
});

test("features that are pure noise show no skill, whatever the draw", async () => {
  for (const seed of range(8)) {
    const { profile } = await crossScore(await read(blobs({ rows: 250, gap: 0, seed })));
    expect(profile.hasSkill, `seed ${seed}`).toBe(false);
  }
});
