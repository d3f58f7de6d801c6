import { readFileSync } from "node:fs";
import fc from "fast-check";
import { expect, test } from "vitest";
import { friedman, wilcoxon } from "../../src/experiment/statistics.js";

const scipy = JSON.parse(readFileSync(new URL("../fixtures/experiment/scipy-tests.json", import.meta.url), "utf8"));

function expectSame(ours, theirs) {
  expect(ours.statistic).toBeCloseTo(theirs.statistic, 9);
  expect(ours.p / theirs.p).toBeCloseTo(1, 8);
}

test("Friedman's test gives SciPy's values, with ties and without", () => {
  expect(scipy.friedman).toHaveLength(20);
  for (const sample of scipy.friedman) expectSame(friedman(sample.blocks), sample);
});

test("Wilcoxon's test gives SciPy's values: exact, tied and approximate", () => {
  expect(scipy.wilcoxon).toHaveLength(48);
  for (const sample of scipy.wilcoxon) expectSame(wilcoxon(sample.differences), sample);
});

test("samples with no difference at all are not significant", () => {
  expect(friedman(Array(5).fill([1, 1, 1])).p).toBe(1);
  expect(wilcoxon([0, 0, 0]).p).toBe(1);
});

test("Wilcoxon's p is a probability, and the same whichever side is subtracted", () => {
  fc.assert(
    fc.property(fc.array(fc.integer({ min: -30, max: 30 }), { maxLength: 60 }), (differences) => {
      const { p } = wilcoxon(differences);
      expect(p > 0 && p <= 1).toBe(true);
      expect(wilcoxon(differences.map((difference) => -difference)).p).toBe(p);
    }),
    { seed: 1 },
  );
});
