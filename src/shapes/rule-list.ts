import type { Features } from "../data/batch.js";
import type { Panel } from "../kernels/panel.js";
import { TILE } from "../kernels/wasm.js";
import type { Program } from "./program.js";

/** An ordered list of rules: the first whose tests all hold gives the probabilities. The last rule has no tests. */
export interface RuleListModel {
  shape: "rules";
  /** The distinct tests: low ≤ feature ≤ high. A gap fails every test, and a category is tested by its code. */
  feature: Int32Array;
  low: Float32Array;
  high: Float32Array;
  /** Each rule's tests, one rule after another. Rule r's end at `ends[r]`. */
  conditions: Int32Array;
  ends: Int32Array;
  /** Rules × classes. */
  probabilities: Float32Array;
}

export interface RuleTest {
  feature: number;
  low: number;
  high: number;
}

export interface ListedRule {
  tests: RuleTest[];
  probabilities: ArrayLike<number>;
}

/** `otherwise` is what a row gets that no rule covers. */
export function buildRuleList(rules: ListedRule[], otherwise: ArrayLike<number>): RuleListModel {
  const positions = new Map<string, number>();
  const distinct: RuleTest[] = [];
  const conditions: number[] = [];
  const ends = new Int32Array(rules.length + 1);
  const probabilities = new Float32Array(ends.length * otherwise.length);
  for (const [index, rule] of [...rules, { tests: [], probabilities: otherwise }].entries()) {
    for (const test of rule.tests) {
      const key = `${test.feature} ${test.low} ${test.high}`;
      if (!positions.has(key)) positions.set(key, distinct.push(test) - 1);
      conditions.push(positions.get(key) as number);
    }
    ends[index] = conditions.length;
    probabilities.set(rule.probabilities, index * otherwise.length);
  }
  return {
    shape: "rules",
    feature: Int32Array.from(distinct, (test) => test.feature),
    low: Float32Array.from(distinct, (test) => test.low),
    high: Float32Array.from(distinct, (test) => test.high),
    conditions: Int32Array.from(conditions),
    ends,
    probabilities,
  };
}

/** Takes 32 rows at a time, a bit each, so a rule costs one AND for each of its tests. */
export function compileRuleList(program: Program, model: RuleListModel): Panel {
  const out = program.panel(program.classCount);
  const passing = new Int32Array(model.feature.length);
  program.add(({ features, first, rows }) => {
    for (let start = 0; start < rows; start += 32) {
      const count = Math.min(32, rows - start);
      runTests(model, features, first + start, count, passing);
      applyRules(model, passing, out, start, count);
    }
  });
  return out;
}

function applyRules(model: RuleListModel, passing: Int32Array, out: Panel, start: number, count: number): void {
  const { conditions, ends, probabilities } = model;
  const { values, width } = out;
  for (let rule = 0, at = 0, undecided = (-1 >>> (32 - count)) | 0; undecided !== 0; rule++) {
    let covered = undecided;
    for (const end = ends[rule]; at < end; at++) covered &= passing[conditions[at]];
    undecided ^= covered;
    for (; covered !== 0; covered &= covered - 1) {
      const to = out.indexOf(start + 31 - Math.clz32(covered & -covered), 0);
      for (let label = 0; label < width; label++) values[to + label * TILE] = probabilities[rule * width + label];
    }
  }
}

function runTests(model: RuleListModel, features: Features, first: number, count: number, passing: Int32Array): void {
  const { x } = features;
  const width = features.levels.length;
  for (let test = 0; test < passing.length; test++) {
    const low = model.low[test];
    const high = model.high[test];
    let bits = 0;
    for (let row = 0, at = first * width + model.feature[test]; row < count; row++, at += width) {
      bits |= (+(x[at] >= low) & +(x[at] <= high)) << row;
    }
    passing[test] = bits;
  }
}
