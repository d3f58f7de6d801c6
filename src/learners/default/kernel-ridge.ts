import { clamp, putRows, sum } from "../../core/arrays.js";
import { createRandom, shuffle } from "../../core/random.js";
import type { Dataset } from "../../data/batch.js";
import { withScratch } from "../../kernels/wasm.js";
import { applyInputMap, mappedWidth } from "../../shapes/input-map.js";
import type { InputMap } from "../../shapes/models.js";
import { assignFolds, splitAt } from "../folds.js";
import { kMeans, type Points, samplePoints } from "../k-means.js";
import type { Learner } from "../learner.js";
import { softmaxRows } from "../probabilities.js";
import { distanceViews } from "./embedding.js";
import { type Problem, RidgeSolver, type Sums } from "./ridge-solver.js";

/** More classes need more landmarks. Wide inputs make each one dearer. */
const LANDMARKS = { wide: 352, narrow: 448, forEachClass: 16, most: 512 };
const WIDE = 20;
const FOLDS = 8;
const MOST_TUNING_ROWS = 3000;
const MOST_FIT_ROWS = 32_000;
/** Multiples of 1 / (the mean squared distance between rows). */
const GAMMAS = [0.5, 1.5, 4.5, 13.5];
const RIDGES = [0.03, 0.3, 3];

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
    const foldOf = assignFolds(data, FOLDS, random);
    const folds = Array.from({ length: FOLDS }, (_, fold) => shuffle(splitAt(foldOf, fold).inside, random));
    const { problem, gamma, ridge } = tune(data, seed, folds);
    // Outputs near 0 and 1 become log-odds of about this size; the stack sets the final scale.
    const sharpness = 3 + Math.log(classCount);
    return withScratch((workspace) => {
      const solver = new RidgeSolver(workspace, problem, gamma);
      const sums = folds.map((rows) => solver.sum(rows.subarray(0, MOST_FIT_ROWS / FOLDS)));
      const weightsFrom = (parts: Sums[]) => solver.solve(parts, ridge).map((weight) => weight * sharpness);
      const heldOut = new Float32Array(data.rows * classCount);
      for (const [fold, rows] of folds.entries()) {
        putRows(heldOut, classCount, rows, solver.apply(weightsFrom(sums.toSpliced(fold, 1)), rows));
      }
      const expansion = {
        input: problem.input,
        landmarks: problem.landmarks.values,
        gamma,
        weights: weightsFrom(sums),
      };
      return {
        model: { shape: "kernel", ...expansion, bias: new Float32Array(classCount), link: "softmax" },
        heldOut: softmaxRows(heldOut, classCount),
      };
    });
  },
};

interface Setting {
  problem: Problem & { input: InputMap; spread: number };
  /** A place in `GAMMAS`. */
  step: number;
  gamma: number;
  ridge: number;
  error: number;
}

/** Picks the better view, and then narrows or widens the kernel while the error on a quarter of the rows falls. */
function tune(data: Dataset, seed: string, folds: Int32Array[]): Setting {
  const parts = folds.map((rows) => [...rows.subarray(0, MOST_TUNING_ROWS / FOLDS)]);
  const check = Int32Array.from(parts.slice(0, FOLDS / 4).flat());
  const learn = Int32Array.from(parts.slice(FOLDS / 4).flat());
  const better = (first: Setting, second: Setting) => (second.error < first.error ? second : first);
  const bestAt = (problem: Setting["problem"], step: number) =>
    withScratch((workspace) => {
      const gamma = GAMMAS[step] / problem.spread;
      const solver = new RidgeSolver(workspace, problem, gamma);
      const sums = [solver.sum(learn)];
      return RIDGES.map((ridge) => {
        const misses = solver.apply(solver.solve(sums, ridge), check).map((output) => clamp(output, 0, 1));
        for (const [at, row] of check.entries()) misses[at * data.classCount + data.y[row]] -= 1;
        return { problem, step, gamma, ridge, error: sum(misses.map((miss) => miss * miss)) };
      }).reduce(better);
    });
  const views = new Set(Object.values(distanceViews(data, seed)));
  let best = [...views].map((input) => bestAt(pose(data, input, seed), 1)).reduce(better);
  for (let step = 2; step < GAMMAS.length && best.step === step - 1; step++)
    best = better(best, bestAt(best.problem, step));
  return best.step === 1 ? better(best, bestAt(best.problem, 0)) : best;
}

function pose(data: Dataset, input: InputMap, seed: string): Setting["problem"] {
  const { classCount } = data;
  const random = createRandom(`${seed}:landmarks`);
  const points = { values: applyInputMap(input, data), rows: data.rows, width: mappedWidth(input) };
  const wanted = (points.width > WIDE ? LANDMARKS.wide : LANDMARKS.narrow) + LANDMARKS.forEachClass * (classCount - 2);
  const count = Math.min(wanted, LANDMARKS.most, Math.ceil(data.rows / 2));
  const landmarks = kMeans(samplePoints(points, count * 16, random), count, 1, random);
  return { input, points, labels: data.y, classCount, landmarks, spread: meanSquaredDistance(points) || 1 };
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
