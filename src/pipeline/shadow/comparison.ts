import { clamp } from "../../core/arrays.js";
import type { Flagged } from "./tally.js";

/** The chance that any interval of a test ever misses, however often it is looked at. */
export const ERROR_RATE = 0.05;
/** The interval is tightest at some ten times this many disputed trials. It is valid whatever the number. */
export const PRIOR_DISPUTES = 50;

/** Trials of one label and kind, each standing for `weight` wrong labels. */
export interface Stratum extends Flagged {
  weight: number;
  /** A probe is no record of the stream, so a flag on it costs nothing. */
  isProbe: boolean;
}

export interface Quality {
  precision: number;
  recall: number;
  f1: number;
}

export interface Difference {
  difference: number;
  low: number;
  high: number;
  verdict: "better" | "worse" | "too early";
}

interface Catch {
  flags: number;
  caught: number;
  errors: number;
}

export function trialCount({ neither, arm, production, both }: Flagged): number {
  return neither + arm + production + both;
}

function catchOf(strata: readonly Stratum[], side: "arm" | "production"): Catch {
  const total = { flags: 0, caught: 0, errors: 0 };
  for (const stratum of strata) {
    const flags = stratum[side] + stratum.both;
    if (!stratum.isProbe) total.flags += flags;
    total.caught += stratum.weight * flags;
    total.errors += stratum.weight * trialCount(stratum);
  }
  return total;
}

/** F1's denominator, kept above zero. */
function sizeOf({ flags, errors }: Catch): number {
  return Math.max(1, flags + errors);
}

/** An estimate may pass 1. Holding it there would hide a gap between two good arms, so only what is shown is held. */
function f1Of(total: Catch): number {
  return (2 * total.caught) / sizeOf(total);
}

/** The arm's figures. Precision is NaN with no flags, and recall with no wrong labels. */
export function qualityOf(strata: readonly Stratum[]): Quality {
  const total = catchOf(strata, "arm");
  const shareOf = (whole: number) => (whole > 0 ? clamp(total.caught / whole, 0, 1) : Number.NaN);
  return { precision: shareOf(total.flags), recall: shareOf(total.errors), f1: clamp(f1Of(total), 0, 1) };
}

function differenceOf(strata: readonly Stratum[]): number {
  return f1Of(catchOf(strata, "arm")) - f1Of(catchOf(strata, "production"));
}

/** How far one more trial moves an F1: its derivative, as in the delta method. */
function influence(total: Catch, { weight, isProbe }: Stratum, flags: 0 | 1): number {
  return (2 * weight * flags - f1Of(total) * (weight + (isProbe ? 0 : flags))) / sizeOf(total);
}

function squaredInfluence(strata: readonly Stratum[], arm: Catch, production: Catch): number {
  let squares = 0;
  for (const stratum of strata) {
    const moved = (byArm: 0 | 1, byProduction: 0 | 1) =>
      (influence(arm, stratum, byArm) - influence(production, stratum, byProduction)) ** 2;
    squares += stratum.neither * moved(0, 0) + stratum.both * moved(1, 1);
    squares += stratum.arm * moved(1, 0) + stratum.production * moved(0, 1);
  }
  return squares;
}

/**
 * Half the width of a confidence sequence: Robbins's (1970) normal mixture, with the observed variance in place of
 * the true one (Waudby-Smith and others, 2021). A probe shares its record with another trial, so their standard
 * errors are added, which holds whatever their correlation.
 */
function radiusOf(strata: readonly Stratum[], errorRate: number): number {
  const [arm, production] = [catchOf(strata, "arm"), catchOf(strata, "production")];
  const errorOf = (isProbe: boolean) =>
    Math.sqrt(
      squaredInfluence(
        strata.filter((stratum) => stratum.isProbe === isProbe),
        arm,
        production,
      ),
    );
  const prior = PRIOR_DISPUTES / (sizeOf(arm) * sizeOf(production));
  const variance = prior + (errorOf(false) + errorOf(true)) ** 2;
  return Math.sqrt(variance * Math.log(variance / prior / errorRate ** 2));
}

/**
 * An arm's F1 less the production rule's, on the same trials. `cases` holds the strata as weighted for the estimate
 * of the real noise and then for its bounds; the interval covers them all. `comparisons` share the error rate.
 */
export function compare(cases: readonly Stratum[][], comparisons: number): Difference {
  const differences = cases.map(differenceOf);
  const radius = radiusOf(cases[0], ERROR_RATE / comparisons);
  const low = clamp(Math.min(...differences) - radius, -1, 1);
  const high = clamp(Math.max(...differences) + radius, -1, 1);
  const verdict = low > 0 ? "better" : high < 0 ? "worse" : "too early";
  return { difference: clamp(differences[0], -1, 1), low, high, verdict };
}
