import { range, tally } from "../core/arrays.js";

/** Every feature is cut into this many bins, some of which may stay empty. */
export const BINS = 16;
/** A gap, or a category that the pool never saw. */
export const ABSENT_BIN = BINS - 1;
const EDGES = BINS - 2;

/** How one feature's values fall into bins. A numeric feature has `edges` and a categorical one `levelBins`. */
export interface Binning {
  /** Rising. A value's bin is the number of edges below it. The outer two enclose the training values. */
  edges: Float32Array;
  /** For each category, its bin. */
  levelBins: Uint8Array;
}

export function fitBinning(values: Float32Array, levels: number): Binning {
  if (levels === 0) return { edges: quantileEdges(values), levelBins: new Uint8Array(0) };
  const counts = tally(values, levels);
  const levelBins = new Uint8Array(levels);
  range(levels)
    .sort((first, second) => counts[second] - counts[first])
    .forEach((level, rank) => {
      levelBins[level] = Math.min(rank, EDGES);
    });
  return { edges: new Float32Array(0), levelBins };
}

export function binOf({ edges, levelBins }: Binning, value: number): number {
  if (levelBins.length > 0) return value >= 0 ? levelBins[value] : ABSENT_BIN;
  if (Number.isNaN(value)) return ABSENT_BIN;
  // A binary search with no branches, which real values would defeat.
  let bin = +(value > edges[7]) << 3;
  bin += +(value > edges[bin + 3]) << 2;
  bin += +(value > edges[bin + 1]) << 1;
  return bin === EDGES ? bin : bin + +(value > edges[bin]);
}

/**
 * Each edge takes an equal part of the values above the last, so a value that fills most of a column, as zero often
 * does, gets one bin and leaves the others to the rest.
 */
function quantileEdges(values: Float32Array): Float32Array {
  const sorted = values.filter((value) => !Number.isNaN(value)).sort();
  const edges = new Float32Array(EDGES).fill(sorted.at(-1) ?? 0);
  if (sorted.length === 0) return edges;
  edges[0] = Math.max(-3e38, sorted[0] - Math.max(Math.abs(sorted[0]) * 1e-6, 1e-30));
  for (let edge = 1, start = 0; edge < EDGES && start < sorted.length; edge++) {
    start += Math.ceil((sorted.length - start) / (EDGES - edge));
    edges[edge] = sorted[start - 1];
    while (sorted[start] === edges[edge]) start++;
  }
  return edges;
}
