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
  /** Rising, as `rankOf` gives them. A value's bin is the number of edges below it. The outer two enclose the training values. */
  edges: Int32Array;
  /** For each category, its bin. */
  levelBins: Uint8Array;
}

export function fitBinning(values: Float32Array, levels: number): Binning {
  if (levels > 0) return { isDiscrete: true, edges: new Int32Array(0), levelBins: binsByFrequency(values, levels) };
  const sorted = Int32Array.from(
    values.filter((value) => !Number.isNaN(value)),
    rankOf,
  ).sort();
  const distinct = sorted.filter((rank, at) => rank !== sorted[at - 1]);
  const isDiscrete = distinct.length <= EDGES;
  const edges = new Int32Array(EDGES).fill(sorted.at(-1) ?? 0);
  edges.set(isDiscrete ? distinct : quantileEdges(sorted));
  return { isDiscrete, edges, levelBins: new Uint8Array(0) };
}

export function binOf({ isDiscrete, edges, levelBins }: Binning, value: number): number {
  if (levelBins.length > 0) return value >= 0 ? levelBins[value] : ABSENT_BIN;
  if (Number.isNaN(value)) return ABSENT_BIN;
  // A binary search on sign bits, because real values defeat branch prediction.
  const rank = rankOf(value);
  let bin = ((edges[7] - rank) >> 31) & 8;
  bin += ((edges[bin + 3] - rank) >> 31) & 4;
  bin += ((edges[bin + 1] - rank) >> 31) & 2;
  if (bin === EDGES) return isDiscrete ? ABSENT_BIN : bin;
  bin += ((edges[bin] - rank) >> 31) & 1;
  return isDiscrete && rank !== edges[bin] ? ABSENT_BIN : bin;
}

const FLOAT = new Float32Array(1);
const FLOAT_BITS = new Int32Array(FLOAT.buffer);

/** An integer that rises with the value. It drops the float's last bit, so that the difference of two fits 32 bits. */
export function rankOf(value: number): number {
  FLOAT[0] = value;
  const sign = FLOAT_BITS[0] >> 31;
  return (((FLOAT_BITS[0] & 0x7fffffff) >> 1) ^ sign) - sign;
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
function quantileEdges(sorted: Int32Array): number[] {
  const edges = [sorted[0] - 1];
  for (let start = 0; start < sorted.length; ) {
    start += Math.ceil((sorted.length - start) / (EDGES - edges.length));
    edges.push(sorted[start - 1]);
    while (sorted[start] === edges.at(-1)) start++;
  }
  return edges;
}
