import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { OUTCOMES, Outcome, REASONS, Reason } from "../../src/core/outcomes.js";
import { createJudge, judgeTable } from "../../src/rules/judge.js";
import { parseRule } from "../../src/rules/rule.js";
import { packState } from "../../src/rules/saved-state.js";
import { part } from "../support/streams.js";
import { giveFault, giveUnknownLabel, MEMBERS, madeUpPool, madeUpStream } from "./made-up-pool.js";

const RULES = ["auto", "precision:0.9", "budget:2%", "majority", "votes:c0=7,*=2"].map(parseRule);
const [AUTO, , , MAJORITY] = RULES;
const FIELDS = ["outcomes", "reasons", "scores", "thresholds", "suggested", "against", "drifting"];
const pool = await madeUpPool(2);

const judged = (profile, rules, { records, scores }) => createJudge(profile, rules).judge(records, scores);
const named = ({ outcomes, reasons }, row) => `${OUTCOMES[outcomes[row]]} ${REASONS[reasons[row]]}`;
const bytesOf = (parts, field) => Buffer.concat(parts.map((verdicts) => new Uint8Array(verdicts[field].buffer)));

function expectSame(parts, whole) {
  for (const field of FIELDS) expect(bytesOf(parts, field).equals(bytesOf([whole], field)), field).toBe(true);
}

/** Holds a little of everything that has state: faults, stray labels, a new class, and a stretch of drift. */
function eventfulStream(classCount) {
  return madeUpStream(classCount, 4000, classCount, (records, random) => {
    for (let row = 0; row < records.rows; row++) {
      const draw = random();
      if (draw < 0.01) giveFault(records, row, draw < 0.005 ? "tombstone" : "undecodable");
      else if (draw < 0.02) giveUnknownLabel(records, row, "newcomer \ud800");
      else if (draw < 0.07) giveUnknownLabel(records, row, `stray ${row % 900}`);
      if (row >= 1000 && row < 1700) records.x[row * 3] = Number.NaN;
    }
  });
}

describe.each([2, 26, 200])("with %d classes", async (classCount) => {
  const profile = await madeUpPool(classCount);
  const stream = eventfulStream(classCount);
  const whole = createJudge(profile, RULES);
  const expected = whole.judge(stream.records, stream.scores);

  test("the stream meets drift, a new class and stray labels", () => {
    for (const reason of ["drift", "new-class", "unknown-label", "suspected-mislabel"]) {
      expect(expected[0].reasons.includes(Reason[reason]), reason).toBe(true);
    }
  });

  test("verdicts and state depend neither on batch sizes nor on restarts", () => {
    const cuts = fc.array(fc.tuple(fc.nat(stream.records.rows), fc.boolean()), { maxLength: 30, size: "max" });
    fc.assert(
      fc.property(cuts, (chosen) => {
        let judge = createJudge(profile, RULES);
        let from = 0;
        const batches = [...chosen.toSorted(([a], [b]) => a - b), [stream.records.rows, true]].map(([to, restarts]) => {
          const verdicts = judge.judge(...part(stream, from, to));
          if (restarts) judge = createJudge(profile, RULES, judge.save());
          from = to;
          return verdicts;
        });
        RULES.forEach((_, at) => {
          const parts = batches.map((verdicts) => verdicts[at]);
          expectSame(parts, expected[at]);
        });
        expect(Buffer.compare(judge.save(), whole.save())).toBe(0);
      }),
      { seed: 1, numRuns: 12 },
    );
  });

  test("a rule's verdicts do not depend on the rules beside it", () => {
    for (const [at, rule] of RULES.entries()) expectSame(judged(profile, [rule], stream), expected[at]);
  });

  test("flags gives the same flags and state as judge, whatever it is asked to probe", () => {
    const judge = createJudge(profile, RULES);
    const { labels } = stream.records;
    const { own, probed } = judge.flags(
      stream.records,
      stream.scores,
      labels.map((label, row) => (row % 2 ? label : 0)),
    );
    const bits = own.map((_, row) =>
      expected.reduce((word, { outcomes }, at) => word | (+(outcomes[row] === Outcome.flagged) << at), 0),
    );
    expect(own).toEqual(bits);
    const probedAsGiven = (_, row) => row % 2 === 1 && labels[row] >= 0;
    expect(probed.filter(probedAsGiven)).toEqual(bits.filter(probedAsGiven));
    expect(Buffer.compare(judge.save(), whole.save())).toBe(0);
  });
});

describe("guards", () => {
  test("a vote rule flags exactly the records with enough members against", () => {
    const stream = madeUpStream(2, 2000, 1);
    const [verdicts] = judged(pool, [RULES[4]], stream);
    stream.records.labels.forEach((label, row) => {
      const against = stream.scores.votes
        .subarray(row * MEMBERS, (row + 1) * MEMBERS)
        .filter((vote) => vote !== label).length;
      expect([verdicts.against[row], verdicts.outcomes[row]]).toEqual([against, +(against >= [7, 2][label])]);
    });
  });

  test("each fault has its outcome under every rule, in a stream and in a table", () => {
    const faults = ["tombstone", "no-features", "undecodable", "missing-label", "over-limit"];
    const stream = madeUpStream(2, 5, 1, (records) => {
      for (const [row, fault] of faults.entries()) giveFault(records, row, fault);
    });
    for (const verdicts of [
      ...judged(pool, RULES, stream),
      ...judgeTable(pool, RULES, stream.records, stream.scores),
    ]) {
      expect(faults.map((_, row) => named(verdicts, row))).toEqual([
        "unjudged tombstone",
        "unjudged no-features",
        "rejected undecodable",
        "rejected missing-label",
        "rejected over-limit",
      ]);
      expect([...verdicts.scores]).toEqual([0, 0, 0, 0, 0]);
    }
  });

  test("a rare class is unjudged under every rule", () => {
    const stream = madeUpStream(2, 300, 1);
    for (const { reasons } of judged({ ...pool, rareClasses: Uint8Array.of(0, 1) }, RULES, stream)) {
      expect([...reasons].map((reason) => +(reason === Reason["rare-class"]))).toEqual([...stream.records.labels]);
    }
  });

  test("with no skill, score rules judge nothing and vote rules still count", () => {
    const [auto, majority] = judged({ ...pool, hasSkill: false }, [AUTO, MAJORITY], madeUpStream(2, 300, 1));
    expect(new Set(auto.reasons)).toEqual(new Set([Reason["no-skill"]]));
    expect(majority.outcomes).toContain(Outcome.flagged);
  });

  test("an unknown label is flagged four times, and is a new class from the fifth", () => {
    const stream = madeUpStream(2, 8, 1, (records) => {
      for (let row = 0; row < 7; row++) giveUnknownLabel(records, row, "__proto__");
      giveUnknownLabel(records, 7, "typo");
    });
    const judge = createJudge(pool, [AUTO]);
    const [verdicts] = judge.judge(stream.records, stream.scores);
    expect([3, 4, 7].map((row) => named(verdicts, row))).toEqual([
      "flagged unknown-label",
      "unjudged new-class",
      "flagged unknown-label",
    ]);
    expect(judge.status().newClasses).toEqual([{ label: "__proto__", records: 7 }]);
  });

  test("a typo that returns only now and then stays a stray", () => {
    const stream = madeUpStream(2, 21_000, 1, (records) => {
      for (let row = 0; row < records.rows; row += 3000) giveUnknownLabel(records, row, "typo");
    });
    expect(named(judged(pool, [AUTO], stream)[0], 18_000)).toBe("flagged unknown-label");
  });

  test("spellings of one unknown label count together, across a restart too", () => {
    const spellings = ["ros\u00e9", "rose\u0301", "Ros\u00e9"];
    const { records, scores } = madeUpStream(2, 3, 1, (made) => {
      for (const [row, label] of spellings.entries()) giveUnknownLabel(made, row, label);
    });
    const before = createJudge(pool, [AUTO]);
    before.judge(records, scores);
    const after = createJudge(pool, [AUTO], before.save());
    after.judge(records, scores);
    expect(after.status().newClasses).toEqual([{ label: "ros\u00e9", records: 6 }]);
  });

  test("10,000 long unknown labels keep the state small, and do not push out a new class", () => {
    const stream = madeUpStream(2, 10_006, 1, (records) => {
      for (let row = 0; row < records.rows; row++) {
        giveUnknownLabel(records, row, row < 5 || row === 10_005 ? "new" : `${"x".repeat(500)}${row}`);
      }
    });
    const judge = createJudge(pool, [AUTO]);
    const [{ reasons }] = judge.judge(stream.records, stream.scores);
    expect(reasons.filter((reason) => reason === Reason["new-class"]).length).toBe(2);
    expect(reasons.at(-1)).toBe(Reason["new-class"]);
    expect(judge.save().length).toBeLessThan(20_000);
  });
});

describe("saved state", () => {
  const judge = createJudge(pool, [AUTO]);
  const stream = madeUpStream(2, 2000, 1);
  judge.judge(...part(stream, 0, 1000));
  const saved = judge.save();
  const next = (restored) => restored.judge(...part(stream, 1000, 2000))[0];

  test("is dropped for another pool", () => {
    const other = { ...pool, version: "pool-2" };
    expect(next(createJudge(other, [AUTO], saved))).toEqual(next(createJudge(other, [AUTO])));
  });

  test("keeps what was learnt of the noise over a change of rule", () => {
    const { scores } = next(createJudge(pool, [RULES[1]], saved));
    expect(scores).toEqual(next(createJudge(pool, [AUTO], saved)).scores);
    expect(scores).not.toEqual(next(createJudge(pool, [AUTO])).scores);
  });

  test("is refused if it is cut short, damaged or of another format", () => {
    expect(() => createJudge(pool, [AUTO], saved.subarray(0, 3))).toThrow("damaged");
    expect(() => createJudge(pool, [AUTO], saved.with(40, saved[40] ^ 1))).toThrow("damaged");
    expect(() => createJudge(pool, [AUTO], packState(2, {}))).toThrow("has format 2");
  });
});
