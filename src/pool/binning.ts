import { range, tally } from "../core/arrays.js";

/** Every feature is cut into this many bins, some of which may stay empty. */
export const BINS = 16;
/** A gap, or a value of a discrete feature that the pool never saw. */
export const ABSENT_BIN = BINS - 1;
const EDGES = BINS - 2;

/** How one feature's values fall into bins. A numeric feature has `edges` and a categorical one `levelBins`. */
export interface Binning {
  /** True for categories, and for numbers with so few distinct values that `edges` lists them all. */
  isDiscrete: boolean;
  /** Rising. A value's bin is the number of edges below it. The outer two enclose the training values. */
  edges: Float32Array;
  /** For each category, its bin. */
  levelBins: Uint8Array;
}

export function fitBinning(values: Float32Array, levels: number): Binning {
  if (levels > 0) return { isDiscrete: true, edges: new Float32Array(0), levelBins: binsByFrequency(values, levels) };
  const sorted = values.filter((value) => !Number.isNaN(value)).sort();
  const distinct = sorted.filter((value, at) => value !== sorted[at - 1]);
  const isDiscrete = distinct.length <= EDGES;
  const edges = new Float32Array(EDGES).fill(sorted.at(-1) ?? 0);
  edges.set(isDiscrete ? distinct : quantileEdges(sorted));
  return { isDiscrete, edges, levelBins: new Uint8Array(0) };
}

export function binOf({ isDiscrete, edges, levelBins }: Binning, value: number): number {
  if (levelBins.length > 0) return value >= 0 ? levelBins[value] : ABSENT_BIN;
  if (Number.isNaN(value)) return ABSENT_BIN;
  // A binary search with no branches, which real values would defeat.
  let bin = +(value > edges[7]) << 3;
  bin += +(value > edges[bin + 3]) << 2;
  bin += +(value > edges[bin + 1]) << 1;
  if (bin === EDGES) return isDiscrete ? ABSENT_BIN : bin;
  bin += +(value > edges[bin]);
  return isDiscrete && value !== edges[bin] ? ABSENT_BIN : bin;
}

/** The commonest categories get a bin each, and the rest share one. */
function binsByFrequency(codes: Float32Array, levels: number): Uint8Array {
  const counts = tally(codes, levels);
  const bins = new Uint8Array(levels);
  const commonestFirst = range(levels).sort((first, second) => counts[second] - counts[first]);
  for (const [rank, level] of commonestFirst.entries()) bins[level] = Math.min(rank, EDGES);
  return bins;
}

/**
 * Each edge takes an equal part of the values above the last, so a value that fills most of a column, as zero often
 * does, gets one bin and leaves the others to the rest.
 */
function quantileEdges(sorted: Float32Array): number[] {
  const edges = [sorted[0] - Math.max(Math.abs(sorted[0]) * 1e-6, 1e-30)];
  for (let start = 0; start < sorted.length; ) {
    start += Math.ceil((sorted.length - start) / (EDGES - edges.length));
    edges.push(sorted[start - 1]);
    while (sorted[start] === edges.at(-1)) start++;
  }
  return edges;
}
