import fc from "fast-check";
import { expect, test } from "vitest";
import { createRandom } from "../../src/core/random.js";
import { Ledger } from "../../src/pipeline/review/ledger.js";
import { measure, noAnswers } from "../../src/pipeline/review/measure.js";

function flagsReviewed(wrong, reviewed, flagged) {
  const answers = noAnswers();
  for (let at = 0; at < reviewed; at++) answers.flagged.add(at < wrong, 1);
  return measure(answers, { flagged });
}

test("precision from a few of many flags has Clopper and Pearson's interval", () => {
  // scipy.stats.binomtest(8, 10).proportion_ci()
  const { precision, recall } = flagsReviewed(8, 10, 1e12);
  expect(precision).toEqual({ estimate: 0.8, low: expect.closeTo(0.443905, 5), high: expect.closeTo(0.974789, 5) });
  expect(recall).toBeUndefined();
});

test("the interval holds its estimate, and closes when every flag is reviewed", () => {
  const holds = (wrong, right, rest) => {
    const { estimate, low, high } = flagsReviewed(wrong, wrong + right, wrong + right + rest).precision;
    expect([0, low, estimate, high, 1].toSorted((a, b) => a - b)).toEqual([0, low, estimate, high, 1]);
    expect(low === high).toBe(rest === 0);
  };
  const count = fc.nat(300);
  fc.assert(
    fc.property(count, count, count, (wrong, right, rest) => void holds(wrong + +(right === 0), right, rest)),
    { seed: 1 },
  );
});

test.each([
  { missed: 0.01, reviewed: 1, shares: [0.05, 0.05] },
  { missed: 0.4, reviewed: 1, shares: [0.05, 0.05] },
  { missed: 0.05, reviewed: 0.3, shares: [0.05, 0.3] },
])("the recall interval covers the truth 95% of the time with %j", ({ missed, reviewed, shares }) => {
  const random = createRandom(1);
  const records = Array.from({ length: 2000 }, (_, at) => {
    const isFlagged = random() < 0.1;
    return { id: `t:0:${at}`, isFlagged, isWrong: random() < (isFlagged ? 0.7 : missed), share: shares[+(at >= 1000)] };
  });
  const wrong = records.filter(({ isWrong }) => isWrong);
  const truth = wrong.filter(({ isFlagged }) => isFlagged).length / wrong.length;
  const intervals = Array.from({ length: 300 }, () => {
    const ledger = new Ledger();
    for (const { id, isFlagged, isWrong, share } of records) {
      if (!isFlagged && random() >= share) continue;
      ledger.addVerdict(id, isFlagged ? { outcome: "flagged" } : { outcome: "passed", share });
      if (random() < reviewed) ledger.addAnswer(id, { isWrong, origin: "" });
    }
    return ledger.summarise().recall;
  });
  expect(intervals.filter(({ low, high }) => low <= truth && truth <= high).length).toBeGreaterThanOrEqual(285);
  expect(intervals.filter(({ low, high }) => high - low < 0.7).length).toBeGreaterThan(250);
});

test("flags from before the sample was turned on do not raise recall", () => {
  const ledger = new Ledger(true);
  const add = (offset, entry) => {
    ledger.addVerdict(`t:0:${offset}`, entry);
    ledger.addAnswer(`t:0:${offset}`, { isWrong: true, origin: "" });
  };
  for (let offset = 0; offset < 500; offset++) add(offset, { outcome: "flagged" });
  for (let offset = 1000; offset < 1100; offset++)
    add(offset, offset % 5 ? { outcome: "flagged" } : { outcome: "passed", share: 0.25 });
  expect(ledger.summarise().recall.estimate).toBeCloseTo(0.5);
});
