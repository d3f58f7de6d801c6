import { argmax } from "../core/arrays.js";
import { createRandom } from "../core/random.js";
import { type Dataset, takeDataset, takeFeatures } from "../data/batch.js";
import { learnersNamed } from "../learners/catalogue.js";
import { splitAt } from "../learners/folds.js";
import { predict } from "../shapes/predict.js";
import { drawFolds } from "./sampling.js";
import type { Settings } from "./settings.js";

export interface CleaningTask {
  data: Dataset;
  settings: Pick<Settings, "members" | "cleaningFolds" | "seed">;
  fold: number;
}

/**
 * One fold of the consensus filter (Brodley and Friedl, 1999): its rows that every member gets wrong, having learnt from
 * the other folds. Once each row has been got right by some member, the rest cannot change the answer and are not fitted.
 */
export function consensusErrors({ data, settings: { members, cleaningFolds, seed }, fold }: CleaningTask): number[] {
  const { classCount } = data;
  const foldOf = drawFolds(data, cleaningFolds, createRandom(`${seed}:cleaning`));
  const { inside, outside } = splitAt(foldOf, fold);
  const training = takeDataset(data, outside);
  let missed = inside;
  for (const learner of learnersNamed(members)) {
    if (missed.length === 0) break;
    const { model } = learner.fit(training, `${seed}:cleaning:${fold}:${learner.name}`);
    const chances = predict(model, takeFeatures(data, missed), classCount);
    missed = missed.filter((row, at) => argmax(chances, at * classCount, classCount) !== data.y[row]);
  }
  return Array.from(missed);
}
