import { range, sum } from "../../core/arrays.js";
import { NETWORK, networkOf, rivalOf } from "../measures/beliefs.js";
import { type Kernel, marginMeasure } from "../measures/margins.js";
import { HOLDOUT, type Measure, measure, rowMasses } from "../measures/measure.js";
import { borderRatio } from "../measures/neighbours.js";
import { LEVEL, number, SHARE } from "../parameters.js";
import { type Definition, definePart, type Selection, type SelectionPart, type Turn } from "../parts.js";
import { highest, measuredRows, pickByChance, roundToEven } from "./picking.js";

const POOL = number("Draw from the top level + pool, not just from the top level", SHARE, 0);
const LAST = Number.NEGATIVE_INFINITY;

/** Equation numbers are those of Sáez (2022). */
export const RANKED: Record<string, SelectionPart> = {
  "ranked(near)": byMargin("The rows nearest a linear SVM's boundary", "linear", (margin) => -margin),
  "ranked(near-rbf)": byMargin("The rows nearest an RBF SVM's boundary", "rbf", (margin) => -margin),
  "ranked(near-correct)": byMargin(
    "The rows nearest a linear SVM's boundary, among those that it gets right",
    "linear",
    (margin, isCorrect) => (isCorrect ? -margin : LAST),
  ),
  "ranked(far-correct)": byMargin(
    "The rows furthest from a linear SVM's boundary, among those that it gets right",
    "linear",
    (margin, isCorrect) => (isCorrect ? margin : LAST),
  ),
  "ranked(ratio)": ranked({
    summary: "The rows whose nearest neighbour of another class is closest, relative to that of their own (Eq. 2)",
    reads: "numbers",
    parameters: {},
    fit: ({ clean }) => borderRatio(clean),
  }),
  "ranked(rival)": ranked({
    summary: "The rows for which a network, over its training, most believed in another class (Eq. 4)",
    reads: "features",
    parameters: NETWORK,
    fit: (fitting, values) => {
      const { averaged, unseen } = networkOf(fitting, values);
      const { classes, seenClasses } = fitting.clean;
      return measure(unseen, (rows) => {
        const beliefs = averaged(rows);
        return Float64Array.from(rows.y, (label, row) => {
          const start = row * classes.length;
          return beliefs[start + rivalOf(beliefs, start, seenClasses, label)];
        });
      });
    },
  }),
};

function byMargin(summary: string, kernel: Kernel, scoreOf: (margin: number, isCorrect: boolean) => number) {
  return ranked({
    summary,
    reads: "features",
    parameters: { holdout: HOLDOUT },
    fit: (fitting, { holdout }) => marginMeasure(fitting, kernel, holdout, scoreOf),
  });
}

/** The top share by a score, or a uniform draw of that share from a wider top. */
function ranked<Values>(definition: Definition<Values, Measure>): SelectionPart {
  return definePart("row", {
    ...definition,
    parameters: { level: LEVEL, pool: POOL, ...definition.parameters },
    fit: (fitting, values) => {
      const { of, unseen } = definition.fit(fitting, values);
      const { level } = values;
      const top = Math.min(1, level + values.pool);
      if (fitting.mode === "batch") return { unit: "row", select: (turn) => takeTop(turn, of(turn.rows), top, level) };
      const chanceOf = chanceOfTop(of(unseen), rowMasses(fitting.clean, unseen), top);
      const select = (turn: Turn) => {
        const scores = of(turn.rows);
        return pickByChance(turn, (row) => chanceOf(scores[row]) * (level && level / top));
      };
      return { unit: "row", select };
    },
  } as Definition<Values & { level: number; pool: number }, Selection>);
}

function takeTop(turn: Turn, scores: Float64Array, top: number, level: number): Int32Array {
  const rows = measuredRows(turn, scores);
  const pool = highest(rows, roundToEven(top * rows.length), (row) => scores[row]);
  return highest(pool, roundToEven(level * rows.length), (row) => turn.draws.uniform(row));
}

/** 1 above the reference's cut, 0 below it, and at the cut what makes the reference's rate exactly `top`. */
function chanceOfTop(scores: Float64Array, masses: Float64Array, top: number): (score: number) => number {
  const rows = range(scores.length)
    .filter((row) => !Number.isNaN(scores[row]))
    .sort((first, second) => scores[second] - scores[first] || 0);
  if (top === 1 || rows.length === 0) return (score) => (Number.isNaN(score) ? score : top);
  const massWhere = (holds: (score: number) => boolean) => sum(masses.filter((_, row) => holds(scores[row])));
  const wanted = top * massWhere((score) => !Number.isNaN(score));
  let passed = 0;
  const reached = rows.find((row) => {
    passed += masses[row];
    return passed >= wanted;
  });
  const cut = scores[reached ?? rows[rows.length - 1]];
  const atCut = (wanted - massWhere((score) => score > cut)) / massWhere((score) => score === cut);
  return (score) => (Number.isNaN(score) ? score : score === cut ? atCut : Number(score > cut));
}
