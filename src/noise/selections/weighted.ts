import { range, sum, takeRows } from "../../core/arrays.js";
import type { Measure } from "../measures/measure.js";
import { rowMasses } from "../measures/measure.js";
import { CLASS_LEVELS, LEVEL, type NumberTable, ORDER } from "../parameters.js";
import { type Definition, definePart, type Fitting, type Selection, type SelectionPart, type Turn } from "../parts.js";
import { highest, measuredRows, pickByChance, pickWhere, roundToEven } from "./picking.js";

/** Weights are held as logarithms, since those far from a boundary underflow. −∞ is a weight of 0. */
export interface Weights {
  /** NaN for a row that lacks a value. */
  of(turn: Turn): Float64Array;
  /** The weights that unseen records will have, each with its class and the number of rows that it stands for. */
  expected(): { logWeights: Float64Array; masses: Float64Array; labels?: Int32Array };
}

const MOST_BISECTIONS = 200;
const PRECISION = 1e-4;
/** Past this, exp(±x) is as good as 0 or ∞ in a chance. */
const SATURATION = 40;

export function weightsFrom(
  { clean }: Fitting,
  { of, unseen }: Measure,
  logWeight: (value: number) => number,
): Weights {
  return {
    of: ({ rows }) => of(rows).map(logWeight),
    expected: () => ({ logWeights: of(unseen).map(logWeight), masses: rowMasses(clean, unseen), labels: unseen.y }),
  };
}

/** A fixed share of all rows, drawn in proportion to a weight. */
export function weighted<Values>(definition: Definition<Values, Weights>): SelectionPart {
  return definePart("row", {
    ...definition,
    parameters: { level: LEVEL, ...definition.parameters },
    fit: (fitting, values) => weightedSelection(fitting, definition.fit(fitting, values), [values.level]),
  } as Definition<Values & { level: number }, Selection>);
}

/** The same within each class, at its own level. */
export function weightedPerClass<Values>(definition: Definition<Values, Weights>): SelectionPart {
  return definePart("row", {
    ...definition,
    summary: `${definition.summary}, at its own level in each class`,
    parameters: { levels: CLASS_LEVELS, ...definition.parameters, order: ORDER },
    fit: (fitting, values) => {
      const levels = fitting.clean.byClass(values.levels, "levels", values.order);
      return weightedSelection(fitting, definition.fit(fitting, values), [...levels]);
    },
  } as Definition<Values & { levels: NumberTable; order?: string[] }, Selection>);
}

/** `levels` has one entry for all rows, or one for each class. */
function weightedSelection({ mode }: Fitting, weights: Weights, levels: number[]): Selection {
  if (mode === "batch") return { unit: "row", select: (turn) => drawCounts(turn, weights.of(turn), levels) };
  const { logWeights, masses, labels } = weights.expected();
  const known = range(masses.length).filter((row) => !Number.isNaN(logWeights[row]));
  const chances = strataOf(known, labels, levels.length).map((rows, stratum) =>
    calibrate(levels[stratum], takeRows(logWeights, 1, rows), takeRows(masses, 1, rows)),
  );
  const select = (turn: Turn) => {
    const logs = weights.of(turn);
    const chanceOf = (row: number) => chances[levels.length > 1 ? turn.rows.y[row] : 0](logs[row]);
    return pickByChance(turn, (row) => (Number.isNaN(logs[row]) ? Number.NaN : chanceOf(row)));
  };
  return { unit: "row", select };
}

function strataOf(rows: Int32Array, labels: Int32Array | undefined, count: number): Int32Array[] {
  if (count === 1 || !labels) return [rows];
  const strata = Array.from({ length: count }, (): number[] => []);
  for (const row of rows) strata[labels[row]].push(row);
  return strata.map((stratum) => Int32Array.from(stratum));
}

/** Efraimidis and Spirakis (2006): keep the smallest Exp(1) ÷ weight. If weights run out, fill up uniformly. */
function drawCounts(turn: Turn, logWeights: Float64Array, levels: number[]): Int32Array {
  const luck = (row: number) => -Math.log(-Math.log(turn.draws.uniform(row)));
  const isPicked = new Uint8Array(turn.rows.rows);
  for (const [stratum, rows] of strataOf(measuredRows(turn, logWeights), turn.rows.y, levels.length).entries()) {
    const count = roundToEven(levels[stratum] * rows.length);
    const positive = rows.filter((row) => logWeights[row] > Number.NEGATIVE_INFINITY);
    const key =
      positive.length >= count
        ? (row: number) => logWeights[row] + luck(row)
        : (row: number) => (logWeights[row] > Number.NEGATIVE_INFINITY ? Number.POSITIVE_INFINITY : luck(row));
    for (const row of highest(rows, count, key)) isPicked[row] = 1;
  }
  return pickWhere(turn, (row) => isPicked[row] === 1);
}

/** The chance 1 − exp(−t · weight), with t found by bisection so that the mean chance is `level`. */
function calibrate(level: number, logWeights: Float64Array, masses: Float64Array): (logWeight: number) => number {
  const positive = logWeights.filter(Number.isFinite).sort();
  if (level === 0 || level === 1 || positive.length === 0) return () => level;
  const total = sum(masses);
  const meanOf = (chanceOf: (logWeight: number) => number) => {
    let selected = 0;
    for (let row = 0; row < masses.length; row++) selected += masses[row] * chanceOf(logWeights[row]);
    return selected / total;
  };
  const positiveShare = meanOf((logWeight) => Number(Number.isFinite(logWeight)));
  if (positiveShare <= level) {
    return (logWeight) => (Number.isFinite(logWeight) ? 1 : (level - positiveShare) / (1 - positiveShare));
  }
  const chanceAt = (logScale: number) => (logWeight: number) => -Math.expm1(-Math.exp(logScale + logWeight));
  let [low, high] = [-positive[positive.length - 1] - SATURATION, SATURATION - positive[0]];
  for (let round = 0; round < MOST_BISECTIONS && high - low > PRECISION; round++) {
    const middle = (low + high) / 2;
    if (meanOf(chanceAt(middle)) < level) low = middle;
    else high = middle;
  }
  return chanceAt(high);
}
