import { range } from "../../core/arrays.js";
import { type Random, shuffle } from "../../core/random.js";
import type { Workspace } from "../../kernels/wasm.js";
import { SLIP } from "./descent.js";

/** Consecutive entries of a list of rows in the workspace. */
export interface RowRun {
  address: number;
  count: number;
}

const LEAF_RIDGE = 1;
const LARGEST_STEP = 4;

/** Boosting's running scores for every row, and the derivatives of the loss at them. */
export class Gradients {
  /** Bytes in a histogram entry. */
  readonly entrySize: number;
  /** The address of each row's histogram entry, as `sketch` leaves it. */
  readonly entries: number;
  private readonly classCount: number;
  private readonly stride: number;
  private readonly slip: number;
  private readonly labels: number;
  private readonly scores: number;
  private readonly gradients: number;
  private readonly curvatures: number;
  private readonly chances: Float32Array;
  private readonly places: Float32Array;
  private readonly leaf: Float32Array;

  constructor(
    private readonly workspace: Workspace,
    labels: Int32Array,
    bias: Float32Array,
  ) {
    const rows = labels.length;
    this.classCount = bias.length;
    this.stride = Math.ceil(this.classCount / 4) * 4;
    this.slip = SLIP / this.classCount;
    this.entrySize = this.classCount < 4 ? 16 : this.classCount < 8 ? 32 : 64;
    // The padding scores so low that it takes no probability.
    const scores = workspace.floats(rows * this.stride).fill(-100);
    for (let row = 0; row < rows; row++) scores.set(bias, row * this.stride);
    this.scores = scores.byteOffset;
    this.labels = workspace.copy(labels).byteOffset;
    this.gradients = workspace.floats(rows * this.stride).byteOffset;
    this.curvatures = workspace.floats(rows * this.stride).byteOffset;
    this.entries = workspace.floats((rows * this.entrySize) / 4).byteOffset;
    this.chances = workspace.floats(rows);
    this.places = workspace.floats(this.classCount * 2);
    this.leaf = workspace.floats(this.stride);
  }

  /** Differentiates, and deals the classes afresh into the places of a histogram entry. */
  sketch(rows: RowRun, random: Random): void {
    const { entries, entrySize, gradients, curvatures, stride, classCount, places } = this;
    for (const [turn, label] of shuffle(range(classCount), random).entries()) {
      places[label * 2] = 1 + (turn % (entrySize / 4 - 1));
      places[label * 2 + 1] = random() < 0.5 ? 1 : -1;
    }
    this.differentiate(rows);
    const { sketchGradients } = this.workspace.kernels;
    const { address, count } = rows;
    sketchGradients(entries, entrySize, gradients, curvatures, stride, places.byteOffset, classCount, address, count);
  }

  /** Fits a leaf to `sample` and adds it to those rows and the `followers`. The result is valid until the next call. */
  addLeaf(sample: RowRun, followers: RowRun, rate: number): Float32Array {
    const { newtonLeaf, addToRows } = this.workspace.kernels;
    const { gradients, curvatures, scores, stride } = this;
    const leaf = this.leaf.byteOffset;
    newtonLeaf(leaf, gradients, curvatures, stride, sample.address, sample.count, LEAF_RIDGE, LARGEST_STEP, rate);
    addToRows(scores, stride, leaf, sample.address, sample.count);
    addToRows(scores, stride, leaf, followers.address, followers.count);
    return this.leaf;
  }

  /** `rows` must lie in the workspace. */
  loss(rows: Int32Array): number {
    this.differentiate({ address: rows.byteOffset, count: rows.length });
    return rows.reduce((total, row) => total - Math.log(this.chances[row] + this.slip), 0);
  }

  private differentiate({ address, count }: RowRun): void {
    const { gradients, curvatures, chances, scores, stride, labels, slip } = this;
    const { softmaxGradients } = this.workspace.kernels;
    softmaxGradients(gradients, curvatures, chances.byteOffset, scores, stride, labels, address, count, slip);
  }
}
