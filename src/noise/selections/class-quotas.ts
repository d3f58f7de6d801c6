import { sum } from "../../core/arrays.js";
import { InputError } from "../../core/errors.js";
import type { CleanData } from "../clean-data.js";
import { CLASS_LEVELS, LEVEL, NOT_NEGATIVE, name, number, ORDER, optional, ratio, SHARE } from "../parameters.js";
import type { Fitting, SelectionPart, Turn } from "../parts.js";
import { roundToEven } from "./picking.js";
import { type QuotaFitting, rowQuota, type Strata } from "./quota.js";

export const MINORITY = optional(name("The class to treat as the minority"), "the least frequent");

/** Quota rules that read labels only. Equation numbers are those of Sáez (2022). */
export const CLASS_QUOTAS: Record<string, SelectionPart> = {
  "quota(rows)": rowQuota({
    summary: "A share of all rows",
    parameters: { level: LEVEL },
    fit: (fitting, { level }) => allRows(fitting, level),
  }),
  "quota(smudge)": rowQuota({
    summary: "A share of all rows; appends the attribute smudge, 1 for them and 0 for the rest",
    parameters: { level: LEVEL },
    fit: (fitting, { level }) => ({ ...allRows(fitting, level), smudge: markSelected }),
  }),
  "quota(class)": rowQuota({
    summary: "Its own share of each class",
    parameters: { levels: CLASS_LEVELS, order: ORDER },
    fit: ({ clean }, { levels, order }) => ({ rates: clean.byClass(levels, "levels", order) }),
  }),
  "quota(listed)": rowQuota({
    summary: "A share of each class that the disruption moves",
    parameters: { level: LEVEL },
    fit: ({ clean, disruption }, { level }) => {
      const moves = disruption.unit === "label" ? disruption.moves : undefined;
      return byClass(clean, (label) => (!moves || moves.includes(label) ? level : 0));
    },
  }),
  "quota(odd-even)": rowQuota({
    summary: "One share of the odd-numbered classes and another of the even; none of a last class with no partner",
    parameters: {
      levelOdd: number("The share of noise in classes 1, 3, …", SHARE),
      levelEven: number("The share of noise in classes 2, 4, …", SHARE),
      order: ORDER,
    },
    fit: ({ clean }, values) => {
      const order = clean.order(values.order);
      return byClass(clean, (label) => {
        const position = order.indexOf(label);
        if (position % 2 === 1) return values.levelEven;
        return position === order.length - 1 ? 0 : values.levelOdd;
      });
    },
  }),
  "quota(largest)": rowQuota({
    summary: "A share of the most frequent class",
    parameters: { level: LEVEL },
    fit: ({ clean }, { level }) => {
      const [largest] = clean.byFrequency();
      return byClass(clean, (label) => (label === largest ? level : 0));
    },
  }),
  "quota(inverse)": rowQuota({
    summary: "A share of the minority, and as many rows of every other class (Eq. 12)",
    parameters: { level: LEVEL },
    fit: ({ clean }, { level }) => {
      const fewest = clean.classCounts[clean.minorityAndMajority()[0]];
      return byClass(clean, (label) => (level * fewest) / clean.classCounts[label]);
    },
  }),
  "quota(balanced)": rowQuota({
    summary: "A share of the minority, and as many rows of the majority",
    parameters: { level: LEVEL, minority: MINORITY },
    fit: (fitting, { level, minority }) =>
      byCounts(fitting, minority, (size, round) => [round(level * size), round(level * size)]),
  }),
  "quota(fraud)": rowQuota({
    summary: "A share of the minority, and mu × level rows of the majority (Eq. 9)",
    parameters: { level: LEVEL, mu: number("Majority rows selected at level 1", NOT_NEGATIVE, 10), minority: MINORITY },
    fit: (fitting, { level, mu, minority }) =>
      byCounts(fitting, minority, (size, round) => [round(level * size), round(mu * level)]),
  }),
  "quota(driven)": rowQuota({
    summary: "Twice level × the minority's size, split between minority and majority (Eq. 8)",
    parameters: { level: LEVEL, eta: number("The minority's part of the noise", SHARE, 0.1), minority: MINORITY },
    fit: (fitting, { level, eta, minority }) =>
      byCounts(fitting, minority, (size, round) => split(round(2 * level * size), eta, round)),
  }),
  // Equations 1 and 2 of "Label Noise Detection under the Noise at Random Model with Ensemble Filters".
  "quota(ratio)": rowQuota({
    summary: "A share of all rows, taken from the minority and the majority in a fixed ratio of counts",
    parameters: { level: LEVEL, ratio: ratio("Minority flips to majority flips"), minority: MINORITY },
    fit: (fitting, { level, ratio: [few, many], minority }) =>
      byCounts(fitting, minority, (_, round) => split(round(level * fitting.clean.total), few / (few + many), round)),
  }),
  "quota(diagonal)": rowQuota({
    summary: "Of each class, the share that the disruption's transition matrix takes away",
    parameters: { level: optional(number("Scales the matrix to this overall rate", SHARE), "the matrix's own rate") },
    fit: ({ clean, disruption }, { level }) => {
      const leaving = disruption.unit === "label" ? disruption.leaving : undefined;
      if (!leaving) throw new InputError("quota(diagonal) needs matrix(transition) or matrix(observed).");
      const ownRate = sum(leaving.map((share, label) => share * clean.classCounts[label])) / clean.total;
      if (level && ownRate === 0) throw new InputError(`the matrix holds no noise to scale to level ${level}.`);
      const scale = level === undefined ? 1 : level && level / ownRate;
      return byClass(clean, (label) => leaving[label] * scale);
    },
  }),
};

type Rounding = (count: number) => number;

function allRows({ clean, mode, isExact }: QuotaFitting, level: number): Strata {
  // For independent draws, one rate for each class is the same thing, and needs no array of strata.
  if (mode === "stream" && !isExact) return byClass(clean, () => level);
  return { rates: Float64Array.of(level), of: ({ rows }) => rows.y.map((label) => Math.min(label, 0)) };
}

function markSelected({ rows }: Turn, selected: Int32Array): Float32Array {
  const marks = new Float32Array(rows.rows);
  for (const row of selected) marks[row] = 1;
  return marks;
}

function byClass(clean: CleanData, rateOf: (label: number) => number): Strata {
  const rates = new Float64Array(clean.classes.length);
  for (const label of clean.seenClasses) {
    rates[label] = rateOf(label);
    if (rates[label] <= 1 + 1e-9) continue;
    const size = clean.classCounts[label];
    throw new InputError(
      `this needs ${Math.ceil(rates[label] * size - 1e-9)} flips in the class ${JSON.stringify(clean.classes[label])}, ` +
        `which has ${size} rows. Lower the level.`,
    );
  }
  return { rates };
}

/** Counts for the minority and the majority, given the minority's size. A stream turns them into rates unrounded. */
function byCounts(
  { clean, mode }: Fitting,
  minority: string | undefined,
  countsOf: (minoritySize: number, round: Rounding) => [number, number],
): Strata {
  const pair = clean.minorityAndMajority(minority);
  const counts = countsOf(clean.classCounts[pair[0]], mode === "batch" ? roundToEven : (count) => count);
  return byClass(clean, (label) => (counts[pair.indexOf(label)] ?? 0) / clean.classCounts[label]);
}

function split(total: number, firstShare: number, round: Rounding): [number, number] {
  const first = round(total * firstShare);
  return [first, total - first];
}
