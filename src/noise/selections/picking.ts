import type { Turn } from "../parts.js";

/** To the nearest whole number, halves to even. */
export function roundToEven(value: number): number {
  const rounded = Math.round(value);
  return rounded - value === 0.5 && rounded % 2 !== 0 ? rounded - 1 : rounded;
}

/** The rows that have a label and pass the test, which is called in row order. */
export function pickWhere({ rows }: Turn, isPicked: (row: number) => boolean): Int32Array {
  const picked = new Int32Array(rows.rows);
  let count = 0;
  for (let row = 0; row < rows.rows; row++) if (rows.y[row] >= 0 && isPicked(row)) picked[count++] = row;
  return picked.subarray(0, count);
}

/** Each row on its own, with its chance. NaN marks a row that lacks a value. */
export function pickByChance(turn: Turn, chanceOf: (row: number) => number): Int32Array {
  return pickWhere(turn, (row) => {
    const chance = chanceOf(row);
    if (Number.isNaN(chance)) turn.skipped[row] = 1;
    return turn.draws.uniform(row) < chance;
  });
}

/** The `count` candidates of highest score, in row order. Ties go to the earlier row. */
export function highest(candidates: Int32Array, count: number, scoreOf: (row: number) => number): Int32Array {
  if (count === 0) return new Int32Array(0);
  const scores = new Float64Array(candidates.length).map((_, at) => scoreOf(candidates[at]));
  const top = scores.toSorted().subarray(scores.length - count);
  let tiesLeft = top.lastIndexOf(top[0]) + 1;
  return candidates.filter((_, at) => scores[at] > top[0] || (scores[at] === top[0] && tiesLeft-- > 0));
}

/** The labelled rows that have a number. Marks the others as skipped. */
export function measuredRows(turn: Turn, numbers: Float64Array): Int32Array {
  return pickWhere(turn, (row) => {
    if (Number.isNaN(numbers[row])) turn.skipped[row] = 1;
    return !Number.isNaN(numbers[row]);
  });
}
