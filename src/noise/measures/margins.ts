import { argmax } from "../../core/arrays.js";
import { InputError } from "../../core/errors.js";
import type { Dataset } from "../../data/batch.js";
import { Workspace } from "../../kernels/wasm.js";
import { fitLinearSvm, fitRadialSvm } from "../../learners/paper/pairwise-svm.js";
import { compileModel } from "../../shapes/predict.js";
import { Program } from "../../shapes/program.js";
import { standardisedMap } from "../../shapes/standard-maps.js";
import type { Fitting } from "../parts.js";
import type { NoiseLearners } from "../reference.js";
import { heldShare, type Measure, measure, splitForLearning } from "./measure.js";

export type Kernel = "linear" | "rbf";

const MOST_ROWS = 2_000;
/** There is a machine for each pair of classes. */
const MOST_CLASSES = 100;

/** A function of each row's margin. One SVM serves every model and seed on the same data. */
export function marginMeasure(
  fitting: Fitting,
  kernel: Kernel,
  holdout: number,
  numberOf: (margin: number, isCorrect: boolean) => number,
): Measure {
  const { clean } = fitting;
  const share = heldShare(fitting, holdout);
  const { marginsOf, unseen } = clean.remember(`margins/${kernel}/${share}`, () => {
    const [learning, rest] = splitForLearning(clean, share, MOST_ROWS);
    return { marginsOf: (clean.learners.margins ?? fitMargins)(learning, kernel), unseen: rest };
  });
  return measure(unseen, (rows) => {
    const { distance, correct } = marginsOf(rows);
    return distance.map((margin, row) => numberOf(margin, correct[row] === 1));
  });
}

/**
 * One SVM of cost 1 for each pair of classes, on standardised inputs. A row's margin is the smallest absolute decision
 * value among the machines of its own class, and its prediction is their vote.
 */
export function fitMargins(data: Dataset, kernel: Kernel): ReturnType<NoiseLearners["margins"]> {
  const { classCount, levels } = data;
  if (classCount > MOST_CLASSES) {
    throw new InputError(`its SVM takes at most ${MOST_CLASSES} classes, and the data have ${classCount}.`);
  }
  const input = standardisedMap(data);
  const model = kernel === "linear" ? fitLinearSvm(data, input) : fitRadialSvm(data, input, 1 / levels.length);
  const program = new Program(new Workspace(), levels, classCount);
  const decisions = compileModel(program, { ...model, link: "none" });
  const wins = new Int32Array(classCount);
  const marginAt = (place: number, label: number) => {
    let margin = Number.POSITIVE_INFINITY;
    wins.fill(0);
    for (let first = 0, pair = 0; first < classCount; first++) {
      for (let second = first + 1; second < classCount; second++) {
        const decision = decisions.values[decisions.indexOf(place, pair++)];
        wins[decision > 0 ? first : second]++;
        if (label === first || label === second) margin = Math.min(margin, Math.abs(decision));
      }
    }
    return margin;
  };
  return (rows) => {
    const margins = { distance: new Float64Array(rows.rows), correct: new Uint8Array(rows.rows) };
    program.run(rows, (block) => {
      for (let row = block.first; row < block.first + block.rows; row++) {
        margins.distance[row] = marginAt(row - block.first, rows.y[row]);
        margins.correct[row] = Number(argmax(wins) === rows.y[row]);
      }
    });
    return margins;
  };
}
