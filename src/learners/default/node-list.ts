import type { TreesModel } from "../../shapes/models.js";
import type { Bins } from "./bins.js";

/** The nodes of trees under construction, in the order that `TreesModel` asks for. */
export class NodeList {
  readonly roots: number[] = [];
  private readonly feature: number[] = [];
  private readonly threshold: number[] = [];
  private readonly child: number[] = [];

  constructor(private readonly bins: Bins) {}

  get size(): number {
    return this.feature.length;
  }

  addRoot(): number {
    this.roots.push(this.size);
    return this.addNode();
  }

  /** Returns the new left child. */
  split(node: number, feature: number, bin: number): number {
    this.feature[node] = feature;
    this.threshold[node] = this.bins.cuts[feature][bin];
    this.child[node] = this.addNode();
    return this.addNode() - 1;
  }

  setLeaf(node: number, leaf: number): void {
    this.feature[node] = -1;
    this.child[node] = leaf;
  }

  /** Forgets the nodes from `size` on, and the trees that start there. */
  truncate(size: number): void {
    this.feature.length = this.threshold.length = this.child.length = size;
    while ((this.roots.at(-1) ?? -1) >= size) this.roots.pop();
  }

  toModel(): Pick<TreesModel, "shape" | "input" | "roots" | "feature" | "threshold" | "child"> {
    return {
      shape: "trees",
      input: this.bins.input,
      roots: new Int32Array(this.roots),
      feature: new Int32Array(this.feature),
      threshold: new Float32Array(this.threshold),
      child: new Int32Array(this.child),
    };
  }

  private addNode(): number {
    this.threshold.push(0);
    this.child.push(0);
    return this.feature.push(-1) - 1;
  }
}
