import { range, tally } from "../../core/arrays.js";
import type { Dataset } from "../../data/batch.js";
import { buildRuleList, type ListedRule } from "../../shapes/rule-list.js";
import type { Learner } from "../learner.js";
import { classWeights, smoothedShares } from "./class-shares.js";
import { type Selectors, selectorsOf } from "./cn2-selectors.js";

const BEAM = 3;
/** How many numbers the remembered conjunctions may hold before they are forgotten. */
const MEMORY = 1 << 23;

/**
 * CN2 with the defaults of R's RoughSets: ordered rules over quartiles and categories, a beam of three, Laplace accuracy,
 * and no significance test. Clark and Niblett, "The CN2 induction algorithm" (1989). A gap fails every test.
 */
export const cn2: Learner = {
  name: "cn2",
  fit(data) {
    const selectors = selectorsOf(data);
    const trainingCounts = tally(data.y, data.classCount);
    const search = new RuleSearch(data, selectors, trainingCounts);
    const rules: ListedRule[] = [];
    for (let rule = search.next(); rule; rule = search.next()) {
      const counts = classWeights(data.y, data.classCount, rule.rows);
      rules.push({ tests: rule.chosen.map(selectors.testOf), probabilities: smoothedShares(counts, trainingCounts) });
    }
    return { model: buildRuleList(rules, smoothedShares(trainingCounts, trainingCounts)) };
  },
};

/**
 * One search after another passes through the same conjunctions, and a rule removes few rows. So each conjunction keeps its
 * counts, and takes off the rows removed since it was last used.
 */
interface Conjunction {
  chosen: number[];
  /** The rows that it covers. Some may have been removed since. */
  rows: Int32Array;
  /** (Selectors + 1) × classes, among the remaining rows that it covers. */
  counts: Int32Array;
  /** How much of the list of removed rows `counts` reflects. */
  removedSeen: number;
  /** Its best extensions, until its counts change. */
  best?: Extension[];
  extended: Map<number, Conjunction>;
}

interface Extension {
  of: Conjunction;
  selector: number;
  score: number;
}

class RuleSearch {
  private readonly width: number;
  private readonly classesPresent: number;
  private readonly isRemoved: Uint8Array;
  private readonly removed: number[] = [];
  private readonly scratch: Int32Array;
  private readonly root: Conjunction;
  private remembered = 0;

  constructor(
    private readonly data: Dataset,
    private readonly selectors: Selectors,
    trainingCounts: Int32Array,
  ) {
    this.width = data.levels.length;
    this.classesPresent = trainingCounts.filter(Boolean).length;
    this.isRemoved = new Uint8Array(data.rows);
    this.scratch = new Int32Array(data.rows);
    this.root = this.conjunction([], range(data.rows));
  }

  /** Finds the best rule for the remaining rows, and removes those that it covers. */
  next(): { chosen: number[]; rows: Int32Array } | undefined {
    if (this.remembered > MEMORY) {
      this.root.extended.clear();
      this.remembered = 0;
    }
    let best: Extension | undefined;
    let beam = this.bestExtensions(this.root);
    while (beam.length > 0 && beam[0].score > (best?.score ?? 0)) {
      best = beam[0];
      beam = beam
        .flatMap((extension) => this.bestExtensions(this.extend(extension)))
        .sort((one, other) => other.score - one.score)
        .slice(0, BEAM);
    }
    if (!best) return undefined;
    const rows = this.covered(best);
    for (const row of rows) {
      this.isRemoved[row] = 1;
      this.removed.push(row);
    }
    return { chosen: [...best.of.chosen, best.selector], rows };
  }

  private extend(extension: Extension): Conjunction {
    const { of: parent, selector } = extension;
    let child = parent.extended.get(selector);
    if (!child) {
      child = this.conjunction([...parent.chosen, selector], this.covered(extension));
      parent.extended.set(selector, child);
      this.remembered += child.rows.length + child.counts.length;
    }
    return child;
  }

  private covered({ of: { rows }, selector }: Extension): Int32Array {
    const { scratch, isRemoved, width } = this;
    const { met, featureOf } = this.selectors;
    const feature = featureOf[selector];
    let size = 0;
    for (let at = 0; at < rows.length; at++) {
      scratch[size] = rows[at];
      size += +(met[rows[at] * width + feature] === selector) & ~isRemoved[rows[at]];
    }
    return scratch.slice(0, size);
  }

  private conjunction(chosen: number[], rows: Int32Array): Conjunction {
    const counts = new Int32Array((this.selectors.featureOf.length + 1) * this.data.classCount);
    for (let at = 0; at < rows.length; at++) this.count(counts, rows[at], 1);
    return { chosen, rows, counts, removedSeen: this.removed.length, extended: new Map() };
  }

  private count(counts: Int32Array, row: number, change: number): void {
    const { met } = this.selectors;
    const { classCount } = this.data;
    const label = this.data.y[row];
    for (let at = row * this.width, end = at + this.width; at < end; at++)
      counts[met[at] * classCount + label] += change;
  }

  private bestExtensions(conjunction: Conjunction): Extension[] {
    const { met, featureOf } = this.selectors;
    const { chosen } = conjunction;
    for (; conjunction.removedSeen < this.removed.length; conjunction.removedSeen++) {
      const row = this.removed[conjunction.removedSeen];
      let held = 0;
      while (held < chosen.length && met[row * this.width + featureOf[chosen[held]]] === chosen[held]) held++;
      if (held < chosen.length) continue;
      this.count(conjunction.counts, row, -1);
      conjunction.best = undefined;
    }
    conjunction.best ??= this.rankExtensions(conjunction);
    return conjunction.best;
  }

  private rankExtensions(conjunction: Conjunction): Extension[] {
    const { counts, chosen } = conjunction;
    const { classCount } = this.data;
    const best: Extension[] = [];
    let toBeat = 0;
    for (let selector = 0; selector < this.selectors.featureOf.length; selector++) {
      let covered = 0;
      let correct = 0;
      for (let at = selector * classCount, end = at + classCount; at < end; at++) {
        covered += counts[at];
        correct = Math.max(correct, counts[at]);
      }
      const score = (correct + 1) / (covered + this.classesPresent);
      if (score <= toBeat || covered === 0 || chosen.includes(selector)) continue;
      best.splice(best.findLastIndex((other) => other.score >= score) + 1, 0, { of: conjunction, selector, score });
      if (best.length > BEAM) best.pop();
      if (best.length === BEAM) toBeat = best[BEAM - 1].score;
    }
    return best;
  }
}
