import { InputError } from "../core/errors.js";
import { parseNoise } from "../noise/spec.js";
import { parseRule } from "../rules/rule.js";
import { AS_GIVEN, PAPER_SETTINGS } from "./defaults.js";

/** The factors of the study. Each defaults to the paper's. */
export interface Settings {
  /** A pool's name, or members' names joined by commas. */
  members: string;
  /** Minority rows to majority rows, such as "20:80", or `AS_GIVEN`. */
  imbalances: string[];
  /** Shares of the test labels to make wrong. */
  levels: number[];
  /** Wrong labels in the minority to wrong labels in the majority, such as "9:1". */
  ratios: string[];
  /** Noise models of the catalogue, with no level, graded beside the ratios. */
  noises: string[];
  /** Graded beside the vote thresholds, which are always all graded. */
  rules: string[];
  testShare: number;
  /** 0 skips the consensus cleaning. */
  cleaningFolds: number;
  keepGaps: boolean;
  /** Splits for each table and imbalance. Each trains one pool. */
  repeats: number;
  /** Draws of noise for each split, level and ratio. */
  injections: number;
  seed: string;
}

const MOST_REPEATS = 10_000;
const MOST_INJECTIONS = 1_000;
const MOST_FOLDS = 100;

/** Fills in the defaults, spells each value one way, and refuses a mistake before any work is done. */
export function checkedSettings(given: Partial<Settings>): Settings {
  const entries = Object.entries(PAPER_SETTINGS).map(([key, value]) => [key, given[key as keyof Settings] ?? value]);
  const settings = Object.fromEntries(entries) as Settings;
  const { imbalances, levels, ratios, noises, testShare, cleaningFolds } = settings;
  checkCount("repeats", settings.repeats, 1, MOST_REPEATS);
  checkCount("injections", settings.injections, 1, MOST_INJECTIONS);
  if (cleaningFolds !== 0) checkCount("cleaning folds (or 0 for none)", cleaningFolds, 2, MOST_FOLDS);
  checkShare("The test share", testShare);
  for (const level of levels) checkShare("A noise level", level);
  for (const imbalance of imbalances) checkImbalance(imbalance);
  for (const ratio of ratios) minorityShareOf(ratio);
  for (const noise of noises) checkNoise(noise, levels[0]);
  if (imbalances.length * levels.length * (ratios.length + noises.length) === 0) {
    throw new InputError("The study needs at least one imbalance, one level, and one ratio or noise model.");
  }
  return {
    ...settings,
    imbalances: distinct(imbalances),
    levels: distinct(levels).sort((a, b) => a - b),
    ratios: distinct(ratios),
    noises: distinct(noises),
    rules: distinct(settings.rules.map((rule) => parseRule(rule).text)),
  };
}

/** "20:80" gives 0.2. */
export function minorityShareOf(ratio: string): number {
  const [, minority, majority] = (/^(\d+(?:\.\d+)?):(\d+(?:\.\d+)?)$/.exec(ratio) ?? []).map(Number);
  if (minority + majority > 0) return minority / (minority + majority);
  throw new InputError(`Cannot read the ratio ${JSON.stringify(ratio)}. Give minority:majority, as in 20:80 or 9:1.`);
}

/** The kinds of noise, in the order of the results. They share the `ratio` column. */
export function noiseKinds({ ratios, noises }: Settings): string[] {
  return [...ratios, ...noises];
}

/** Each kind of noise at each level, in the order of a split's grades. */
export function noiseConditions(settings: Settings): { level: number; ratio: string }[] {
  return settings.levels.flatMap((level) => noiseKinds(settings).map((ratio) => ({ level, ratio })));
}

function checkImbalance(imbalance: string): void {
  if (imbalance === AS_GIVEN) return;
  const share = minorityShareOf(imbalance);
  if (share > 0 && share <= 0.5) return;
  throw new InputError(`The imbalance ${imbalance} must give the minority first, as in 20:80, and give it some rows.`);
}

function checkNoise(noise: string, level: number): void {
  if (/^[^:]*:[\d.]/.test(noise)) throw new InputError(`Give the noise ${noise} with no level: --levels sets them.`);
  if (parseNoise(noise, { level }).type === "attribute") {
    throw new InputError(`The noise ${noise} changes no label, so there would be no wrong label to find.`);
  }
}

function checkShare(name: string, share: number): void {
  if (!(share > 0 && share < 1))
    throw new InputError(`${name} must be above 0 and below 1, as in 0.15; found ${share}.`);
}

function checkCount(name: string, count: number, least: number, most: number): void {
  if (Number.isInteger(count) && count >= least && count <= most) return;
  throw new InputError(`The number of ${name} must be a whole number from ${least} to ${most}; found ${count}.`);
}

function distinct<Item>(items: Item[]): Item[] {
  return [...new Set(items)];
}
