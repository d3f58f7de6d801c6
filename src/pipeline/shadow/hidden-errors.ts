import { clamp, sum } from "../../core/arrays.js";
import { ANCHOR_PARTS, GIVEN, RULED_OUT, RULED_OUT_EXPECTED, RULED_OUT_GIVEN } from "./tally.js";

/*
 * Live labels hold real errors, so some flags on untouched labels are right and some injected flips restore the truth.
 * No rule is asked which ones. Their number comes from anchor points (Liu and Tao, 2016): how often a label is given
 * to records for which the pool rules that class out. How many of them an arm catches comes from probes, by unmixing
 * two contaminated samples (Scott, Blanchard and Handy, 2013). Both assume that a real error does not depend on the
 * record's features. Departure: what the pool itself expects among the anchors is deducted, as they are never pure.
 */

/** Anchors with no stray label that every class starts with, so that a few records cannot show much noise. */
export const PRIOR_ANCHORS = 20;
/** The share by which anchors are allowed to misjudge the noise, however many there are. */
export const ANCHOR_BIAS = 0.25;
/** The standard errors that are allowed on top of that. */
export const ANCHOR_ERRORS = 2;
/** Unmixing divides by what is left of the signal. Under noise so heavy that less is left, it stops correcting. */
export const LEAST_SIGNAL = 0.2;

/** The estimate of the real noise, and the least and the most that the interval allows for. */
export const NOISE_CASES = { estimate: 0, least: -1, most: 1 } as const;

/** How the real errors mix one class with the others. */
export interface Mixture {
  /** The share of records with this label that are of another class. */
  wrong: number;
  /** The share of records with another label that are of this class. */
  strayed: number;
}

/** For each class, the chance that a record of another class is given its label. */
function leakRates(anchors: Float64Array, lean: number): number[] {
  const classCount = anchors.length / ANCHOR_PARTS.length;
  return Array.from({ length: classCount }, (_, label) => {
    const parts = anchors.subarray(label * ANCHOR_PARTS.length);
    const outsiders = parts[RULED_OUT] - parts[RULED_OUT_EXPECTED] + PRIOR_ANCHORS;
    const leaked = parts[RULED_OUT_GIVEN] - parts[RULED_OUT_EXPECTED];
    // The classes' sampling errors are independent, so each bears only its part of the error of their sum.
    const error = Math.sqrt((parts[RULED_OUT_GIVEN] + 1) / classCount);
    const doubt = ANCHOR_BIAS * Math.max(0, leaked) + ANCHOR_ERRORS * error;
    return Math.max(0, leaked + lean * doubt) / outsiders;
  });
}

/** How many records were given each label. */
export function givenCounts(anchors: Float64Array): number[] {
  return [...anchors.filter((_, at) => at % ANCHOR_PARTS.length === GIVEN)];
}

/** Each class's mixture, for one of `NOISE_CASES`. */
export function estimateMixtures(anchors: Float64Array, lean: number): Mixture[] {
  const given = givenCounts(anchors);
  const records = Math.max(1, sum(given));
  const leaks = leakRates(anchors, lean).map((leak, label) => Math.min(leak, given[label] / records));
  const allLeaks = sum(leaks);
  return leaks.map((leak, label) => {
    const trueShare = clamp((given[label] / records - leak) / Math.max(LEAST_SIGNAL, 1 - allLeaks), 0, 1);
    return {
      wrong: (leak * (1 - trueShare) * records) / Math.max(1, given[label]),
      strayed: ((allLeaks - leak) * trueShare * records) / Math.max(1, records - given[label]),
    };
  });
}

/**
 * How many wrong labels one trial of each kind stands for, given the number of trials of each kind with one label.
 * An arm's weighted flags then estimate the wrong labels that it caught, and all the weights those that there were.
 */
export function trialWeights({ wrong, strayed }: Mixture, [injected, untouched, probes]: number[]): number[] {
  const signal = Math.max(LEAST_SIGNAL, 1 - wrong - strayed);
  const hidden = wrong * untouched;
  const restored = strayed * injected;
  return [
    1,
    -(restored * (1 - strayed) + hidden * strayed) / signal / Math.max(1, untouched),
    (hidden * (1 - wrong) + restored * wrong) / signal / Math.max(1, probes),
  ];
}
