import { range } from "../../core/arrays.js";
import { type Random, randomBelow } from "../../core/random.js";
import type { Dataset } from "../../data/batch.js";
import type { Workspace } from "../../kernels/wasm.js";
import type { TreesModel } from "../../shapes/models.js";
import { type Bins, writeCodes } from "./bins.js";
import { NodeList } from "./node-list.js";

export interface Growth {
  /** Inputs tried at each node. */
  tries: number;
  /** One random cut for each input tried, in place of the best. */
  randomCuts: boolean;
  depth: number;
  leastLeaf: number;
  /** If set, a subtree stays only if it saves more errors than this for each leaf that it adds. */
  leafCost?: number;
}

/** With more classes than this, a leaf keeps only its commonest few. */
const MOST_DENSE_CLASSES = 8;
const SPARSE_LEAF_CLASSES = 3;

/** Grows classification trees on binned inputs, by Gini impurity (Breiman et al., 1984). */
export class GiniGrower {
  /** Rows × classes: the sum of the leaves that each row reached as a passenger. */
  readonly passengerVotes: Float32Array;
  /** For each input, the impurity that its cuts removed. */
  readonly gains: Float64Array;
  private readonly nodes: NodeList;
  private readonly leaves: number[] = [];
  private readonly leafClasses: number[] = [];
  private readonly leafWidth: number;
  private readonly order: Int32Array;
  private readonly codes: Uint8Array;
  private readonly rows: Int32Array;
  private readonly passengers: Int32Array;
  private readonly present: Int32Array;
  private readonly totals: Int32Array;
  private readonly best: Int32Array;
  private readonly at: Record<
    | "codes"
    | "rows"
    | "classOf"
    | "labels"
    | "left"
    | "numbers"
    | "room"
    | "present"
    | "totals"
    | "passengers"
    | "best",
    number
  >;
  private keeping = true;

  constructor(
    private readonly workspace: Workspace,
    private readonly data: Dataset,
    bins: Bins,
    private readonly growth: Growth,
    private readonly random: Random,
  ) {
    const { rows, classCount } = data;
    this.nodes = new NodeList(bins);
    this.order = range(bins.cuts.length).filter((input) => bins.cuts[input].length > 0);
    this.gains = new Float64Array(bins.cuts.length);
    this.passengerVotes = new Float32Array(rows * classCount);
    this.leafWidth = classCount > MOST_DENSE_CLASSES ? SPARSE_LEAF_CLASSES : classCount;
    this.codes = workspace.allocate(Uint8Array, rows * bins.cuts.length);
    writeCodes(bins, data, this.codes, 1, rows);
    this.rows = workspace.ints(rows);
    this.passengers = workspace.ints(rows);
    this.present = workspace.ints(classCount);
    this.totals = workspace.ints(classCount);
    this.best = workspace.ints(16);
    this.at = {
      codes: this.codes.byteOffset,
      rows: this.rows.byteOffset,
      passengers: this.passengers.byteOffset,
      present: this.present.byteOffset,
      totals: this.totals.byteOffset,
      best: this.best.byteOffset,
      classOf: workspace.copy(data.y).byteOffset,
      labels: workspace.ints(rows).byteOffset,
      left: workspace.ints(classCount).byteOffset,
      numbers: workspace.ints(classCount).byteOffset,
      room: workspace.ints(256 + rows).byteOffset,
    };
    // Leaf c is the pure leaf of class c, which all trees share.
    for (let label = 0; label < classCount; label++) {
      this.present[0] = label;
      this.totals[0] = 1;
      this.storeLeaf(1, 1);
    }
  }

  /** Grows a tree on `rows`. `passengers` only ride down it, to be voted on. Only a kept tree joins the model. */
  grow(rows: Int32Array, passengers: Int32Array, keep: boolean): void {
    if (rows.length === 0) return;
    this.rows.set(rows);
    this.passengers.set(passengers);
    this.keeping = keep;
    this.growNode(keep ? this.nodes.addRoot() : 0, 0, rows.length, 0, passengers.length, 0);
  }

  toModel(): TreesModel {
    const isSparse = this.leafWidth < this.data.classCount;
    return {
      ...this.nodes.toModel(),
      leaves: new Float32Array(this.leaves),
      leafWidth: this.leafWidth,
      ...(isSparse && { leafClasses: new Uint16Array(this.leafClasses) }),
      bias: new Float32Array(this.data.classCount),
      link: "share",
    };
  }

  /** Returns the subtree's errors plus the cost of its leaves. */
  private growNode(
    node: number,
    start: number,
    count: number,
    firstRider: number,
    riders: number,
    depth: number,
  ): number {
    const { kernels } = this.workspace;
    const { at, growth } = this;
    let classes = this.countClasses(start, count);
    const asLeaf =
      growth.leafCost === undefined ? 0 : count - Math.max(...this.totals.subarray(0, classes)) + growth.leafCost;
    // A tree that is not kept need not grow where no passenger goes.
    const mayGrow =
      classes > 1 && depth < growth.depth && count >= 2 * growth.leastLeaf && (this.keeping || riders > 0);
    const cut = mayGrow ? this.chooseCut(start, count, classes) : -1;
    if (cut >= 0) {
      const [input, bin] = [cut >> 8, cut & 255];
      const codes = at.codes + input * this.data.rows;
      const onLeft = kernels.partitionRows(at.rows + start * 4, count, codes, 1, bin);
      const leftRiders = kernels.partitionRows(at.passengers + firstRider * 4, riders, codes, 1, bin);
      const left = this.keeping ? this.nodes.split(node, input, bin) : 0;
      const cost =
        this.growNode(left, start, onLeft, firstRider, leftRiders, depth + 1) +
        this.growNode(
          left + 1,
          start + onLeft,
          count - onLeft,
          firstRider + leftRiders,
          riders - leftRiders,
          depth + 1,
        );
      if (growth.leafCost === undefined || cost < asLeaf) return cost;
      this.nodes.truncate(left);
      classes = this.countClasses(start, count);
    }
    if (this.keeping) this.nodes.setLeaf(node, classes === 1 ? this.present[0] : this.storeLeaf(classes, count));
    this.voteOn(firstRider, riders, classes, count);
    return asLeaf;
  }

  private countClasses(start: number, count: number): number {
    const { rows, classOf, labels, present, totals, numbers } = this.at;
    return this.workspace.kernels.countClasses(rows + start * 4, count, classOf, labels, present, totals, numbers);
  }

  /** Input · 256 + bin, or −1. Inputs that cannot be cut here do not count as tries. */
  private chooseCut(start: number, count: number, classes: number): number {
    const { kernels } = this.workspace;
    const { order, growth, random } = this;
    const { labels, totals, left, room, best } = this.at;
    const rows = this.at.rows + start * 4;
    let bestScore = 0;
    let cut = -1;
    for (let drawn = 0, tried = 0; drawn < order.length && tried < growth.tries; drawn++) {
      const pick = drawn + randomBelow(order.length - drawn, random);
      const input = order[pick];
      order[pick] = order[drawn];
      order[drawn] = input;
      const codes = this.at.codes + input * this.data.rows;
      let score: number;
      let bin: number;
      if (growth.randomCuts) {
        const ends = kernels.codeRange(codes, rows, count);
        if (ends >> 8 === (ends & 255)) continue;
        bin = (ends & 255) + randomBelow((ends >> 8) - (ends & 255), random);
        score = kernels.scoreCut(codes, rows, labels, count, bin, totals, left, classes, growth.leastLeaf);
      } else {
        score = kernels.scoreAllCuts(codes, rows, labels, count, totals, left, classes, growth.leastLeaf, room, best);
        bin = this.best[0];
      }
      if (score > 0) tried++;
      if (score > bestScore) {
        bestScore = score;
        cut = input * 256 + bin;
      }
    }
    if (cut >= 0) {
      for (let index = 0; index < classes; index++) bestScore -= this.totals[index] ** 2 / count;
      this.gains[cut >> 8] += bestScore;
    }
    return cut;
  }

  private storeLeaf(classes: number, count: number): number {
    const { leaves, leafClasses, leafWidth, present, totals } = this;
    const start = leaves.length;
    for (let place = 0; place < leafWidth; place++) leaves.push(0);
    if (leafWidth === this.data.classCount) {
      for (let index = 0; index < classes; index++) leaves[start + present[index]] = totals[index] / count;
      return start / leafWidth;
    }
    for (let place = 0; place < leafWidth; place++) leafClasses.push(0);
    for (let index = 0; index < classes; index++) {
      let weakest = start;
      for (let place = start + 1; place < start + leafWidth; place++)
        if (leaves[place] < leaves[weakest]) weakest = place;
      if (totals[index] / count <= leaves[weakest]) continue;
      leaves[weakest] = totals[index] / count;
      leafClasses[weakest] = present[index];
    }
    return start / leafWidth;
  }

  private voteOn(firstRider: number, riders: number, classes: number, count: number): void {
    const { passengers, passengerVotes, present, totals } = this;
    for (let rider = firstRider; rider < firstRider + riders; rider++) {
      const votes = passengers[rider] * this.data.classCount;
      for (let index = 0; index < classes; index++) passengerVotes[votes + present[index]] += totals[index] / count;
    }
  }
}
