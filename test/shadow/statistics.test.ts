import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { declarations, detectionRate, falseAlarmRate, uncorrected } from "../../bench/shadow/simulation.js";
import { createRandom } from "../../src/core/random.js";
import { countTrials } from "../../src/pipeline/shadow/counting.js";
import { armTrials, summariseShadow } from "../../src/pipeline/shadow/summary.js";
import { emptyTally, trialsAt } from "../../src/pipeline/shadow/tally.js";

const names = (count) => Array.from({ length: count }, (_, at) => String(at));
const planOf = (arms, classes) => ({ id: "test", arms: names(arms), scenarios: ["s"], classes: names(classes) });
const share = (min, max) => fc.integer({ min: min * 1000, max: max * 1000 }).map((value) => value / 1000);

/**
 * The expected counts of a two-class stream. The arm flags a wrong label c with chance `recall[c]` and a right one with
 * `alarm[c]`. Gives the tally and the arm's true F1.
 */
function expectedStream({ minority, hidden, injected, recall, alarm }) {
  const tally = emptyTally(planOf(1, 2));
  const truth = { caught: 0, flags: 0, wrong: 0 };
  const add = (label, kind, count, flagged) => {
    tally.trials[trialsAt(tally.plan, 0, label, kind)] += count * (1 - flagged);
    tally.trials[trialsAt(tally.plan, 0, label, kind) + 1] += count * flagged;
  };
  for (const [real, given, shown] of names(8).map((bits) => [bits >> 2, (bits >> 1) & 1, bits & 1])) {
    const flagged = (label) => (label === real ? alarm[label] : recall[label]);
    const chance = (rate, isSame) => (isSame ? 1 - rate : rate);
    const count =
      1e12 * chance(minority, !real) * chance(hidden[real], given === real) * chance(injected[given], shown === given);
    add(shown, shown === given ? 1 : 0, count, flagged(shown));
    if (shown === given) add(1 - given, 2, count / 2, flagged(1 - given));
    tally.anchors[4 * given] += count;
    tally.anchors[4 * (1 - real) + 1] += count / 3;
    if (given !== real) tally.anchors[4 * given + 2] += count / 3;
    truth.flags += count * flagged(shown);
    if (shown !== real) truth.wrong += count;
    if (shown !== real) truth.caught += count * flagged(shown);
  }
  return { tally, f1: (2 * truth.caught) / (truth.flags + truth.wrong) };
}

describe("the correction for real errors", () => {
  test("recovers the true F1 from expected counts, whatever the rates of each class", () => {
    const pair = (min, max) => fc.tuple(share(min, max), share(min, max));
    const world = fc.record({
      minority: share(0.2, 0.5),
      hidden: pair(0, 0.2),
      injected: pair(0.01, 0.6),
      recall: pair(0.1, 1),
      alarm: pair(0, 0.3),
    });
    const isExact = (settings) => {
      const { tally, f1 } = expectedStream(settings);
      expect(summariseShadow(tally).scenarios[0].arms[0].estimated.f1).toBeCloseTo(f1, 6);
    };
    fc.assert(fc.property(world, isExact), { seed: 1 });
  });

  test("puts right a ranking that injection alone reverses", () => {
    const world = { minority: 0.5, hidden: [0.1, 0.1], injected: [0.02, 0.02] };
    const [thorough, timid] = [
      expectedStream({ ...world, recall: [0.9, 0.9], alarm: [0.03, 0.03] }),
      expectedStream({ ...world, recall: [0.6, 0.6], alarm: [0, 0] }),
    ].map(({ tally, f1 }) => ({ f1, ...summariseShadow(tally).scenarios[0].arms[0] }));
    expect(thorough.f1).toBeGreaterThan(timid.f1 + 0.05);
    expect(thorough.fromInjection.f1).toBeLessThan(timid.fromInjection.f1);
    expect(thorough.estimated.f1).toBeGreaterThan(timid.estimated.f1 + 0.05);
  });
});

test("each arm's trials are counted as a plain count of its bit would", () => {
  const agrees = (arms, seed) => {
    const random = createRandom(seed);
    const draw = (limit, less = 0) => Int32Array.from({ length: 60 }, () => Math.floor(random() * limit) - less);
    const batch = {
      given: draw(4, 1),
      shown: draw(3),
      probes: draw(4, 1),
      own: draw(2 ** arms),
      probed: draw(2 ** arms),
    };
    const tally = emptyTally(planOf(arms, 3));
    countTrials(tally, 0, batch);
    const arm = arms - 1;
    const expected = armTrials(emptyTally(tally.plan), 0, arm);
    const by = (flags) => ["neither", "production", "arm", "both"][(flags & 1) + 2 * ((flags >> arm) & 1)];
    batch.given.forEach((given, row) => {
      if (given < 0) return;
      const isUntouched = given === batch.shown[row];
      expected[batch.shown[row]][+isUntouched][by(batch.own[row])]++;
      if (isUntouched && batch.probes[row] >= 0) expected[batch.probes[row]][2][by(batch.probed[row])]++;
    });
    expect(armTrials(tally, 0, arm)).toEqual(expected);
  };
  fc.assert(fc.property(fc.integer({ min: 1, max: 31 }), fc.nat(), agrees), { seed: 1, examples: [[31, 0]] });
});

test("a test with no records has no verdict", () => {
  const [, challenger] = summariseShadow(emptyTally(planOf(2, 2))).scenarios[0].arms;
  expect(challenger.versusProduction).toEqual({ difference: 0, low: -1, high: 1, verdict: "too early" });
});

// `bench/shadow/main.ts simulate` runs each of these a thousand times.
describe("looking after every 100 of 20,000 records", () => {
  test("ten challengers of equal F1 are seldom declared different", () => {
    expect(falseAlarmRate(60, 0)).toBeLessThanOrEqual(0.05);
  });

  test.each([0, 0.1])("a gap of five points is found, with hidden noise of %d", (hidden) => {
    expect(detectionRate(20, hidden)).toBeGreaterThanOrEqual(0.8);
  });

  test("under hidden noise the declared winner is the better arm, which needs the correction", () => {
    const [corrected, plain] = [declarations(20), declarations(20, uncorrected)];
    expect(corrected.declared).toBeGreaterThan(corrected.comparisons / 3);
    expect(corrected.right / corrected.declared).toBeGreaterThanOrEqual(0.95);
    expect(plain.declared - plain.right).toBeGreaterThan(corrected.declared - corrected.right);
  });
});
