import { argmax, range, sum, tally } from "../../core/arrays.js";
import { createRandom, type Random, shuffle } from "../../core/random.js";
import type { Dataset } from "../../data/batch.js";
import { buildRuleList, type ListedRule, type RuleTest } from "../../shapes/rule-list.js";
import type { Learner } from "../learner.js";
import { classWeights, smoothedShares } from "./class-shares.js";
import { rankedColumns } from "./ranks.js";
import { DescriptionLength, type RuleCover } from "./ripper-length.js";
import { type RankTest, RuleMaker } from "./ripper-rule.js";
import { RowSet } from "./row-set.js";

const FOLDS = 3;
const OPTIMISATIONS = 2;
/** How many bits above the shortest description so far a rule set may grow. */
const SURPLUS_BITS = 64;

/**
 * RIPPER with the defaults of Weka's JRip: from the rarest class up, rules are grown on two thirds of the rows and pruned
 * on the rest until the description length says stop; two passes then replace or revise each rule. The commonest class is
 * the default. Cohen, "Fast effective rule induction" (1995). A gap fails every test.
 */
export const ripper: Learner = {
  name: "ripper",
  fit(data, seed) {
    const trainingCounts = tally(data.y, data.classCount);
    const order = range(data.classCount).sort((one, other) => trainingCounts[one] - trainingCounts[other]);
    const maker = new RuleMaker(data);
    const random = createRandom(seed);
    const possibleTests = sum(rankedColumns(data).map(({ values }, at) => data.levels[at] || 2 * values.length));
    const listed: ListedRule[] = [];
    const sharesOf = (rows: Int32Array, label: number) =>
      smoothedShares(classWeights(data.y, data.classCount, rows), trainingCounts, label);
    let remaining = RowSet.of(range(data.rows), data.rows);
    let unlearnt = data.rows;
    for (const label of order.subarray(0, -1)) {
      if (trainingCounts[label] === 0) continue;
      for (let row = 0; row < data.rows; row++) maker.isPositive[row] = +(data.y[row] === label);
      const falseShare = trainingCounts[label] / unlearnt;
      unlearnt -= trainingCounts[label];
      for (const rule of new ClassRules(maker, remaining, { possibleTests, falseShare }, random).learn()) {
        const probabilities = sharesOf(remaining.and(rule.covers).rows(), label);
        listed.push({ tests: rule.tests.map((test) => inValues(test, data)), probabilities });
        remaining = remaining.without(rule.covers);
      }
    }
    return { model: buildRuleList(listed, sharesOf(remaining.rows(), order[order.length - 1])) };
  },
};

function inValues({ feature, low, high }: RankTest, data: Dataset): RuleTest {
  const { values } = rankedColumns(data)[feature];
  if (data.levels[feature] > 0) return { feature, low, high };
  return {
    feature,
    low: low === 0 ? Number.NEGATIVE_INFINITY : values[low],
    high: high === values.length - 1 ? Number.POSITIVE_INFINITY : values[high],
  };
}

interface Rule {
  tests: RankTest[];
  covers: RowSet;
}

/** The rules of one class against the classes that are left. */
class ClassRules {
  private readonly rows: Int32Array;
  private readonly positives: RowSet;
  private readonly length: DescriptionLength;

  constructor(
    private readonly maker: RuleMaker,
    private readonly all: RowSet,
    coding: { possibleTests: number; falseShare: number },
    private readonly random: Random,
  ) {
    this.rows = all.rows();
    const positives = this.rows.filter((row) => maker.isPositive[row]);
    this.positives = this.setOf(positives);
    const negatives = this.rows.length - positives.length;
    this.length = new DescriptionLength(coding.possibleTests, coding.falseShare, positives.length, negatives);
  }

  learn(): Rule[] {
    let rules = this.pass([]);
    for (let optimisation = 0; optimisation < OPTIMISATIONS; optimisation++) {
      rules = this.pass(rules);
      const kept = this.length.worthKeeping(this.coversOf(rules, this.all));
      rules = rules.filter((_, index) => kept[index]);
    }
    return rules;
  }

  /** Reconsiders each earlier rule in turn, then adds rules for the positives that are still uncovered. */
  private pass(earlier: Rule[]): Rule[] {
    const rules = [...earlier];
    const covers: RuleCover[] = [];
    let left = this.all;
    for (let index = 0, surplus = 0; left.countShared(this.positives) > 0; index++) {
      const isNew = index === rules.length;
      const rule = isNew ? this.newRule(left) : this.bestVariant(rules, covers, left);
      const [cover] = this.coversOf([rule], left);
      covers.push(cover);
      if (isNew) {
        surplus = Math.max(0, surplus + this.length.addedByLast(covers));
        if (surplus > SURPLUS_BITS || cover.negatives >= cover.positives) break;
      }
      rules[index] = rule;
      left = left.without(rule.covers);
    }
    return rules;
  }

  private newRule(left: RowSet): Rule {
    const { growing, pruning } = this.divide(left);
    return this.ruleOf(this.maker.prune(this.maker.grow([], growing), pruning, "own"));
  }

  /** Of the next rule, its revision and a replacement grown afresh, the one that gives the shortest description. */
  private bestVariant(rules: Rule[], before: RuleCover[], left: RowSet): Rule {
    const [old, ...later] = rules.slice(before.length);
    if (left.countShared(old.covers) === 0) return old;
    const { growing, pruning } = this.divide(left);
    const atStake = later.reduce((rows, rule) => rows.without(rule.covers), this.setOf(pruning)).rows();
    const regrown = [old.tests, []].map((start) =>
      this.maker.prune(this.maker.grow(start, growing), atStake, "overall"),
    );
    const variants = [old, ...regrown.map((tests) => this.ruleOf(tests))];
    const savings = variants.map(
      (rule) => -this.length.keeping([...before, ...this.coversOf([rule, ...later], left)], before.length),
    );
    return variants[argmax(savings)];
  }

  /** A stratified random split. */
  private divide(left: RowSet): { growing: Int32Array; pruning: Int32Array } {
    const pruning: number[] = [];
    let dealt = 0;
    for (const side of [left.and(this.positives), left.without(this.positives)]) {
      const rows = shuffle(side.rows(), this.random);
      for (let at = 0; at < rows.length; at++) if (++dealt % FOLDS === 0) pruning.push(rows[at]);
    }
    const held = this.setOf(Int32Array.from(pruning));
    return { growing: left.without(held).rows(), pruning: held.rows() };
  }

  private coversOf(rules: Rule[], rows: RowSet): RuleCover[] {
    const positives = rows.and(this.positives);
    const negatives = rows.without(this.positives);
    return rules.map(({ tests, covers }) => ({
      tests: tests.length,
      positives: positives.remove(covers),
      negatives: negatives.remove(covers),
    }));
  }

  private ruleOf(tests: RankTest[]): Rule {
    return { tests, covers: this.setOf(this.maker.covered(tests, this.rows)) };
  }

  private setOf(rows: Int32Array): RowSet {
    return RowSet.of(rows, this.maker.isPositive.length);
  }
}
