import type { Panel } from "../kernels/panel.js";
import { TILE, type Workspace } from "../kernels/wasm.js";
import { compileBranches, nodeHeights, type TreeWalker } from "./branches.js";
import { compileInput } from "./input-map.js";
import { compileLink } from "./layer.js";
import type { TreesModel } from "./models.js";
import type { Block, Program } from "./program.js";

/** How leaves are stored, summed over trees and turned into a panel of outputs. */
interface LeafSums {
  /** The word that stands for a leaf row in its node. */
  word(leaf: number): number;
  totals: Float32Array;
  /** Floats in `totals` for each record. */
  stride: number;
  add(reached: number, records: number): void;
  finish(outputs: Panel, block: Block): void;
}

export function compileTrees(program: Program, model: TreesModel): Panel {
  const { workspace } = program;
  const input = compileInput(program, model.input);
  const sums = scalarSums(program, model) ?? vectorSums(program, model);
  const walk = compileBranches(program, model, input, sums.word) ?? compileNodes(program, model, input, sums);
  const reached = workspace.ints(program.capacity).byteOffset;
  const outputs = program.panel(program.classCount);
  program.add((block) => {
    const records = block.tiles * TILE;
    sums.totals.fill(0, 0, records * sums.stride);
    for (let tree = 0; tree < model.roots.length; tree++) {
      walk(reached, tree, block.tiles);
      sums.add(reached, records);
    }
    sums.finish(outputs, block);
  });
  return compileLink(program, model.link, outputs);
}

function compileNodes({ workspace, kernels }: Program, model: TreesModel, input: Panel, sums: LeafSums): TreeWalker {
  const trees = layOutTrees(workspace, model, sums);
  const hasSubsets = model.subsetAt?.some((at) => at >= 0) ? 1 : 0;
  return (reached, tree, tiles) =>
    kernels.walkTree(reached, trees + tree * 8, input.address, input.width, tiles, hasSubsets);
}

/** Writes the nodes as `assembly/trees.ts` reads them, and returns the address of the list of trees. */
function layOutTrees(workspace: Workspace, model: TreesModel, sums: LeafSums): number {
  const count = model.feature.length;
  const subsets = workspace.copy(model.subsets ?? new Uint8Array(0)).byteOffset;
  const nodes = workspace.ints(count * 4);
  const thresholds = new Float32Array(nodes.buffer, nodes.byteOffset, nodes.length);
  for (let node = 0; node < count; node++) {
    const child = model.child[node];
    if (model.feature[node] < 0) {
      thresholds[node * 4 + 1] = Number.POSITIVE_INFINITY;
      nodes[node * 4 + 2] = nodes.byteOffset + node * 16;
      nodes[node * 4 + 3] = sums.word(child);
      continue;
    }
    const subsetAt = model.subsetAt?.[node] ?? -1;
    nodes[node * 4] = model.feature[node] * TILE * 4;
    thresholds[node * 4 + 1] = subsetAt < 0 ? model.threshold[node] : Number.NaN;
    nodes[node * 4 + 2] = nodes.byteOffset + child * 16;
    nodes[node * 4 + 3] = subsets + subsetAt;
  }
  const heights = nodeHeights(model);
  const trees = workspace.ints(model.roots.length * 2);
  for (const [tree, root] of model.roots.entries()) {
    trees.set([nodes.byteOffset + root * 16, heights[root]], tree * 2);
  }
  return trees.byteOffset;
}

/** With two classes and leaves of one total, the second class's value says it all, and fits in the node. */
function scalarSums(program: Program, model: TreesModel): LeafSums | undefined {
  if (program.classCount !== 2 || model.leafClasses || model.link === "pairwise") return undefined;
  const { workspace, kernels } = program;
  const { leaves, bias, link } = model;
  const leafTotal = leaves[0] + leaves[1];
  const values = new Float32Array(leaves.length / 2);
  for (let leaf = 0; leaf < values.length; leaf++) {
    const [first, second] = [leaves[leaf * 2], leaves[leaf * 2 + 1]];
    if (link === "share" && Math.abs(first + second - leafTotal) > 1e-6 * leafTotal) return undefined;
    values[leaf] = link === "share" ? second : second - first;
  }
  const words = new Int32Array(values.buffer);
  const totals = workspace.floats(program.capacity);
  const start = link === "share" ? bias[1] : bias[1] - bias[0];
  const starts = workspace.floats(program.capacity).fill(start).byteOffset;
  const both = link === "share" ? leafTotal * model.roots.length + bias[0] + bias[1] : Number.NEGATIVE_INFINITY;
  return {
    word: (leaf) => words[leaf],
    totals,
    stride: 1,
    add: (reached, records) => kernels.addScalarLeaves(totals.byteOffset, reached, records),
    finish(outputs, { tiles }) {
      kernels.addScalarLeaves(totals.byteOffset, starts, tiles * TILE);
      kernels.spreadTwoClasses(outputs.address, totals.byteOffset, both, tiles);
    },
  };
}

function vectorSums(program: Program, model: TreesModel): LeafSums {
  const { workspace, kernels, classCount } = program;
  const { leaves, leafWidth, leafClasses } = model;
  const stride = Math.ceil(classCount / 4) * 4;
  const leafWords = leafClasses ? leafWidth * 2 : stride;
  const stored = workspace.floats((leaves.length / leafWidth) * leafWords);
  const storedClasses = new Int32Array(stored.buffer, stored.byteOffset, stored.length);
  for (let at = 0; at < leaves.length; at++) {
    if (leafClasses) storedClasses[at * 2] = leafClasses[at] * 4;
    stored[leafClasses ? at * 2 + 1 : Math.floor(at / leafWidth) * stride + (at % leafWidth)] = leaves[at];
  }
  const totals = workspace.floats(program.capacity * stride);
  const staged = leafClasses ? workspace.ints((program.capacity * leafWidth + 1) * 2).byteOffset : 0;
  const bias = workspace.copy(model.bias).byteOffset;
  const biasForAll = workspace.ints(program.capacity).fill(bias).byteOffset;
  return {
    word: (leaf) => stored.byteOffset + leaf * leafWords * 4,
    totals,
    stride,
    add: leafClasses
      ? (reached, records) => kernels.addSparseLeaves(totals.byteOffset, stride, reached, records, leafWidth, staged)
      : (reached, records) => kernels.addDenseLeaves(totals.byteOffset, stride, reached, records),
    finish(outputs, { rows }) {
      kernels.addDenseLeaves(totals.byteOffset, stride, biasForAll, rows);
      kernels.packRows(outputs.address, totals.byteOffset, rows, classCount, stride);
    },
  };
}
