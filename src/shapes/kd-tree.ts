import { Panel } from "../kernels/panel.js";
import { TILE, type Workspace } from "../kernels/wasm.js";
import { compileInput } from "./input-map.js";
import type { InputMap } from "./models.js";
import type { Program } from "./program.js";

/** ml-knn's tree. Each node holds one point, and comes before its children. */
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
  const search = new KdSearch(program.workspace, model.tree, program.classCount);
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
  private readonly bounds: SubtreeBounds;
  private size = 0;

  constructor(
    workspace: Workspace,
    private readonly tree: KdTree,
    private readonly classCount: number,
  ) {
    this.width = tree.points.length / tree.labels.length;
    this.query = new Float64Array(this.width);
    this.bounds = new SubtreeBounds(workspace, tree, this.width);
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
      this.bounds.measure(this.query);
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
    const { points, columns, lower, upper } = this.tree;
    if (node < 0 || this.bounds.excludes(node)) return;
    const column = columns[node];
    const isBelow = column < this.width && this.query[column] < points[node * this.width + column];
    const isLower = upper[node] < 0 || (lower[node] >= 0 && isBelow);
    this.visit(isLower ? lower[node] : upper[node]);
    this.offer(node);
    this.visit(isLower ? upper[node] : lower[node]);
  }

  private offer(node: number): void {
    const { query, width, distances } = this;
    const { points, k } = this.tree;
    let squares = 0;
    for (let column = 0, at = node * width; column < width; column++, at++) {
      const gap = query[column] - points[at];
      squares += gap * gap;
    }
    const distance = Math.sqrt(squares);
    if (this.size === k && !(distance < distances[0])) return;
    this.push(node, distance);
    if (this.size > k) this.dropFurthest();
    if (this.size === k) this.bounds.narrowTo(distances[0]);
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

/** The least distance from a query to each subtree, from one single-precision pass over all the points. */
class SubtreeBounds {
  /** The points' mean. It is subtracted before rounding, so that large offsets cost no precision. */
  private readonly centre: Float64Array;
  private readonly points: Panel;
  private readonly parents: Int32Array;
  private readonly query: Float32Array;
  private readonly squares: Float32Array;
  private rounding = 0;
  private limit = 0;

  constructor(
    private readonly workspace: Workspace,
    { points, lower, upper }: KdTree,
    width: number,
  ) {
    const count = lower.length;
    this.centre = new Float64Array(width);
    for (let at = 0; at < points.length; at++) this.centre[at % width] += points[at] / count;
    const centred = new Float32Array(points.length).map((_, at) => points[at] - this.centre[at % width]);
    this.points = Panel.of(workspace, centred, count, width);
    this.parents = workspace.ints(count);
    for (const side of [lower, upper])
      for (const [node, child] of side.entries()) if (child >= 0) this.parents[child] = node;
    this.query = workspace.floats(width);
    this.squares = workspace.floats(this.points.tiles * TILE);
  }

  measure(exact: Float64Array): void {
    const { query, points, squares, parents } = this;
    let norm = 0;
    for (let column = 0; column < query.length; column++) {
      query[column] = exact[column] - this.centre[column];
      norm += query[column] ** 2;
    }
    this.rounding = Math.sqrt(norm) * 2 ** -21 + 1e-18;
    this.limit = Number.POSITIVE_INFINITY;
    this.workspace.kernels.squaredDistances(
      squares.byteOffset,
      query.byteOffset,
      points.address,
      points.width,
      points.tiles,
    );
    this.workspace.kernels.leastInSubtrees(squares.byteOffset, parents.byteOffset, parents.length);
  }

  /** From now on, subtrees are excluded that are further than `distance` by more than rounding can explain. */
  narrowTo(distance: number): void {
    this.limit = Math.fround((distance * (1 + (this.query.length + 8) * 2 ** -22) + this.rounding) ** 2);
  }

  excludes(node: number): boolean {
    return this.squares[node] > this.limit;
  }
}
