import cephes from "cephes";

await cephes.compiled;

const ERROR_RATE = 0.05;

/** A measured share and its 95% interval. */
export interface Measured {
  estimate: number;
  low: number;
  high: number;
}

/** The answers on the records of one outcome. A record drawn at a share of 2% has the weight 50. */
class Answered {
  reviewed = 0;
  wrong = 0;
  private weights = 0;
  private squaredWeights = 0;
  private wrongWeights = 0;

  add(isWrong: boolean, weight: number): void {
    this.reviewed++;
    this.wrong += +isWrong;
    this.weights += weight;
    this.squaredWeights += weight ** 2;
    this.wrongWeights += isWrong ? weight : 0;
  }

  /**
   * The share of wrong labels among `records`, of which the reviewed ones are taken to be a random sample. The interval
   * is Clopper and Pearson's on the effective sample size (Korn and Graubard, 1998), and closes when all are reviewed.
   * Where `records` is itself estimated from the sample, the interval allows for that too.
   */
  wrongShare(records: number, errorRate: number, { isEstimated = false } = {}): Measured {
    const estimate = this.wrongWeights / this.weights;
    if (this.reviewed >= records) return { estimate, low: estimate, high: estimate };
    const effective = this.weights ** 2 / this.squaredWeights / (1 - this.reviewed / records);
    const size = Math.max(1, effective * (isEstimated ? 1 - estimate : 1));
    const [wrong, right] = [estimate * size, (1 - estimate) * size];
    return {
      estimate,
      low: this.wrong === 0 ? 0 : cephes.incbi(wrong, right + 1, errorRate / 2),
      high: this.wrong === this.reviewed ? 1 : cephes.incbi(wrong + 1, right, 1 - errorRate / 2),
    };
  }
}

/** How many records the answers speak for. */
export interface Population {
  flagged: number;
  /** The records of the stretch that passed ones were sampled from. Absent if that is not known. */
  sampled?: { flagged: number; passed: number; isEstimated: boolean };
}

export interface OutcomeReview {
  records?: number;
  reviewed: number;
  wrong: number;
}

export interface Measurement {
  flagged: OutcomeReview;
  passed: OutcomeReview;
  /** The share of flags whose label was wrong. Absent until a flag is reviewed. */
  precision?: Measured;
  /** The share of wrong labels, among flagged and passed records, that were flagged. It needs answers on both. */
  recall?: Measured;
}

export type Answers = Record<"flagged" | "passed", Answered>;

export function noAnswers(): Answers {
  return { flagged: new Answered(), passed: new Answered() };
}

/** Recall rises with the wrong flagged labels and falls with the wrong passed ones, so their bounds give its bounds. */
function recallOf({ flagged, passed }: Answers, { flagged: flags, sampled }: Population): Measured | undefined {
  if (!sampled || flagged.reviewed === 0 || passed.reviewed === 0) return undefined;
  const errorRate = flagged.reviewed >= flags ? ERROR_RATE : ERROR_RATE / 2;
  const caught = flagged.wrongShare(flags, errorRate);
  const missed = passed.wrongShare(sampled.passed, errorRate, sampled);
  const recall = (ofFlagged: number, ofPassed: number) =>
    (ofFlagged * sampled.flagged) / (ofFlagged * sampled.flagged + ofPassed * sampled.passed);
  const estimate = recall(caught.estimate, missed.estimate);
  if (Number.isNaN(estimate)) return undefined;
  return { estimate, low: recall(caught.low, missed.high), high: recall(caught.high, missed.low) };
}

export function measure(answers: Answers, population: Population): Measurement {
  const { flagged, passed } = answers;
  return {
    flagged: { records: population.flagged, reviewed: flagged.reviewed, wrong: flagged.wrong },
    passed: {
      records: population.sampled && Math.round(population.sampled.passed),
      reviewed: passed.reviewed,
      wrong: passed.wrong,
    },
    precision: flagged.reviewed > 0 ? flagged.wrongShare(population.flagged, ERROR_RATE) : undefined,
    recall: recallOf(answers, population),
  };
}
