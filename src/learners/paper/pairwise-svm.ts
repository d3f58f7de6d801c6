import { range, takeRows } from "../../core/arrays.js";
import type { Dataset } from "../../data/batch.js";
import { applyInputMap, mappedWidth } from "../../shapes/input-map.js";
import type { InputMap, KernelModel, LayersModel } from "../../shapes/models.js";
import { type SvmSolution, solveSvm, weightedSum } from "./smo.js";

/** The machine that tells class `first` (positive) from class `second`. Its weights are for `rows`. */
interface Pair extends SvmSolution {
  first: number;
  second: number;
  rows: Int32Array;
}

/** One linear machine for each pair of classes. */
export function fitLinearSvm(data: Dataset, input: InputMap): LayersModel {
  const points = applyInputMap(input, data);
  const width = mappedWidth(input);
  const bias = new Float32Array((data.classCount * (data.classCount - 1)) / 2);
  const weights = new Float32Array(bias.length * width);
  let index = 0;
  for (const pair of solvePairs(data, points, width)) {
    weights.set(weightedSum(points, width, pair.weights, pair.rows), index * width);
    bias[index++] = pair.bias;
  }
  return { shape: "layers", input, layers: [{ weights, bias, activation: "none" }], link: "pairwise" };
}

/** One radial-basis machine for each pair of classes, over shared support vectors. */
export function fitRadialSvm(data: Dataset, input: InputMap, gamma: number): KernelModel {
  const { y, classCount } = data;
  const points = applyInputMap(input, data);
  const width = mappedWidth(input);
  const byRow = new Float32Array((classCount - 1) * data.rows);
  const isSupport = new Uint8Array(data.rows);
  const bias: number[] = [];
  for (const pair of solvePairs(data, points, width, gamma)) {
    bias.push(pair.bias);
    for (const [at, row] of pair.rows.entries()) {
      byRow[(y[row] === pair.first ? pair.second - 1 : pair.first) * data.rows + row] = pair.weights[at];
      if (pair.weights[at] !== 0) isSupport[row] = 1;
    }
  }
  const support = range(data.rows)
    .filter((row) => isSupport[row])
    .sort((one, other) => y[one] - y[other] || one - other);
  const weights = new Float32Array((classCount - 1) * support.length);
  for (let other = 0; other < classCount - 1; other++) {
    weights.set(takeRows(byRow.subarray(other * data.rows), 1, support), other * support.length);
  }
  return {
    shape: "kernel",
    input,
    landmarks: takeRows(points, width, support),
    gamma,
    weights,
    bias: Float32Array.from(bias),
    classEnds: range(classCount).map((label) => support.findLastIndex((row) => y[row] <= label) + 1),
    link: "pairwise",
  };
}

/** In the order of the `pairwise` link. A class with no rows loses to every class that has some. */
function* solvePairs(data: Dataset, points: Float32Array, width: number, gamma?: number): Generator<Pair> {
  const members = Array.from({ length: data.classCount }, (): number[] => []);
  for (let row = 0; row < data.rows; row++) members[data.y[row]].push(row);
  for (let first = 0; first < data.classCount; first++) {
    for (let second = first + 1; second < data.classCount; second++) {
      if (members[first].length === 0 || members[second].length === 0) {
        const bias = members[second].length === 0 ? 1 : -1;
        yield { first, second, rows: new Int32Array(0), weights: new Float64Array(0), bias };
        continue;
      }
      const rows = Int32Array.from(members[first].concat(members[second]));
      const signs = new Int8Array(rows.length).fill(-1).fill(1, 0, members[first].length);
      yield { first, second, rows, ...solveSvm({ points: takeRows(points, width, rows), width, signs, gamma }) };
    }
  }
}
