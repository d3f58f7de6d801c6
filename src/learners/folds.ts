import { range } from "../core/arrays.js";
import { type Random, shuffle } from "../core/random.js";
import type { Dataset } from "../data/batch.js";

/** Each row's group, renumbered from 0 without holes. */
export function compactGroups(groups: Int32Array): { ids: Int32Array; count: number } {
  const numbers = new Map<number, number>();
  const ids = groups.map((group) => {
    if (!numbers.has(group)) numbers.set(group, numbers.size);
    return numbers.get(group) as number;
  });
  return { ids, count: numbers.size };
}

/** A fold for each row. A group stays together, and each class's groups are dealt round the folds in turn. */
export function assignFolds(data: Dataset, folds: number, random: Random): Int32Array {
  const { ids, count } = compactGroups(data.groups);
  const labelOf = new Int32Array(count);
  for (let row = 0; row < data.rows; row++) labelOf[ids[row]] = data.y[row];
  const byClass: number[][] = Array.from({ length: data.classCount }, () => []);
  for (const group of shuffle(range(count), random)) byClass[labelOf[group]].push(group);
  const foldOf = new Int32Array(count);
  for (const [turn, group] of byClass.flat().entries()) foldOf[group] = turn % folds;
  return ids.map((group) => foldOf[group]);
}

/** The rows inside and outside one fold. */
export function splitAt(foldOf: Int32Array, fold: number): { inside: Int32Array; outside: Int32Array } {
  const rows = range(foldOf.length);
  return { inside: rows.filter((row) => foldOf[row] === fold), outside: rows.filter((row) => foldOf[row] !== fold) };
}
