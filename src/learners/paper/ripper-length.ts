/** What one rule takes from the rows that the rules before it left. */
export interface RuleCover {
  tests: number;
  positives: number;
  negatives: number;
}

/** A rule set's result on the rows of one class against the rest. */
interface Coverage {
  covered: number;
  uncovered: number;
  falsePositives: number;
  falseNegatives: number;
}

/** Description lengths in bits, as Weka's RuleStats counts them after Quinlan, "MDL and categorical theories" (1995). */
export class DescriptionLength {
  /** `falseShare` is the share of errors that are expected to be false positives. */
  constructor(
    private readonly possibleTests: number,
    private readonly falseShare: number,
    private readonly positives: number,
    private readonly negatives: number,
  ) {}

  /** With rule `index` in the set, and the later rules that do not pay for themselves out of it. */
  keeping(covers: RuleCover[], index: number): number {
    let coverage = this.coverageOf(covers);
    let savings = 0;
    for (const cover of covers.slice(index + 1)) {
      const saved = this.savedByDeleting(coverage, cover);
      if (saved === undefined) continue;
      savings += saved;
      coverage = shifted(coverage, cover, -1);
    }
    return this.ruleBits(covers[index]) + this.exceptionBits(coverage) - savings;
  }

  /** What the last rule adds to the length. */
  addedByLast(covers: RuleCover[]): number {
    return this.keeping(covers, covers.length - 1) - this.exceptionBits(this.coverageOf(covers.slice(0, -1)));
  }

  /** Whether each rule is worth keeping, judged from the last to the first. */
  worthKeeping(covers: RuleCover[]): boolean[] {
    let coverage = this.coverageOf(covers);
    const kept = covers.map(() => true);
    for (let index = covers.length - 1; index >= 0; index--) {
      kept[index] = this.savedByDeleting(coverage, covers[index]) === undefined;
      if (!kept[index]) coverage = shifted(coverage, covers[index], -1);
    }
    return kept;
  }

  /** Undefined if the rule should stay. One that is wrong half the time goes whatever that costs. */
  private savedByDeleting(coverage: Coverage, cover: RuleCover): number | undefined {
    const saved =
      this.exceptionBits(coverage) + this.ruleBits(cover) - this.exceptionBits(shifted(coverage, cover, -1));
    return saved >= 0 || cover.negatives >= cover.positives ? saved : undefined;
  }

  private coverageOf(covers: RuleCover[]): Coverage {
    const uncovered = this.positives + this.negatives;
    const empty = { covered: 0, uncovered, falsePositives: 0, falseNegatives: this.positives };
    return covers.reduce((coverage, cover) => shifted(coverage, cover, 1), empty);
  }

  /** Halved, since tests are redundant. */
  private ruleBits({ tests }: RuleCover): number {
    if (tests === 0) return 0;
    const countBits = Math.log2(tests) + (tests > 1 ? 2 * Math.log2(Math.log2(tests)) : 0);
    return (countBits + subsetBits(this.possibleTests, tests, tests)) / 2;
  }

  private exceptionBits({ covered, uncovered, falsePositives, falseNegatives }: Coverage): number {
    const errors = falsePositives + falseNegatives;
    const coversMost = covered > uncovered;
    return (
      Math.log2(covered + uncovered + 1) +
      subsetBits(covered, falsePositives, coversMost ? this.falseShare * errors : falsePositives) +
      subsetBits(uncovered, falseNegatives, coversMost ? falseNegatives : (1 - this.falseShare) * errors)
    );
  }
}

function shifted(coverage: Coverage, { positives, negatives }: RuleCover, sign: number): Coverage {
  return {
    covered: coverage.covered + sign * (positives + negatives),
    uncovered: coverage.uncovered - sign * (positives + negatives),
    falsePositives: coverage.falsePositives + sign * negatives,
    falseNegatives: coverage.falseNegatives - sign * positives,
  };
}

/** The bits to name `chosen` of `total` items when `expected` of them are expected. */
function subsetBits(total: number, chosen: number, expected: number): number {
  const chance = Math.min(expected / total, 1 - 1e-9);
  return chance > 0 ? -chosen * Math.log2(chance) - (total - chosen) * Math.log2(1 - chance) : 0;
}
