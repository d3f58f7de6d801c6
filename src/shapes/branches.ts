import type { Panel } from "../kernels/panel.js";
import { TILE, type Workspace } from "../kernels/wasm.js";
import type { TreesModel } from "./models.js";
import type { Program } from "./program.js";

/** Writes the word of the leaf that each record of the block reaches in one tree. */
export type TreeWalker = (reached: number, tree: number, tiles: number) => void;

/** The sizes that `assembly/branches.ts` takes. */
const ROW_BYTES = [16, 32, 64];
const MOST_CUTS = 255;
const LEVELS = 4;
const HEAD_WORDS = 9;
const NEVER = 127;
/** Laying out recurses, and a chain of splits gains nothing. */
const MOST_HEIGHT = 64;
/** With fewer trees for each input, coding the records costs more than the walk saves. */
const LEAST_TREES = 0.75;

/** For each input: the float bits of each of its thresholds, and that threshold's rank among them. */
type Ranks = Map<number, number>[];

/** A walker that is up to three times as fast as going node by node, or undefined if these trees do not suit it. */
export function compileBranches(
  program: Program,
  model: TreesModel,
  input: Panel,
  wordOf: (leaf: number) => number,
): TreeWalker | undefined {
  const { workspace, kernels, capacity } = program;
  const rowBytes = ROW_BYTES.find((bytes) => bytes >= input.width);
  if (!rowBytes || model.roots.length < LEAST_TREES * input.width || model.subsetAt?.some((at) => at >= 0)) return;
  const ranks = rankThresholds(model, input.width);
  const heights = nodeHeights(model);
  if (!ranks || model.roots.some((root) => heights[root] > MOST_HEIGHT)) return;
  const codes = workspace.allocate(Uint8Array, capacity * rowBytes).byteOffset;
  const cuts = ranks.map((ranked) => workspace.copy(searchTable(ranked)).byteOffset);
  program.add(({ tiles }) => {
    for (const [column, table] of cuts.entries()) {
      kernels.writeCutCodes(codes + column, rowBytes, input.address + column * TILE * 4, input.width, table, tiles);
    }
  });
  const trees = layOutBranches(workspace, model, { ranks, heights, wordOf });
  const exits = program.shared("exits", () => workspace.copy(exitTable()).byteOffset);
  const marks = workspace.allocate(Uint8Array, capacity / 8).byteOffset;
  return (reached, tree, tiles) =>
    kernels.walkBranches(reached, trees + tree * 8, codes, rowBytes, tiles * TILE, exits, marks);
}

const bitsOf = (values: Float32Array) => new Int32Array(values.buffer, values.byteOffset, values.length);
const sortedCuts = (ranked: Map<number, number>) => new Float32Array(Int32Array.from(ranked.keys()).buffer).sort();

function rankThresholds({ feature, threshold }: TreesModel, inputs: number): Ranks | undefined {
  const bits = bitsOf(threshold);
  const ranks = Array.from({ length: inputs }, () => new Map<number, number>());
  for (let node = 0; node < feature.length; node++) {
    if (feature[node] >= 0 && ranks[feature[node]].set(bits[node], 0).size > MOST_CUTS) return;
  }
  for (const ranked of ranks) for (const [rank, cut] of bitsOf(sortedCuts(ranked)).entries()) ranked.set(cut, rank);
  return ranks;
}

function searchTable(ranked: Map<number, number>): Float32Array {
  const table = new Float32Array(TILE + TILE * TILE).fill(Number.POSITIVE_INFINITY);
  table.set(sortedCuts(ranked), TILE);
  for (let line = 0; line < TILE; line++) table[line] = table[TILE + line * TILE + TILE - 1];
  return table;
}

// An exit's bits are the turns to the right, with the first turn lowest, so a shallow branch needs only its first few exits.
// The node after `level` turns that spell `turns` is in lane 2^level − 1 + turns.

function exitTable(): Uint8Array {
  const exits = new Uint8Array(2 ** (2 ** LEVELS - 1));
  for (let answers = 0; answers < exits.length; answers++) {
    let turns = 0;
    for (let level = 0; level < LEVELS; level++) turns |= ((answers >> ((1 << level) - 1 + turns)) & 1) << level;
    exits[answers] = turns;
  }
  return exits;
}

/** Returns the address of the list of trees. */
function layOutBranches(
  workspace: Workspace,
  model: TreesModel,
  { ranks, heights, wordOf }: { ranks: Ranks; heights: Int32Array; wordOf(leaf: number): number },
): number {
  const { feature, child, roots } = model;
  const bits = bitsOf(model.threshold);
  const sizeOf = (node: number) => HEAD_WORDS + (1 << Math.min(LEVELS, heights[node]));
  const wordsBelow = (node: number, depth: number): number => {
    const own = depth % LEVELS === 0 ? sizeOf(node) : 0;
    if (feature[node] >= 0) return own + wordsBelow(child[node], depth + 1) + wordsBelow(child[node] + 1, depth + 1);
    return depth > LEVELS ? 0 : (depth === 0 ? 2 : 1) * sizeOf(node);
  };
  const words = workspace.ints(roots.reduce((total, root) => total + wordsBelow(root, 0), 0));
  const bytes = new Int8Array(words.buffer, words.byteOffset, words.byteLength);
  let used = 0;

  function addBranch(node: number, isRoot: boolean): number {
    const start = used;
    used += sizeOf(node);
    words.fill(NEVER * 0x01010101, start + 4, start + 8);
    place(start, node, 0, 0, isRoot);
    return words.byteOffset + start * 4;
  }

  function place(branch: number, node: number, level: number, turns: number, isRoot: boolean): void {
    if (feature[node] >= 0 && level < LEVELS) {
      const lane = branch * 4 + (1 << level) - 1 + turns;
      bytes[lane] = feature[node];
      bytes[lane + 16] = (ranks[feature[node]].get(bits[node]) as number) - 128;
      place(branch, child[node], level + 1, turns, isRoot);
      place(branch, child[node] + 1, level + 1, turns | (1 << level), isRoot);
    } else if (feature[node] >= 0 || isRoot) {
      words[branch + HEAD_WORDS - 1] |= 1 << turns;
      words[branch + HEAD_WORDS + turns] = addBranch(node, false);
    } else {
      words[branch + HEAD_WORDS + turns] = wordOf(child[node]);
    }
  }

  const trees = Array.from(roots).flatMap((root) => [addBranch(root, true), Number(heights[root] > 2 * LEVELS)]);
  return workspace.copy(Int32Array.from([...trees, words.byteOffset + words.byteLength])).byteOffset;
}

/** For each node: the most splits between it and a leaf. */
export function nodeHeights({ feature, child }: TreesModel): Int32Array {
  const heights = new Int32Array(feature.length);
  for (let node = feature.length - 1; node >= 0; node--) {
    if (feature[node] >= 0) heights[node] = 1 + Math.max(heights[child[node]], heights[child[node] + 1]);
  }
  return heights;
}
