import { sum } from "../../core/arrays.js";
import { compare, type Difference, type Quality, qualityOf, type Stratum, trialCount } from "./comparison.js";
import { estimateMixtures, givenCounts, type Mixture, NOISE_CASES, trialWeights } from "./hidden-errors.js";
import {
  type Flagged,
  flaggedAt,
  INJECTED,
  PROBE,
  type ShadowTally,
  TRIAL_KINDS,
  trialsAt,
  UNTOUCHED,
} from "./tally.js";

/** Flags against the injected labels alone, as if every other label were right. */
export interface InjectionCounts {
  tp: number;
  fp: number;
  fn: number;
  tn: number;
}

export interface ArmFigures {
  /** Counted. Its precision is a lower bound, because a flag on an untouched label may be right. */
  fromInjection: InjectionCounts & Quality;
  untouchedFlagRate: number;
  /** Against all the wrong labels, injected or real, as the model of the real ones has it. */
  estimated: Quality;
}

export interface ArmSummary extends ArmFigures {
  arm: string;
  /** By the label that the arm was shown. */
  classes: (ArmFigures & { label: string })[];
  /** In estimated F1. Absent for the production rule itself. */
  versusProduction?: Difference;
}

export interface ShadowSummary {
  records: number;
  /** The estimated share of labels that were wrong before any injection. */
  realNoise: Record<keyof typeof NOISE_CASES, number>;
  scenarios: { scenario: string; injected: number; arms: ArmSummary[] }[];
}

/** One arm's trials in one scenario: for each class, one entry for each of `TRIAL_KINDS`. */
export function armTrials(tally: ShadowTally, scenario: number, arm: number): Flagged[][] {
  return tally.plan.classes.map((_, label) =>
    TRIAL_KINDS.map((_, kind) => flaggedAt(tally, trialsAt(tally.plan, scenario, label, kind), arm)),
  );
}

export function injectionCounts(trials: readonly Flagged[][]): InjectionCounts {
  const flagged = (kind: number) => sum(trials.map((kinds) => kinds[kind].arm + kinds[kind].both));
  const passed = (kind: number) => sum(trials.map((kinds) => kinds[kind].neither + kinds[kind].production));
  return { tp: flagged(INJECTED), fp: flagged(UNTOUCHED), fn: passed(INJECTED), tn: passed(UNTOUCHED) };
}

function weigh(trials: readonly Flagged[][], mixtures: readonly Mixture[]): Stratum[] {
  const strata: Stratum[] = [];
  trials.forEach((kinds, label) => {
    const weights = trialWeights(mixtures[label], kinds.map(trialCount));
    kinds.forEach(({ neither, arm, production, both }, kind) => {
      strata.push({ neither, arm, production, both, weight: weights[kind], isProbe: kind === PROBE });
    });
  });
  return strata;
}

function figuresOf(trials: readonly Flagged[][], mixtures: readonly Mixture[]): ArmFigures {
  const counts = injectionCounts(trials);
  const noErrors = mixtures.map(() => ({ wrong: 0, strayed: 0 }));
  return {
    fromInjection: { ...counts, ...qualityOf(weigh(trials, noErrors)) },
    untouchedFlagRate: counts.fp / (counts.fp + counts.tn),
    estimated: qualityOf(weigh(trials, mixtures)),
  };
}

function noiseCases({ anchors }: ShadowTally): Mixture[][] {
  return Object.values(NOISE_CASES).map((lean) => estimateMixtures(anchors, lean));
}

/** For each arm in one scenario, its difference from the production rule, whose own entry is undefined. */
export function compareArms(tally: ShadowTally, scenario: number): (Difference | undefined)[] {
  const { arms, scenarios } = tally.plan;
  const cases = noiseCases(tally);
  return arms.map((_, arm) => {
    if (arm === 0) return undefined;
    const trials = armTrials(tally, scenario, arm);
    const weighed = cases.map((mixtures) => weigh(trials, mixtures));
    return compare(weighed, (arms.length - 1) * scenarios.length);
  });
}

/** The whole table of a shadow test. A figure that does not exist yet is NaN, which JSON writes as null. */
export function summariseShadow(tally: ShadowTally): ShadowSummary {
  const { arms, scenarios, classes } = tally.plan;
  const cases = noiseCases(tally);
  const given = givenCounts(tally.anchors);
  const [estimate, least, most] = cases.map(
    (mixtures) => sum(mixtures.map(({ wrong }, label) => wrong * given[label])) / sum(given),
  );

  function summariseArm(scenario: number, arm: number, versusProduction?: Difference): ArmSummary {
    const trials = armTrials(tally, scenario, arm);
    return {
      arm: arms[arm],
      ...figuresOf(trials, cases[0]),
      versusProduction,
      classes: classes.map((label, at) => ({ label, ...figuresOf([trials[at]], [cases[0][at]]) })),
    };
  }

  return {
    records: sum(given),
    realNoise: { estimate, least, most },
    scenarios: scenarios.map((scenario, at) => {
      const summaries = compareArms(tally, at).map((difference, arm) => summariseArm(at, arm, difference));
      const { tp, fn } = summaries[0].fromInjection;
      return { scenario, injected: tp + fn, arms: summaries };
    }),
  };
}
