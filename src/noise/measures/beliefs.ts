import { crc32 } from "@node-rs/crc32";
import { argmax, range, takeRows } from "../../core/arrays.js";
import { type Dataset, type Features, takeDataset, takeFeatures } from "../../data/batch.js";
import { Draws, drawKey } from "../draws.js";
import { number, wholeNumber } from "../parameters.js";
import type { Fitting } from "../parts.js";
import type { Beliefs } from "../reference.js";
import { HOLDOUT, heldShare, splitForLearning } from "./measure.js";
import { fitBeliefs } from "./network.js";

const MOST_ROWS = 2_000;
const FOLDS = 5;

export const HIDDEN = number("The network's hidden units", wholeNumber(1, 200), 10);
export const NETWORK = { hidden: HIDDEN, holdout: HOLDOUT };

/** The network that a stage's selection and disruption share, and the rows to calibrate it on. */
export function networkOf(
  fitting: Fitting,
  { hidden, holdout }: { hidden: number; holdout: number },
): Beliefs & { unseen: Dataset } {
  const share = heldShare(fitting, holdout);
  return fitting.memo.remember(`network/${hidden}/${share}`, () => {
    const [learning, unseen] = splitForLearning(fitting.clean, share, MOST_ROWS);
    return { ...train(fitting, learning, hidden), unseen };
  });
}

/**
 * Gives each row's likeliest class by a network that never saw it: one that has memorised its rows would change almost
 * nothing. A row's fold follows from its group or, on a stream, from its features, so a replayed record is held out too.
 */
export function outOfFoldClassifier(
  fitting: Fitting,
  hidden: number,
): (rows: Features, selected: Int32Array) => Int32Array {
  const { clean, mode, seed } = fitting;
  const { classCount } = clean.data;
  const key = drawKey(`${seed}/folds`);
  const foldsOf = (rows: Features) => {
    const draws = Draws.of(key, mode === "batch" ? (rows as Dataset).groups : checksums(rows));
    return range(rows.rows).map((row) => draws.below(FOLDS, row));
  };
  const [learning] = splitForLearning(clean, 0, MOST_ROWS);
  const learningFolds = foldsOf(learning);
  const networks = Array.from({ length: FOLDS }, (_, fold) => {
    const others = range(learning.rows).filter((row) => learningFolds[row] !== fold);
    return train(fitting, others.length > 0 ? takeDataset(learning, others) : learning, hidden);
  });
  return (rows, selected) => {
    const folds = foldsOf(rows);
    const predicted = new Int32Array(rows.rows);
    for (const [fold, network] of networks.entries()) {
      const inside = selected.filter((row) => folds[row] === fold);
      const beliefs = network.final(takeFeatures(rows, inside));
      for (const [at, row] of inside.entries()) predicted[row] = argmax(beliefs, at * classCount, classCount);
    }
    return takeRows(predicted, 1, selected);
  };
}

function checksums({ rows, levels, x }: Features): Uint32Array {
  const rowBytes = levels.length * x.BYTES_PER_ELEMENT;
  return new Uint32Array(rows).map((_, row) =>
    crc32(new Uint8Array(x.buffer, x.byteOffset + row * rowBytes, rowBytes)),
  );
}

/** The likeliest of `classes` other than `label`, in the row of `beliefs` that begins at `start`. */
export function rivalOf(beliefs: Float32Array, start: number, classes: number[], label: number): number {
  let rival = -1;
  for (const other of classes) {
    if (other !== label && (rival < 0 || beliefs[start + other] > beliefs[start + rival])) rival = other;
  }
  return rival;
}

function train({ clean, seed }: Fitting, data: Dataset, hidden: number): Beliefs {
  return (clean.learners.beliefs ?? fitBeliefs)(data, hidden, seed);
}
