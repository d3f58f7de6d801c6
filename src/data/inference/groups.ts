import { range, tally } from "../../core/arrays.js";
import type { Features } from "../batch.js";

const FREQUENCY_SAMPLE = 2000;
const MOST_COPIES = 30;

/**
 * One id, from 0 up, for the rows that must not vouch for each other: copies, and rows with the same name in
 * `groupNames`. In a table of a few coarse columns, rows are equal by chance. They are not copies, and holding them
 * all out together would leave nothing to learn their case from.
 */
export function groupRows(features: Features, groupNames?: string[]): Int32Array {
  const parents = range(features.rows);
  const rootOf = (start: number) => {
    let row = start;
    while (parents[row] !== row) row = parents[row] = parents[parents[row]];
    return row;
  };
  const join = (row: number, other: number) => {
    const [first, second] = [rootOf(row), rootOf(other)];
    parents[Math.max(first, second)] = Math.min(first, second);
  };
  const firsts = firstEqualRows(features);
  const areCopies = copyTest(features);
  const isCopied = tally(firsts, features.rows).map((count, row) => Number(count > 1 && areCopies(row, count)));
  firsts.forEach((first, row) => {
    if (isCopied[first]) join(first, row);
  });
  const firstNamed = new Map<string, number>();
  groupNames?.forEach((name, row) => {
    const first = firstNamed.get(name);
    if (first !== undefined) join(first, row);
    else if (name !== "") firstNamed.set(name, row);
  });
  const groups = new Int32Array(features.rows);
  for (let row = 0, next = 0; row < features.rows; row++)
    groups[row] = rootOf(row) === row ? next++ : groups[rootOf(row)];
  return groups;
}

/** For each row, the first row with the same features. */
export function firstEqualRows({ rows, x, levels }: Features): Int32Array {
  const width = levels.length;
  const bits = new Int32Array(x.buffer, x.byteOffset, x.length);
  const mask = 2 ** Math.ceil(Math.log2(2 * rows + 1)) - 1;
  const slots = new Int32Array(mask + 1).fill(-1);
  const areEqual = (row: number, other: number) => {
    for (let at = 0; at < width; at++) if (!Object.is(x[row * width + at], x[other * width + at])) return false;
    return true;
  };
  return range(rows).map((row) => {
    let hash = 0;
    for (let at = row * width, end = at + width; at < end; at++) {
      hash = Math.imul(hash ^ (Number.isNaN(x[at]) ? 1 : bits[at]), 0x9e3779b1);
      hash ^= hash >>> 15;
    }
    let slot = (Math.imul(hash, 0x85ebca6b) >>> 3) & mask;
    while (slots[slot] >= 0 && !areEqual(row, slots[slot])) slot = (slot + 1) & mask;
    if (slots[slot] < 0) slots[slot] = row;
    return slots[slot];
  });
}

/**
 * Whether `count` equal rows are copies. They are not if they are a large part of the table, nor if independent
 * columns, each with its frequencies in the other rows, would be expected to give that row twice or more.
 */
function copyTest({ rows, x, levels }: Features): (row: number, count: number) => boolean {
  const width = levels.length;
  const sampled = Math.min(rows, FREQUENCY_SAMPLE);
  const frequencies: Map<number, number>[] = [];
  const frequenciesOf = (feature: number) => {
    const shares = new Map<number, number>();
    for (let index = 0; index < sampled; index++) {
      const value = x[Math.floor((index * rows) / sampled) * width + feature];
      shares.set(value, (shares.get(value) ?? 0) + 1 / sampled);
    }
    return shares;
  };
  return (row, count) => {
    if (count > Math.max(MOST_COPIES, rows / 20)) return false;
    let expected = rows;
    for (let feature = 0; feature < width && expected >= 2; feature++) {
      frequencies[feature] ??= frequenciesOf(feature);
      expected *= (frequencies[feature].get(x[row * width + feature]) ?? 0) - count / rows;
    }
    return expected < 2;
  };
}
