import { createRequire } from "node:module";
import { clamp, range } from "../../core/arrays.js";
import { createRandom, type Random, randomBelow } from "../../core/random.js";
import { applyInputMap, mappedWidth } from "../../shapes/input-map.js";
import { rawMap, standardisedMap } from "../../shapes/standard-maps.js";
import type { Learner } from "../learner.js";
import { floatBelow } from "../paper/ranks.js";
import { readSavedForest, toOrderedForest } from "./saved-forest.js";
import { readSavedKnn } from "./saved-knn.js";

/** The libraries are loaded by the first fit, so that other pools do not wait for them. */
const load = createRequire(import.meta.url);

/** The library grows 50 trees. A tree also costs more with each class, so many classes get fewer. */
const treesFor = (classCount: number) => clamp(Math.floor(250 / classCount), 10, 50);
/** The library's time for a tree grows with columns × rows², so each tree gets a sample of both. */
const TREE_ROWS = 200;
const TREE_COLUMNS = 16;
/** The time to score a record grows with the numbers stored. */
const MOST_POINTS = 5000;
const MOST_STORED_NUMBERS = 2_000_000;

/** ml-random-forest with its defaults, one tree at a time. Categories are given as codes. */
const mlRandomForest: Learner = {
  name: "ml-random-forest",
  fit(data, seed) {
    const { RandomForestClassifier } = load("ml-random-forest");
    const random = createRandom(seed);
    const input = rawMap(data);
    const points = applyInputMap(input, data);
    const width = mappedWidth(input);
    const trees = Array.from({ length: treesFor(data.classCount) }, () => {
      const rows = sample(data.rows, TREE_ROWS, random);
      const columns = sample(width, TREE_COLUMNS, random);
      const forest = new RandomForestClassifier({ nEstimators: 1, noOOB: true, seed: randomBelow(2 ** 31, random) });
      forest.train(
        rows.map((row) => columns.map((column) => points[row * width + column])),
        rows.map((row) => data.y[row]),
      );
      const { indexes, estimators } = JSON.parse(JSON.stringify(forest)).baseModel;
      return { columns: indexes[0].map((drawn: number) => columns[drawn]), estimator: estimators[0] };
    });
    const baseModel = {
      indexes: trees.map(({ columns }) => columns),
      estimators: trees.map(({ estimator }) => estimator),
    };
    return { model: toOrderedForest(readSavedForest({ baseModel }), input, data.classCount, floatBelow) };
  },
};

/** ml-knn with its default k, one more than the number of classes, on standardised numbers and one-hot categories. */
const mlKnn: Learner = {
  name: "ml-knn",
  fit(data, seed) {
    const Knn = load("ml-knn");
    const input = standardisedMap(data);
    const points = applyInputMap(input, data);
    const width = mappedWidth(input);
    const rows = sample(data.rows, clamp(Math.floor(MOST_STORED_NUMBERS / width), 1, MOST_POINTS), createRandom(seed));
    const knn = new Knn(
      rows.map((row) => Array.from(points.subarray(row * width, (row + 1) * width))),
      rows.map((row) => data.y[row]),
    );
    const saved = knn.toJSON();
    const { tree, labels } = readSavedKnn({ ...saved, kdTree: saved.kdTree.toJSON() });
    return {
      model: { shape: "kd-tree", input, tree: { ...tree, labels: tree.labels.map((place) => Number(labels[place])) } },
    };
  },
};

/** At most `size` of 0 … count − 1, without replacement. */
function sample(count: number, size: number, random: Random): number[] {
  if (count <= size) return Array.from(range(count));
  const drawn = new Set<number>();
  for (let last = count - size; last < count; last++) {
    const candidate = randomBelow(last + 1, random);
    drawn.add(drawn.has(candidate) ? last : candidate);
  }
  return [...drawn];
}

export const MLJS_LEARNERS: Learner[] = [mlRandomForest, mlKnn];
