import { type Dataset, takeDataset } from "../data/batch.js";
import { learnersNamed } from "../learners/catalogue.js";
import { splitAt } from "../learners/folds.js";
import type { Fit } from "../learners/learner.js";
import { asPartOf } from "../learners/memo.js";
import { predict } from "../shapes/predict.js";

export interface FitTask {
  learner: string;
  seed: string;
  /** Leave this fold out and predict it, in place of returning a model. */
  without?: { foldOf: Int32Array; fold: number };
  rounds?: number;
}

/** One piece of training. It runs on any thread and gives the same bytes. */
export function runFitTask(data: Dataset, { learner: name, seed, without, rounds }: FitTask): Partial<Fit> {
  const [learner] = learnersNamed(name);
  if (!without) return learner.fit(data, seed, { rounds });
  const { inside, outside } = splitAt(without.foldOf, without.fold);
  const validation = takeDataset(data, inside);
  const training = asPartOf(data, `${seed}:without ${without.fold}`, takeDataset(data, outside));
  const fit = learner.fit(training, seed, rounds ? { rounds } : { validation });
  return { heldOut: predict(fit.model, validation, data.classCount), rounds: fit.rounds };
}
