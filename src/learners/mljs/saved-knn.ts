import type { KdTree } from "../../shapes/kd-tree.js";
import { demand, isPlace } from "./demand.js";

/** The library's trees are balanced, so none that fits in memory is deeper. */
const MOST_DEPTH = 64;

type Label = string | number | boolean;

interface SavedNode {
  /** The point, then its label. */
  obj?: Label[];
  dimension?: number;
  left?: SavedNode;
  right?: SavedNode;
}

/** What ml-knn's `toJSON()` saves. A file may hold anything, so no part is taken on trust. */
export interface KnnJson {
  k?: number;
  isEuclidean?: boolean;
  kdTree?: SavedNode;
}

/** The tree's labels are places in `labels`, which is sorted. */
export function readSavedKnn({ k, isEuclidean, kdTree }: KnnJson): { tree: KdTree; labels: Label[] } {
  demand(isEuclidean === true, "it was trained with a distance function of its own, which the file does not hold");
  demand(isPlace(k) && k > 0, "its k is not a whole number above 0");
  demand(Array.isArray(kdTree?.obj) && kdTree.obj.length > 1, "it has no points");
  const width = kdTree.obj.length - 1;
  const queue = [{ saved: kdTree, depth: 0 }];
  const nodes = [];
  for (const { saved, depth } of queue) {
    const { obj, dimension, left, right } = saved;
    demand(Array.isArray(obj) && obj.length === width + 1, "its points differ in length");
    const point = obj.slice(0, width) as number[];
    demand(point.every(Number.isFinite), "a point holds something other than numbers");
    demand(isPlace(dimension) && dimension <= width && depth < MOST_DEPTH, "its tree is not one that ml-knn builds");
    const [lower, upper] = [left, right].map((side) => (side ? queue.push({ saved: side, depth: depth + 1 }) - 1 : -1));
    nodes.push({ point, label: obj[width], dimension, lower, upper });
  }
  const labels = [...new Set(nodes.map(({ label }) => label))].sort((one, other) => (one < other ? -1 : 1));
  const places = new Map(labels.map((label, place) => [label, place]));
  const points = new Float64Array(nodes.length * width);
  for (const [node, { point }] of nodes.entries()) points.set(point, node * width);
  const tree = {
    points,
    labels: Int32Array.from(nodes, ({ label }) => places.get(label) as number),
    columns: Int32Array.from(nodes, ({ dimension }) => dimension),
    lower: Int32Array.from(nodes, ({ lower }) => lower),
    upper: Int32Array.from(nodes, ({ upper }) => upper),
    k,
  };
  return { tree, labels };
}
