import { takeRows } from "../../core/arrays.js";
import { Reason } from "../../core/outcomes.js";
import { type Records, takeFeatures } from "../../data/batch.js";
import type { Draws } from "../../noise/draws.js";
import type { Scores } from "../../pool/types.js";

/** In a list of labels, a row that has none to count or to probe. */
export const LEFT_OUT = -1;
/** The share of records that are probed. A probe stands for a fraction of an error, so more would add little. */
const PROBE_SHARE = 0.5;

/** The rows whose draw falls within `share`. */
export function sampleRows(draws: Draws, rows: number, share: number): number[] {
  const sampled: number[] = [];
  for (let row = 0; row < rows; row++) if (draws.uniform(row) < share) sampled.push(row);
  return sampled;
}

/** As much of the listed records as judging needs. */
export function takeRecords(records: Records, rows: number[]): Records {
  const unknownLabels = new Map<number, string>();
  for (let at = 0; at < rows.length && records.unknownLabels.size > 0; at++) {
    const label = records.unknownLabels.get(rows[at]);
    if (label !== undefined) unknownLabels.set(at, label);
  }
  const [labels, faults] = [takeRows(records.labels, 1, rows), takeRows(records.faults, 1, rows)];
  return { ...takeFeatures(records, rows), labels, faults, unknownLabels, details: new Map() };
}

export function takeScores({ rows: total, votes, posterior }: Scores, rows: number[]): Scores {
  return {
    rows: rows.length,
    votes: takeRows(votes, votes.length / Math.max(1, total), rows),
    posterior: takeRows(posterior, posterior.length / Math.max(1, total), rows),
  };
}

/** Each row's label, or `LEFT_OUT` if it has a fault or an unknown label, or the pool was stale when it came. */
export function countedLabels({ rows, labels, faults }: Records, drifting: Uint8Array): Int32Array {
  const { none } = Reason;
  const counted = labels.slice();
  for (let row = 0; row < rows; row++) if (faults[row] !== none || drifting[row]) counted[row] = LEFT_OUT;
  return counted;
}

/** For some of the counted rows, another class at random. */
export function drawProbes(draws: Draws, given: Int32Array, classCount: number): Int32Array {
  const probes = new Int32Array(given.length).fill(LEFT_OUT);
  for (let row = 0; row < given.length; row++) {
    const draw = draws.uniform(row) / PROBE_SHARE;
    if (draw >= 1 || given[row] < 0) continue;
    const other = Math.floor(draw * (classCount - 1));
    probes[row] = other < given[row] ? other : other + 1;
  }
  return probes;
}
