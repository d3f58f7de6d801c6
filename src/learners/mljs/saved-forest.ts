import { argmax } from "../../core/arrays.js";
import type { InputMap } from "../../shapes/models.js";
import type { OrderedForestModel } from "../../shapes/ordered-forest.js";
import { votingLeaves } from "../paper/random-forest.js";
import { demand, isPlace } from "./demand.js";

interface SavedNode {
  distribution?: number[][];
  splitColumn?: number;
  splitValue?: number;
  left?: SavedNode;
  right?: SavedNode;
}

/** What `RandomForestClassifier.toJSON()` saves. A file may hold anything, so no part is taken on trust. */
export interface ForestJson {
  baseModel?: { indexes?: number[][]; estimators?: { root?: SavedNode }[] };
}

/** An ml-random-forest classifier as node arrays. A value below a node's `cut` goes left. */
export interface SavedForest {
  roots: number[];
  /** −1 for a leaf. */
  feature: number[];
  cut: number[];
  /** A split's left child, which the right one follows; or a leaf's label. */
  child: number[];
  /** The fewest columns that it can have been trained on. */
  leastWidth: number;
}

export function readSavedForest(json: ForestJson): SavedForest {
  const { indexes, estimators } = json.baseModel ?? {};
  demand(Array.isArray(estimators) && estimators.length > 0, "it has no trees");
  demand(Array.isArray(indexes) && indexes.flat().every(isPlace), "its trees' columns are not listed");
  const leastWidth = indexes.flat().reduce((width, column) => Math.max(width, column + 1), 0);
  const forest: SavedForest = { roots: [], feature: [], cut: [], child: [], leastWidth };
  for (const [tree, estimator] of estimators.entries()) {
    const first = forest.feature.length;
    forest.roots.push(first);
    const queue = [estimator?.root];
    for (const node of queue) {
      const shares = node?.distribution?.[0];
      // Each tree sees its own draw of the columns.
      const feature = Array.isArray(shares) ? -1 : indexes[tree]?.[node?.splitColumn ?? -1];
      demand(
        feature === -1 || (isPlace(feature) && Number.isFinite(node?.splitValue)),
        "a node is neither a leaf nor a split",
      );
      forest.feature.push(feature);
      forest.cut.push(node?.splitValue ?? 0);
      forest.child.push(Array.isArray(shares) ? argmax(shares) : first + queue.push(node?.left, node?.right) - 2);
    }
  }
  return forest;
}

/** `thresholdOf` gives the greatest mapped input that is below a cut. */
export function toOrderedForest(
  { roots, feature, cut, child }: SavedForest,
  input: InputMap,
  classCount: number,
  thresholdOf: (cut: number, feature: number) => number,
): OrderedForestModel {
  return {
    shape: "ordered-forest",
    trees: {
      shape: "trees",
      input,
      roots: Int32Array.from(roots),
      feature: Int32Array.from(feature),
      threshold: Float32Array.from(feature, (column, node) => (column < 0 ? 0 : thresholdOf(cut[node], column))),
      child: Int32Array.from(child),
      ...votingLeaves(classCount),
    },
  };
}
