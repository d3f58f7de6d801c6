import type { Panel } from "../kernels/panel.js";
import { TILE } from "../kernels/wasm.js";
import { compileInput } from "./input-map.js";
import { CASTING_VOTE } from "./kd-tree.js";
import type { TreesModel } from "./models.js";
import type { Program } from "./program.js";
import { compileTrees } from "./trees.js";

/** Voting trees, whose leaf rows are class numbers. As in ml-random-forest, a draw goes to the class that got there first. */
export interface OrderedForestModel {
  shape: "ordered-forest";
  trees: TreesModel;
}

export function compileOrderedForest(program: Program, { trees }: OrderedForestModel): Panel {
  const input = compileInput(program, trees.input);
  const out = compileTrees(program, trees);
  const oneVote = 1 / trees.roots.length;
  program.add(({ rows }) => {
    for (let row = 0; row < rows; row++) {
      const first = out.indexOf(row, 0);
      if (leadOf(out, first) > oneVote / 2) continue;
      out.values[first + firstToTheTop(trees, input, row, out.width) * TILE] += CASTING_VOTE * oneVote;
      for (let label = 0; label < out.width; label++) out.values[first + label * TILE] /= 1 + CASTING_VOTE * oneVote;
    }
  });
  return out;
}

function leadOf({ values, width }: Panel, first: number): number {
  let top = 0;
  let second = 0;
  for (let at = first; at < first + width * TILE; at += TILE) {
    second = Math.max(second, Math.min(top, values[at]));
    top = Math.max(top, values[at]);
  }
  return top - second;
}

function firstToTheTop(
  { roots, feature, threshold, child }: TreesModel,
  input: Panel,
  row: number,
  classCount: number,
): number {
  const votes = new Int32Array(classCount);
  const first = input.indexOf(row, 0);
  let winner = 0;
  for (let tree = 0, most = 0; tree < roots.length; tree++) {
    let node = roots[tree];
    while (feature[node] >= 0) node = child[node] + +(input.values[first + feature[node] * TILE] > threshold[node]);
    if (++votes[child[node]] <= most) continue;
    winner = child[node];
    most++;
  }
  return winner;
}
