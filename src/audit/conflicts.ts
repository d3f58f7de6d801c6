import { Reason } from "../core/outcomes.js";
import type { TrainingData } from "../data/encoding.js";
import { firstEqualRows } from "../data/inference/groups.js";

const SETS_KEPT = 20;
const ROWS_KEPT = 8;

/** Sets of rows with equal features and different labels. */
export interface Conflicts {
  sets: number;
  rows: number;
  /** The largest sets. `firstRows` count from 1. */
  largest: { rows: number; firstRows: number[]; labels: { label: string; rows: number }[] }[];
}

export function findConflicts(training: TrainingData): Conflicts {
  const sets = conflictingSets(training).sort((a, b) => b.length - a.length);
  return {
    sets: sets.length,
    rows: sets.reduce((total, rows) => total + rows.length, 0),
    largest: sets.slice(0, SETS_KEPT).map((rows) => ({
      rows: rows.length,
      firstRows: rows.slice(0, ROWS_KEPT).map((row) => row + 1),
      labels: countLabels(training, rows),
    })),
  };
}

function conflictingSets({ records }: TrainingData): number[][] {
  const { rows, labels, faults } = records;
  const firsts = firstEqualRows(records);
  const lastLabels = new Int32Array(rows).fill(-1);
  const sets = new Map<number, number[]>();
  for (let row = 0; row < rows; row++) {
    if (faults[row] !== Reason.none) continue;
    const first = firsts[row];
    if (lastLabels[first] >= 0 && lastLabels[first] !== labels[row] && !sets.has(first)) sets.set(first, []);
    lastLabels[first] = labels[row];
  }
  for (let row = 0; row < rows; row++) if (faults[row] === Reason.none) sets.get(firsts[row])?.push(row);
  return [...sets.values()];
}

function countLabels({ records, encoding }: TrainingData, rows: number[]) {
  const counts = new Map<number, number>();
  for (const row of rows) counts.set(records.labels[row], (counts.get(records.labels[row]) ?? 0) + 1);
  return Array.from(counts, ([code, rows]) => ({ label: encoding.classes[code], rows })).sort(
    (a, b) => b.rows - a.rows,
  );
}
