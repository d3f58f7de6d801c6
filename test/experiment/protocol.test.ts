import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { range, tally } from "../../src/core/arrays.js";
import { createRandom } from "../../src/core/random.js";
import { gradeOf } from "../../src/experiment/grades.js";
import { ratioNoise } from "../../src/experiment/injection.js";
import { drawFolds, drawSplit, minorityClasses, sideSizes, undersampledCounts } from "../../src/experiment/sampling.js";
import { checkedSettings } from "../../src/experiment/settings.js";
import { injectNoise } from "../../src/noise/batch.js";

function datasetOf(counts) {
  const y = Int32Array.from(counts.flatMap((count, label) => Array(count).fill(label)));
  const features = { levels: Int32Array.of(0), x: Float32Array.from(y), carried: new Float64Array() };
  return { ...features, rows: y.length, y, classCount: counts.length, groups: range(y.length) };
}

const classSizes = fc.array(fc.integer({ min: 20, max: 300 }), { minLength: 2, maxLength: 6 });

describe("undersampling", () => {
  test.each([
    ["50:50", [450, 450]],
    ["30:70", [550, 236]],
    ["20:80", [550, 138]],
    ["as-given", [550, 450]],
  ])("550 and 450 rows at %s keep %j: the minority stays the minority", (imbalance, kept) => {
    const data = datasetOf([550, 450]);
    expect([...undersampledCounts(data, minorityClasses(data), imbalance)]).toEqual(kept);
  });

  test("any classes reach the imbalance, with one side kept whole", () => {
    fc.assert(
      fc.property(classSizes, fc.integer({ min: 5, max: 50 }), (sizes, share) => {
        const data = datasetOf(sizes);
        const isMinority = minorityClasses(data);
        const counts = undersampledCounts(data, isMinority, `${share}:${100 - share}`);
        const [minority, majority] = sideSizes(counts, isMinority);
        const before = sideSizes(sizes, isMinority);
        expect(counts.every((count, label) => count <= sizes[label])).toBe(true);
        expect(minority === before[0] || majority === before[1]).toBe(true);
        expect(Math.abs(minority - ((minority + majority) * share) / 100)).toBeLessThanOrEqual(sizes.length / 2);
      }),
      { seed: 1 },
    );
  });

  test("a class with no rows is not the minority", () => {
    expect(minorityClasses(datasetOf([0, 30, 20]))).toEqual([false, false, true]);
  });
});

test("a split's parts share no row, and each class is split alike", () => {
  fc.assert(
    fc.property(classSizes, fc.nat(), (sizes, seed) => {
      const data = datasetOf(sizes);
      const counts = Int32Array.from(sizes, (size) => size - 5);
      const { training, test: tested } = drawSplit(data, counts, 0.3, createRandom(seed));
      const countsIn = (rows) => [
        ...tally(
          [...new Set(rows)].map((row) => data.y[row]),
          sizes.length,
        ),
      ];
      expect(countsIn([...training, ...tested])).toEqual([...counts]);
      expect(training.length + tested.length).toBe(counts.reduce((a, b) => a + b));
      expect(countsIn(tested)).toEqual(Array.from(counts, (count) => Math.round(count * 0.3)));
    }),
    { seed: 1, numRuns: 30 },
  );
});

test("folds hold equal shares of each class", () => {
  const foldOf = drawFolds(datasetOf([30, 70]), 10, createRandom(1));
  expect([...tally(foldOf.subarray(0, 30), 10)]).toEqual(Array(10).fill(3));
  expect([...tally(foldOf.subarray(30), 10)]).toEqual(Array(10).fill(7));
});

describe("noise in a ratio", () => {
  function wrongByClass(sizes, level, ratio) {
    const data = datasetOf(sizes);
    const classes = ["__proto__", "*", "a=1,b", "d"].slice(0, sizes.length);
    const encoding = { label: "y", classes, columns: [{ kind: "number", name: "x" }], carried: [] };
    const spec = ratioNoise(data, classes, minorityClasses(data), { level, ratio });
    const { changed } = injectNoise(spec, data, encoding, 1);
    return [
      ...tally(
        data.y.filter((_, row) => changed[row]),
        sizes.length,
      ),
    ];
  }

  test.each([
    ["1:1", [50, 50]],
    ["9:1", [90, 10]],
    ["1:9", [10, 90]],
  ])("the paper's example: 10%% of 1,000 rows at %s gives %j", (ratio, wrong) => {
    expect(wrongByClass([200, 800], 0.1, ratio)).toEqual(wrong);
  });

  test("with four classes the rarer two share the minority's part", () => {
    expect(wrongByClass([100, 400, 200, 300], 0.1, "9:1")).toEqual([30, 6, 60, 4]);
  });

  test("more wrong labels than a side has rows are refused", () => {
    expect(() => wrongByClass([100, 900], 0.2, "9:1")).toThrow("180 wrong labels in the minority, which has 100");
  });
});

test("F1 is the harmonic mean of precision and recall, and 0 with no flags", () => {
  expect(gradeOf(6, 8, 12)).toEqual({ precision: 0.75, recall: 0.5, f1: 0.6 });
  expect(gradeOf(0, 0, 12)).toEqual({ precision: 0, recall: 0, f1: 0 });
});

test.each([
  [{ repeats: 0 }, "number of repeats"],
  [{ repeats: 1e9 }, "number of repeats"],
  [{ cleaningFolds: 1 }, "cleaning folds"],
  [{ levels: [1] }, "noise level"],
  [{ imbalances: ["80:20"] }, "minority first"],
  [{ ratios: ["9-1"] }, 'ratio "9-1"'],
  [{ ratios: [] }, "one ratio or noise model"],
  [{ noises: ["ncar:0.1"] }, "--levels"],
  [{ noises: ["ncarr"] }, 'Did you mean "ncar"'],
  [{ rules: ["atuo"] }, 'Did you mean "auto"'],
])("the settings %j are refused", (settings, message) => {
  expect(() => checkedSettings(settings)).toThrow(message);
});
