import type { Panel } from "../kernels/panel.js";
import { compileInput } from "./input-map.js";
import type { InputMap } from "./models.js";
import type { Program } from "./program.js";

/** ml-knn's tree. Node 0 is the root, and each node holds one point. */
export interface KdTree {
  /** Row-major, a row for each node. */
  points: Float64Array;
  labels: Int32Array;
  /** For each node: the column that it divides, which one past the last is the label; and its two children or −1. */
  columns: Int32Array;
  lower: Int32Array;
  upper: Int32Array;
  k: number;
}

export interface KdTreeModel {
  shape: "kd-tree";
  input: InputMap;
  tree: KdTree;
}

/** What a drawn vote's winner gets on top, in votes. */
export const CASTING_VOTE = 0.01;

export function compileKdTree(program: Program, model: KdTreeModel): Panel {
  const input = compileInput(program, model.input);
  const search = new KdSearch(model.tree, program.classCount);
  const out = program.panel(program.classCount);
  program.add(({ rows }) => out.write(search.predict(Float64Array.from(input.read(rows)), rows), rows));
  return out;
}

/**
 * The k nearest points vote. Which of several equally near points ml-knn keeps depends on its order of search, and it settles
 * a drawn vote by the order of its heap, so both are followed, in double precision. The library visits every node; the ones
 * skipped here could not have entered its heap.
 */
export class KdSearch {
  private readonly width: number;
  private readonly query: Float64Array;
  /** A binary heap of the nearest nodes so far, the furthest on top. */
  private readonly nodes: Int32Array;
  private readonly distances: Float64Array;
  private size = 0;

  constructor(
    private readonly tree: KdTree,
    private readonly classCount: number,
  ) {
    this.width = tree.points.length / tree.labels.length;
    this.query = new Float64Array(this.width);
    this.nodes = new Int32Array(Math.min(tree.k, tree.labels.length) + 1);
    this.distances = new Float64Array(this.nodes.length);
  }

  /** Shares of the vote, rows × classes. */
  predict(queries: Float64Array, rows: number): Float32Array {
    const { classCount, width } = this;
    const shares = new Float32Array(rows * classCount);
    for (let row = 0; row < rows; row++) {
      this.query.set(queries.subarray(row * width, (row + 1) * width));
      this.size = 0;
      this.visit(0);
      const votes = shares.subarray(row * classCount, (row + 1) * classCount);
      let winner = 0;
      for (let at = 0, most = 0; at < this.size; at++) {
        const label = this.tree.labels[this.nodes[at]];
        if (++votes[label] <= most) continue;
        most = votes[label];
        winner = label;
      }
      votes[winner] += CASTING_VOTE;
      for (let label = 0; label < classCount; label++) votes[label] /= this.size + CASTING_VOTE;
    }
    return shares;
  }

  private visit(node: number): void {
    const { points, columns, lower, upper, k } = this.tree;
    const column = columns[node];
    const offset = column < this.width ? this.query[column] - points[node * this.width + column] : 0;
    const isLower = upper[node] < 0 || (lower[node] >= 0 && offset < 0);
    const near = isLower ? lower[node] : upper[node];
    const far = isLower ? upper[node] : lower[node];
    if (near >= 0) this.visit(near);
    this.offer(node);
    if (far >= 0 && (this.size < k || Math.abs(offset) < this.distances[0])) this.visit(far);
  }

  private offer(node: number): void {
    const { query, width, distances } = this;
    const { points, k } = this.tree;
    const hopeless = this.size < k ? Number.POSITIVE_INFINITY : distances[0] * distances[0] * (1 + 1e-12);
    let squares = 0;
    for (let column = 0, at = node * width; column < width; ) {
      for (const end = Math.min(width, column + 16); column < end; column++, at++) {
        const gap = query[column] - points[at];
        squares += gap * gap;
      }
      if (squares > hopeless) return;
    }
    const distance = Math.sqrt(squares);
    if (this.size === k && !(distance < distances[0])) return;
    this.push(node, distance);
    if (this.size > k) this.dropFurthest();
  }

  private push(node: number, distance: number): void {
    let at = this.size++;
    for (; at > 0 && distance > this.distances[(at - 1) >> 1]; at = (at - 1) >> 1) this.move((at - 1) >> 1, at);
    this.nodes[at] = node;
    this.distances[at] = distance;
  }

  private dropFurthest(): void {
    const { distances } = this;
    const last = --this.size;
    let at = 0;
    for (let child = 1; child < last; child = 2 * at + 1) {
      if (child + 1 < last && distances[child + 1] > distances[child]) child++;
      if (!(distances[child] > distances[last])) break;
      this.move(child, at);
      at = child;
    }
    this.move(last, at);
  }

  private move(from: number, to: number): void {
    this.nodes[to] = this.nodes[from];
    this.distances[to] = this.distances[from];
  }
}
