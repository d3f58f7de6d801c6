import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { sum } from "../../src/core/arrays.js";
import { Outcome } from "../../src/core/outcomes.js";
import { createRandom, randomBelow } from "../../src/core/random.js";
import { createJudge, judgeTable } from "../../src/rules/judge.js";
import { parseRule } from "../../src/rules/rule.js";
import { createScoreCut } from "../../src/rules/score-cuts.js";
import { f1Of, part } from "../support/streams.js";
import { madeUpPool, madeUpStream } from "./made-up-pool.js";

/** A stream whose label is wrong with chance `rateOf(row, true class)`, and which of its labels are. */
function noisyStream(classCount, rows, rateOf) {
  const wrong = [];
  const stream = madeUpStream(classCount, rows, "scores", ({ labels, x, levels }, random) => {
    for (let row = 0; row < rows; row++) {
      const actual = randomBelow(classCount, random);
      x[row * levels.length] = 3 * actual + x[row * levels.length + 1];
      x[row * levels.length + 1] = x[row * levels.length + 2];
      wrong.push(random() < rateOf(row, actual));
      labels[row] = wrong[row] ? (actual + 1 + randomBelow(classCount - 1, random)) % classCount : actual;
    }
  });
  return { ...stream, wrong };
}

const flagsOf = ({ outcomes }) => Array.from(outcomes, (outcome) => outcome === Outcome.flagged);

describe.each([2, 26, 200])("with %i classes", (classCount) => {
  const changes = {
    "jumps from 2% to 20%": (row) => (row < 10_000 ? 0.02 : 0.2),
    "moves to other classes": (row, actual) => (actual % 2 === +(row < 10_000) ? 0.25 : 0.01),
  };

  test.each(Object.keys(changes))("when noise %s, auto nears a fresh fit within 5,000 records", async (change) => {
    const pool = await madeUpPool(classCount, { baseline: undefined });
    const stream = noisyStream(classCount, 20_000, changes[change]);
    const [adapted] = createJudge(pool, [parseRule("auto")]).judge(stream.records, stream.scores);
    const [fresh] = judgeTable(pool, [parseRule("auto")], ...part(stream, 10_000, 20_000));
    const wrong = stream.wrong.slice(15_000);
    expect(f1Of(flagsOf(adapted).slice(15_000), wrong)).toBeGreaterThan(f1Of(flagsOf(fresh).slice(5000), wrong) - 0.03);
  });

  test("scores add up to the wrong labels, precision:0.9 delivers, and budget:2% spends", async () => {
    const pool = await madeUpPool(classCount, { baseline: undefined });
    const { records, scores, wrong } = noisyStream(classCount, 12_000, () => 0.08);
    const rules = ["precision:0.9", "budget:2%"].map(parseRule);
    for (const [precise, budgeted] of [
      createJudge(pool, rules).judge(records, scores),
      judgeTable(pool, rules, records, scores),
    ]) {
      expect(Math.abs(sum(precise.scores) - sum(wrong))).toBeLessThan(0.015 * records.rows);
      const flags = flagsOf(precise);
      expect(sum(flags.map((flag, row) => flag && wrong[row])) / sum(flags)).toBeGreaterThan(0.85);
      expect(sum(flags)).toBeGreaterThan(0.4 * sum(wrong));
      expect(Math.abs(sum(flagsOf(budgeted)) / records.rows - 0.02)).toBeLessThan(0.005);
    }
  });
});

test("on a table, a budget is never passed and a precision never missed", () => {
  const lists = fc.array(fc.float({ min: 0, max: 1, noNaN: true }), { minLength: 1, maxLength: 200, size: "max" });
  const property = fc.property(lists, fc.double({ min: 0.01, max: 0.99, noNaN: true }), (list, share) => {
    const flaggedBy = (kind) => {
      const cut = createScoreCut({ kind, share }, { calibration: { noiseRate: 0.05 } });
      cut.settle(Float32Array.from(list));
      return list.filter((score) => score >= cut.threshold);
    };
    expect(flaggedBy("budget").length).toBeLessThanOrEqual(share * list.length + 1e-5);
    expect(sum(flaggedBy("precision"))).toBeGreaterThanOrEqual(share * flaggedBy("precision").length - 1e-5);
  });
  fc.assert(property, { seed: 1 });
});

test("a budget holds from a stream's first records, even if many are suspect", () => {
  const random = createRandom(1);
  const cut = createScoreCut({ kind: "budget", share: 0.02 }, {});
  let flagged = 0;
  for (let seen = 1; seen <= 3000; seen++) {
    const score = random() < 0.3 ? 1 - random() / 1000 : random() / 10;
    flagged += +(score >= cut.threshold);
    cut.learn(score);
    expect(flagged).toBeLessThanOrEqual(0.025 * seen + 2);
  }
  expect(flagged).toBeGreaterThan(0.015 * 3000);
});

test("auto does not flag everything when the pool can hardly tell records apart", () => {
  const random = createRandom(2);
  const scores = Float32Array.from({ length: 2000 }, () => 0.25 + 0.3 * random());
  const [settled, running] = [0, 1].map(() => createScoreCut({ kind: "auto" }, { accuracy: 0.56 }));
  settled.settle(scores);
  for (const score of scores) running.learn(score);
  for (const { threshold } of [settled, running]) {
    expect(scores.filter((score) => score >= threshold).length / scores.length).toBeLessThan(0.6);
  }
});
