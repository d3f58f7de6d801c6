import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { range, sum } from "../../src/core/arrays.js";
import { createRandom, randomBelow, randomNormal } from "../../src/core/random.js";
import { takeDataset, UNKNOWN } from "../../src/data/batch.js";
import { ALL_LEARNERS } from "../../src/learners/catalogue.js";
import type { Fit } from "../../src/learners/learner.js";
import { decodePool, encodePool } from "../../src/pool/file.js";
import { createPredictor, predict } from "../../src/shapes/predict.js";
import { accuracyOf, agreementOf, datasetOf, generated, mixed, votesOf } from "./datasets.js";

const training = mixed(150, "training");
const fresh = mixed(300, "fresh");

function expectChances(chances, { rows, classCount }) {
  expect(chances.length).toBe(rows * classCount);
  expect(chances.filter((chance) => !(chance >= 0 && chance <= 1.0001))).toHaveLength(0);
  const totals = Array.from(range(rows), (row) => sum(chances.subarray(row * classCount, (row + 1) * classCount)));
  expect(totals.filter((total) => Math.abs(total - 1) > 1e-3)).toEqual([]);
}

function withCells(data, change) {
  const random = createRandom("cells");
  return { ...data, x: data.x.map((value, at) => change(value, at % data.levels.length, random)) };
}

function withExtremes(data) {
  return withCells(data, (value, column, random) =>
    column === 2 ? value : [3e38, -3e38, 1e-40, value][randomBelow(4, random)],
  );
}

describe.each(ALL_LEARNERS.map((learner) => [learner.name, learner]))("%s", (_, learner) => {
  let fitted: Fit | undefined;
  const usual = () => (fitted ??= learner.fit(training, "1"));

  /** Fits, checks that all that comes out is probabilities, and gives the model. */
  function fitSoundly(data, scored = data) {
    const { model, heldOut } = learner.fit(data, "1");
    expectChances(predict(model, scored, data.classCount), scored);
    if (learner.holdsOut) expectChances(heldOut, data);
    return model;
  }

  test("learns three classes from numbers and categories", () => {
    expectChances(predict(usual().model, fresh, 3), fresh);
    expect(accuracyOf(usual().model, fresh)).toBeGreaterThan(0.85);
  });

  test("learns two classes, and gives probabilities for numbers far outside its training range", () => {
    const two = { labelOf: (label) => +(label === 1), classCount: 2 };
    const scored = mixed(300, "fresh", two);
    expect(accuracyOf(fitSoundly(mixed(150, "training", two), withExtremes(scored)), scored)).toBeGreaterThan(0.85);
    expectChances(predict(usual().model, withExtremes(fresh), 3), fresh);
  });

  test("gives the same fit for the same seed, and leaves its input alone", () => {
    const copy = structuredClone(training);
    expect(
      Buffer.from(encodePool({ models: [learner.fit(copy, "1")] })).equals(encodePool({ models: [usual()] })),
    ).toBe(true);
    predict(usual().model, copy, 3);
    expect(copy).toEqual(mixed(150, "training"));
  });

  test("scores the same after saving and loading", () => {
    const [loaded] = decodePool(encodePool({ models: [usual().model] })).models;
    expect(predict(loaded, fresh, 3)).toEqual(predict(usual().model, fresh, 3));
  });

  test("scores a row the same alone as in a batch", () => {
    const predictor = createPredictor(usual().model, 3);
    const together = predictor(fresh);
    for (const row of [0, 17, 33, 299])
      expect(predictor(takeDataset(fresh, [row]))).toEqual(together.slice(row * 3, row * 3 + 3));
  });

  test("never votes for a class that is absent from training", () => {
    const spread = { labelOf: (label) => [1, 2, 4][label], classCount: 6 };
    const scored = mixed(300, "fresh", spread);
    const model = fitSoundly(mixed(150, "training", spread), scored);
    expect(new Set(votesOf(predict(model, scored, 6), 6))).toEqual(new Set([1, 2, 4]));
    expect(accuracyOf(model, scored)).toBeGreaterThan(0.85);
  });

  test("answers with the only class that it was shown", () => {
    const one = { labelOf: () => 1 };
    expect(accuracyOf(fitSoundly(mixed(20, "training", one)), mixed(50, "fresh", one))).toBe(1);
  });

  test("learns and scores through gaps", () => {
    const gappy = (data) => withCells(data, (value, _, random) => (random() < 0.15 ? Number.NaN : value));
    const model = fitSoundly(
      gappy(training),
      withCells(fresh, () => Number.NaN),
    );
    expect(accuracyOf(model, gappy(fresh))).toBeGreaterThan(0.72);
  });

  test("takes an unknown category as it takes a gap", () => {
    const [unknown, gap] = [UNKNOWN, Number.NaN].map((cell) =>
      predict(
        usual().model,
        withCells(fresh, (value, column) => (column === 2 ? cell : value)),
        3,
      ),
    );
    expectChances(unknown, fresh);
    expect(unknown).toEqual(gap);
  });

  test("is not thrown by constant and empty columns", () => {
    const padded = (data) =>
      datasetOf(
        Array.from(data.y, (_, row) => [7, ...data.x.subarray(row * 4, row * 4 + 4), Number.NaN, 1]),
        [...data.y],
        { levels: [0, ...data.levels, 0, 3] },
      );
    expect(accuracyOf(fitSoundly(padded(training)), padded(fresh))).toBeGreaterThan(0.85);
    fitSoundly(
      withCells(takeDataset(training, range(30)), () => 1),
      fresh,
    );
  });

  test("tells thirty classes apart", () => {
    const corners = (count, seed) =>
      generated(count, seed, (random) => {
        const label = randomBelow(30, random);
        return [...[1, 2, 4, 8, 16].map((bit) => Math.round(randomNormal(random) / 2) + (label & bit ? 10 : 0)), label];
      });
    // Five hidden units, and Laplace accuracy over quartiles, get about half. A third is still ten times chance.
    expect(accuracyOf(fitSoundly(corners(900, "training")), corners(300, "fresh"))).toBeGreaterThan(
      ["mlp", "cn2"].includes(learner.name) ? 1 / 3 : 0.8,
    );
  });

  test("gives probabilities for any small table", () => {
    const number = fc.oneof(fc.integer({ min: -2, max: 2 }), fc.float({ min: -(2 ** 40), max: 2 ** 40 }));
    const row = fc.tuple(number, number, fc.constantFrom(0, 1, 2, Number.NaN), fc.nat(2));
    const fitsSoundly = (rows) => {
      fitSoundly(
        datasetOf(
          rows.map((cells) => cells.slice(0, 3)),
          rows.map((cells) => cells[3]),
          { levels: [0, 0, 3], classCount: 3 },
        ),
      );
    };
    fc.assert(fc.property(fc.array(row, { minLength: 1, maxLength: 40 }), fitsSoundly), { seed: 1, numRuns: 15 });
  });

  if (!learner.holdsOut) return;

  test("holds a row out together with its copies", () => {
    expect(agreementOf(usual().heldOut, training)).toBeGreaterThan(0.85);
    const arbitrary = generated(100, "noise", (random) => [random(), random(), random(), randomBelow(2, random)]);
    const copies = takeDataset(
      arbitrary,
      range(400).map((row) => row % 100),
    );
    expect(agreementOf(learner.fit(copies, "1").heldOut, copies)).toBeLessThan(0.65);
  });
});
