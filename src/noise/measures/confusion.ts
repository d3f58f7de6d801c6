import { argmax } from "../../core/arrays.js";
import type { Dataset } from "../../data/batch.js";
import { c45 } from "../../learners/paper/c45.js";
import { predict } from "../../shapes/predict.js";
import type { CleanData } from "../clean-data.js";
import { splitForLearning } from "./measure.js";

const MOST_ROWS = 4_000;

/** Classes × classes: how many rows of each class a classifier takes for each other. */
export function confusionOf(clean: CleanData): ArrayLike<number> {
  return clean.remember("confusion", () => {
    const [learning] = splitForLearning(clean, 0, MOST_ROWS);
    return (clean.learners.confusion ?? treeConfusion)(learning);
  });
}

/** Of a pruned C4.5 tree, on its own training rows. */
function treeConfusion(data: Dataset): Int32Array {
  const { classCount, y } = data;
  const probabilities = predict(c45.fit(data, "confusion").model, data, classCount);
  const counts = new Int32Array(classCount * classCount);
  for (let row = 0; row < data.rows; row++)
    counts[y[row] * classCount + argmax(probabilities, row * classCount, classCount)]++;
  return counts;
}
