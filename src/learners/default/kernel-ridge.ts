import { clamp, range, takeRows } from "../../core/arrays.js";
import { knob } from "../../core/knob.js";
import { createRandom, shuffle } from "../../core/random.js";
import { Panel } from "../../kernels/panel.js";
import { TILE, type Workspace, withScratch } from "../../kernels/wasm.js";
import { applyInputMap, mappedWidth } from "../../shapes/input-map.js";
import { radialBasis } from "../../shapes/kernel.js";
import { assignFolds, splitAt } from "../folds.js";
import { kMeans, type Points, samplePoints, takePoints } from "../k-means.js";
import type { Learner } from "../learner.js";
import { softmaxRows } from "../probabilities.js";
import { distanceMap } from "./embedding.js";

/** Multiplications in scoring one record. */
const SCORING_COST = knob("krCost", 13_000);
const MOST_LANDMARKS = knob("krMost", 384);
const FOLDS = knob("krFolds", 8);
const MOST_TUNING_ROWS = 3000;
const MOST_FIT_ROWS = 32_000;
/** Multiples of 1 / (the mean squared distance between rows). */
const GAMMAS = [0.5, 1.5, 4.5, 13.5];
const RIDGES = [0.03, 0.3, 3];
const CHUNK_TILES = 8;

/**
 * Kernel ridge regression on class indicators, over k-means landmarks (the Nyström method; Williams and Seeger, 2001).
 * Its sums split by fold, so held-out predictions cost one more solve for each fold and no second pass of training.
 */
export const kernelRidge: Learner = {
  name: "kernel",
  holdsOut: true,
  fit(data, seed) {
    const { classCount } = data;
    const random = createRandom(`${seed}:kernel`);
    const input = distanceMap(data, seed);
    const points = { values: applyInputMap(input, data), rows: data.rows, width: mappedWidth(input) };
    const affordable = clamp(
      Math.floor(SCORING_COST / (points.width + classCount + 16)),
      Math.min(2 * classCount, 512),
      MOST_LANDMARKS,
    );
    const count = Math.min(Math.max(128, affordable), Math.ceil(data.rows / 2));
    const landmarks = kMeans(samplePoints(points, count * 16, random), count, knob("krRounds", 1), random);
    const foldOf = assignFolds(data, FOLDS, random);
    const folds = Array.from({ length: FOLDS }, (_, fold) => shuffle(splitAt(foldOf, fold).inside, random));
    const problem = { points, labels: data.y, classCount, landmarks };
    const { gamma, ridge } = tune(problem, folds);
    return withScratch((workspace) => {
      const solver = new RidgeSolver(workspace, problem, gamma);
      const sums = folds.map((rows) => solver.sum(rows.subarray(0, MOST_FIT_ROWS / FOLDS)));
      const heldOut = new Float32Array(data.rows * classCount);
      for (const [fold, rows] of folds.entries()) {
        const outputs = solver.apply(solver.solve(sums.toSpliced(fold, 1), ridge), rows);
        for (let at = 0; at < outputs.length; at++)
          heldOut[rows[Math.floor(at / classCount)] * classCount + (at % classCount)] = outputs[at];
      }
      // Outputs near 0 and 1 become log-odds of about this size; the stack sets the final scale.
      const sharpness = knob("krSharp", 3) + Math.log(classCount);
      const weights = solver.solve(sums, ridge).map((weight) => weight * sharpness);
      const bias = new Float32Array(classCount);
      return {
        model: { shape: "kernel", input, landmarks: landmarks.values, gamma, weights, bias, link: "softmax" },
        heldOut: softmaxRows(
          heldOut.map((output) => output * sharpness),
          classCount,
        ),
      };
    });
  },
};

interface Problem {
  points: Points;
  labels: Int32Array;
  classCount: number;
  landmarks: Points;
}

/** Tries ever narrower kernels until the squared error on a quarter of the rows stops falling. */
function tune(problem: Problem, folds: Int32Array[]): { gamma: number; ridge: number } {
  const parts = folds.map((rows) => rows.subarray(0, MOST_TUNING_ROWS / FOLDS));
  const check = Int32Array.from(parts.slice(0, FOLDS / 4).flatMap((rows) => [...rows]));
  const learn = Int32Array.from(parts.slice(FOLDS / 4).flatMap((rows) => [...rows]));
  const spread = meanSquaredDistance(problem.points) || 1;
  let best = { gamma: GAMMAS[0] / spread, ridge: RIDGES[0], error: Number.POSITIVE_INFINITY };
  for (const gamma of GAMMAS.map((multiple) => multiple / spread)) {
    withScratch((workspace) => {
      const solver = new RidgeSolver(workspace, problem, gamma);
      const sums = [solver.sum(learn)];
      for (const ridge of RIDGES) {
        const outputs = solver.apply(solver.solve(sums, ridge), check).map((output) => clamp(output, 0, 1));
        for (const [at, row] of check.entries()) outputs[at * problem.classCount + problem.labels[row]] -= 1;
        const error = outputs.reduce((total, miss) => total + miss * miss, 0);
        if (error < best.error) best = { gamma, ridge, error };
      }
    });
    if (best.gamma !== gamma) break;
  }
  return best;
}

function meanSquaredDistance({ values, rows, width }: Points): number {
  let variance = 0;
  for (let column = 0; column < width; column++) {
    let [total, squares] = [0, 0];
    for (let at = column; at < values.length; at += width) {
      total += values[at];
      squares += values[at] ** 2;
    }
    variance += squares / rows - (total / rows) ** 2;
  }
  return variance > 1e-9 ? 2 * variance : 0;
}

/** The normal equations of some rows: kernel values times themselves (lower triangle), and summed by class. */
interface Sums {
  gram: Float32Array;
  byClass: Float32Array;
}

class RidgeSolver {
  private readonly expand: ReturnType<typeof radialBasis>;
  private readonly input: Panel;
  private readonly values: Panel;
  /** The kernel between landmarks, which measures a solution's roughness. */
  private readonly roughness: Float32Array;

  constructor(
    private readonly workspace: Workspace,
    private readonly problem: Problem,
    gamma: number,
  ) {
    const { landmarks } = problem;
    this.expand = radialBasis(workspace, landmarks.values, landmarks.rows, gamma);
    this.input = new Panel(workspace, landmarks.width, CHUNK_TILES);
    this.values = new Panel(workspace, landmarks.rows, CHUNK_TILES);
    this.roughness = new Float32Array(landmarks.rows ** 2);
    this.eachChunk(landmarks, range(landmarks.rows), (first, count) => this.values.read(count, this.roughness, first));
  }

  sum(rows: Int32Array): Sums {
    const { values, workspace } = this;
    const size = values.width;
    const gram = workspace.floats(size * size);
    const byClass = new Float32Array(this.problem.classCount * size);
    const labels = takeRows(this.problem.labels, 1, rows);
    this.eachChunk(this.problem.points, rows, (first, count, tiles) => {
      for (let row = 0; row < tiles * TILE; row++) {
        const start = values.indexOf(row, 0);
        if (row >= count) for (let at = 0; at < size; at++) values.values[start + at * TILE] = 0;
        else
          for (let at = 0, to = labels[first + row] * size; at < size; at++)
            byClass[to + at] += values.values[start + at * TILE];
      }
      workspace.kernels.addCrossProducts(gram.byteOffset, values.address, size, values.address, size, tiles);
    });
    return { gram, byClass };
  }

  /** Weights, classes × landmarks, from the rows behind all of `sums`. */
  solve(sums: Sums[], ridge: number): Float32Array {
    const size = this.values.width;
    return this.workspace.borrow((workspace) => {
      const total = workspace.floats(size * size);
      const sides = workspace.allocate(Float64Array, this.problem.classCount * size);
      for (const { gram, byClass } of sums) {
        workspace.kernels.addScaled(total.byteOffset, gram.byteOffset, size * size, 1);
        for (let at = 0; at < sides.length; at++) sides[at] += byClass[at];
      }
      const matrix = workspace.allocate(Float64Array, size * size);
      for (let row = 0; row < size; row++) {
        for (let at = row * size; at <= row * size + row; at++) matrix[at] = total[at] + ridge * this.roughness[at];
        // Covers the rounding in single-precision sums.
        matrix[row * size + row] *= 1 + 2e-5;
      }
      workspace.kernels.solveSymmetric(matrix.byteOffset, size, sides.byteOffset, this.problem.classCount);
      return new Float32Array(sides);
    });
  }

  /** Outputs, rows × classes. */
  apply(weights: Float32Array, rows: Int32Array): Float32Array {
    const { values } = this;
    const { classCount, points } = this.problem;
    return this.workspace.borrow((workspace) => {
      const result = new Float32Array(rows.length * classCount);
      const outputs = new Panel(workspace, classCount, CHUNK_TILES);
      const stored = workspace.copy(weights).byteOffset;
      this.eachChunk(points, rows, (first, count, tiles) => {
        workspace.kernels.multiply(
          outputs.address,
          classCount,
          values.address,
          values.width,
          stored,
          values.width,
          1,
          0,
          tiles,
        );
        outputs.read(count, result, first);
      });
      return result;
    });
  }

  private eachChunk(
    points: Points,
    rows: Int32Array,
    visit: (first: number, count: number, tiles: number) => void,
  ): void {
    for (let first = 0; first < rows.length; first += CHUNK_TILES * TILE) {
      const chunk = takePoints(points, rows.subarray(first, first + CHUNK_TILES * TILE));
      const tiles = Math.ceil(chunk.rows / TILE);
      this.input.write(chunk.values, chunk.rows);
      for (let tile = 0; tile < tiles; tile++) this.expand(this.values.tileAddress(tile), this.input, tile);
      visit(first, chunk.rows, tiles);
    }
  }
}
