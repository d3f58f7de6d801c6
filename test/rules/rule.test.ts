import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { InputError } from "../../src/core/errors.js";
import { parseRule } from "../../src/rules/rule.js";
import { voteThresholds } from "../../src/rules/vote-thresholds.js";

const poolOf = (members, classes = ["fraud", "ok"]) => ({ encoding: { classes }, members: Array(members).fill({}) });
const thresholds = (rule, pool) => [...voteThresholds(parseRule(rule), pool)];

describe("parseRule", () => {
  test.each([
    [" AUTO ", "auto"],
    ["Majority", "majority"],
    ["votes: 7", "votes:7"],
    ["votes:70.0 %", "votes:70%"],
    ["votes:fraud = 9, * = 60%", "votes:fraud=9,*=60%"],
    ["precision:90%", "precision:0.9"],
    ["budget:0.02", "budget:2%"],
    ["budget:.07%", "budget:0.07%"],
  ])("spells %j as %j", (typed, text) => {
    expect(parseRule(typed).text).toBe(text);
  });

  test.each([
    ["majorty", 'Did you mean "majority"?'],
    ["", "The rules are auto"],
    ["auto:1", "auto takes no value"],
    ["votes", "as in votes:7"],
    ["votes:0", "from 1"],
    ["votes:0.7", "whole number"],
    ["votes:101%", "up to 100%"],
    ["votes:fraud=", "label=votes"],
    ["votes:fraud=9,ok", "label=votes"],
    ["votes:a=1,a=2", 'names "a" twice'],
    ["precision:90", "below 1"],
    ["budget:2", "as in budget:2%"],
    ["budget:0%", "above 0%"],
  ])("refuses %j and says why", (typed, cause) => {
    expect(() => parseRule(typed)).toThrow(InputError);
    expect(() => parseRule(typed)).toThrow(cause);
  });

  test("any text is refused as a mistake, or gives a rule that its own spelling gives again", () => {
    const value = fc.string({ unit: fc.constantFrom(..."0123456789.%=,*: a"), maxLength: 12 });
    const named = fc.tuple(fc.constantFrom("votes:", "votes:a=", "precision:.", "budget:"), value);
    let accepted = 0;
    fc.assert(
      fc.property(
        fc.oneof(
          fc.string(),
          named.map((parts) => parts.join("")),
        ),
        (typed) => {
          let rule: unknown;
          try {
            rule = parseRule(typed);
          } catch (error) {
            return error instanceof InputError;
          }
          accepted++;
          expect(parseRule(rule.text)).toEqual(rule);
        },
      ),
      { seed: 1, numRuns: 5000 },
    );
    expect(accepted).toBeGreaterThan(100);
  });
});

describe("voteThresholds", () => {
  test.each([
    ["majority", 10, [6, 6]],
    ["majority", 7, [4, 4]],
    ["consensus", 10, [10, 10]],
    ["votes:7", 10, [7, 7]],
    ["votes:70%", 10, [7, 7]],
    ["votes:71%", 10, [8, 8]],
    ["votes:1%", 10, [1, 1]],
    ["votes:fraud=9,*=6", 10, [9, 6]],
    ["votes:ok=100%", 10, [6, 10]],
  ])("%s of %d members", (rule, members, expected) => {
    expect(thresholds(rule, poolOf(members))).toEqual(expected);
  });

  test("a label may hold the rule's own punctuation", () => {
    const pool = poolOf(10, ["<=50K", "a,b", "x:y", "__proto__"]);
    expect(thresholds("votes:<=50K=9,a,b=2,x:y=3,__proto__=4", pool)).toEqual([9, 2, 3, 4]);
  });

  test("refuses more votes than members, and a class that the pool lacks", () => {
    expect(() => thresholds("votes:11", poolOf(10))).toThrow("it has 10 members");
    expect(() => thresholds("votes:Frod=3", poolOf(10))).toThrow('no class "Frod". Did you mean "fraud"?');
  });
});
