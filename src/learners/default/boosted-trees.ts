import { clamp, range, tally } from "../../core/arrays.js";
import { knob } from "../../core/knob.js";
import { createRandom, type Random, shuffle } from "../../core/random.js";
import type { Dataset } from "../../data/batch.js";
import { type Workspace, withScratch } from "../../kernels/wasm.js";
import type { Fit, Guide, Learner } from "../learner.js";
import { type Bins, chooseBins, writeCodes } from "./bins.js";
import { NodeList } from "./node-list.js";
import { EarlyStop } from "./stopping.js";

const BINS = knob("gbBins", 64);
const MOST_ROUNDS = knob("gbRounds", 100);
const DEPTH = knob("gbDepth", 6);
const RIDGE = knob("gbRidge", 4);
const LEAST_WEIGHT = knob("gbWeight", 0.5);
const MOST_INPUTS = 48;
const MOST_TREE_ROWS = 20_000;

/**
 * Gradient-boosted trees on histograms (Friedman, 2001; Ke et al., 2017). One tree a round serves all classes, and its cuts
 * are chosen on a sketch of their gradients (Iosipoi and Vakhrushev, 2022). The loss allows for wrong labels.
 */
export const boostedTrees: Learner = {
  name: "boosted-trees",
  stopsEarly: true,
  fit: (data, seed, guide = {}) =>
    withScratch((workspace) => new Booster(workspace, data, guide, createRandom(`${seed}:boosted-trees`)).fit()),
};

class Booster {
  private readonly bins: Bins;
  private readonly nodes: NodeList;
  private readonly leaves: number[] = [];
  private readonly bias: Float32Array;
  private readonly stride: number;
  /** Bytes in a histogram entry. */
  private readonly entrySize: number;
  private readonly rate: number;
  private readonly slip: number;
  /** Training rows, then validation rows. Each round, the first `sampled` shape the tree and the rest only follow it. */
  private readonly rows: Int32Array;
  private readonly validationRows: Int32Array;
  private readonly inputs: Int32Array;
  private readonly inputsTried: number;
  private readonly sketch: Float32Array;
  private readonly leaf: Float32Array;
  private readonly chances: Float32Array;
  private readonly histogramFloats: number;
  /** One histogram for each depth. */
  private readonly histograms: number[];
  private readonly at: Record<
    "codes" | "labels" | "scores" | "gradients" | "curvatures" | "entries" | "binCounts" | "sums",
    number
  >;

  constructor(
    private readonly workspace: Workspace,
    private readonly data: Dataset,
    private readonly guide: Guide,
    private readonly random: Random,
  ) {
    const { classCount } = data;
    const total = data.rows + (guide.validation?.rows ?? 0);
    this.bins = chooseBins(data, BINS);
    this.nodes = new NodeList(this.bins);
    this.stride = Math.ceil(classCount / 4) * 4;
    this.entrySize = classCount < 4 ? 16 : classCount < 8 ? 32 : 64;
    this.rate =
      knob("gbRate", 0.11) * clamp(Math.sqrt(data.rows / 2500), 0.7, 2) * (classCount > 2 ? knob("gbMulti", 1.5) : 1);
    this.slip = knob("gbSlip", 0.1) / classCount;
    this.bias = Float32Array.from(tally(data.y, classCount), (size) =>
      Math.log(((size + 0.5) * classCount) / (data.rows + 1)),
    );
    this.rows = workspace.ints(total);
    this.validationRows = workspace.copy(range(total).subarray(data.rows));
    const width = this.bins.cuts.length;
    this.inputs = workspace.copy(range(width));
    this.inputsTried = Math.min(
      width,
      Math.max(4, Math.min(Math.ceil(width * knob("gbCols", 0.5)), MOST_INPUTS + (width >> 5))),
    );
    this.sketch = workspace.floats(classCount * 2);
    this.leaf = workspace.floats(this.stride);
    this.chances = workspace.floats(total);
    this.histogramFloats = (this.inputsTried * BINS * this.entrySize) / 4;
    this.histograms = Array.from({ length: DEPTH + 1 }, () => workspace.floats(this.histogramFloats).byteOffset);
    const codes = workspace.allocate(Uint8Array, total * width);
    const labels = workspace.ints(total);
    writeCodes(this.bins, data, codes, width, 1);
    labels.set(data.y);
    if (guide.validation) {
      writeCodes(this.bins, guide.validation, codes.subarray(data.rows * width), width, 1);
      labels.set(guide.validation.y, data.rows);
    }
    const scores = workspace.floats(total * this.stride).fill(-100);
    for (let row = 0; row < total; row++) scores.set(this.bias, row * this.stride);
    this.at = {
      codes: codes.byteOffset,
      labels: labels.byteOffset,
      scores: scores.byteOffset,
      gradients: workspace.floats(total * this.stride).byteOffset,
      curvatures: workspace.floats(total * this.stride).byteOffset,
      entries: workspace.floats((total * this.entrySize) / 4).byteOffset,
      binCounts: workspace.copy(Int32Array.from(this.bins.cuts, (cuts) => cuts.length + 1)).byteOffset,
      sums: workspace.floats(this.entrySize / 2).byteOffset,
    };
  }

  fit(): Fit {
    const stop = new EarlyStop(12);
    const rounds = Math.min(MOST_ROUNDS, this.guide.rounds ?? MOST_ROUNDS);
    let kept = { nodes: 0, leaves: 0 };
    for (let round = 1; round <= rounds && !stop.isOver(round); round++) {
      this.addTree();
      if (round % 4 !== 0 && round < rounds) continue;
      const loss = this.validationRows.length > 0 ? this.validationLoss() : -round;
      if (stop.improves(round, loss)) kept = { nodes: this.nodes.size, leaves: this.leaves.length };
    }
    this.nodes.truncate(kept.nodes);
    const leaves = new Float32Array(this.leaves).slice(0, kept.leaves);
    const { bias, data } = this;
    return {
      model: { ...this.nodes.toModel(), leaves, leafWidth: data.classCount, bias, link: "softmax" },
      rounds: stop.bestRound,
    };
  }

  private addTree(): void {
    const { rows, random, at, sketch, data } = this;
    const share = Math.min(knob("gbShare", 0.7), MOST_TREE_ROWS / data.rows);
    let [sampled, rest] = [0, rows.length];
    for (let row = 0; row < rows.length; row++) {
      if (row < data.rows && random() < share) rows[sampled++] = row;
      else rows[--rest] = row;
    }
    shuffle(this.inputs, random).subarray(0, this.inputsTried).sort();
    const places = this.entrySize / 4 - 1;
    for (const [turn, label] of shuffle(range(data.classCount), random).entries()) {
      sketch[label * 2] = 1 + (turn % places);
      sketch[label * 2 + 1] = random() < 0.5 ? 1 : -1;
    }
    this.differentiate(rows.byteOffset, sampled);
    this.workspace.kernels.sketchGradients(
      ...[at.entries, this.entrySize, at.gradients, at.curvatures, this.stride],
      ...[sketch.byteOffset, data.classCount, rows.byteOffset, sampled],
    );
    this.fillHistogram(this.histograms[0], rows.byteOffset, sampled);
    const followers = { address: rows.byteOffset + sampled * 4, count: rows.length - sampled };
    this.growNode(this.nodes.addRoot(), { address: rows.byteOffset, count: sampled }, followers, this.histograms[0], 0);
  }

  private growNode(node: number, sample: RowRun, followers: RowRun, histogram: number, depth: number): void {
    const { kernels } = this.workspace;
    const { at, inputs, inputsTried } = this;
    const cut =
      depth < DEPTH
        ? kernels.bestCut(
            histogram,
            BINS,
            this.entrySize,
            inputs.byteOffset,
            inputsTried,
            at.binCounts,
            at.sums,
            RIDGE,
            LEAST_WEIGHT,
            knob("gbGain", 0),
          )
        : -1;
    if (cut < 0) {
      this.makeLeaf(node, sample, followers);
      return;
    }
    const [input, bin] = [inputs[cut >> 8], cut & 255];
    const left = this.nodes.split(node, input, bin);
    const samples = this.partition(sample, input, bin);
    const following = this.partition(followers, input, bin);
    // Only the smaller side is counted; the larger is what remains of the parent's histogram.
    const small = samples[0].count <= samples[1].count ? 0 : 1;
    const own = this.histograms[depth + 1];
    if (depth + 1 < DEPTH) {
      this.fillHistogram(own, samples[small].address, samples[small].count);
      kernels.addScaled(histogram, own, this.histogramFloats, -1);
    }
    this.growNode(left + small, samples[small], following[small], own, depth + 1);
    this.growNode(left + 1 - small, samples[1 - small], following[1 - small], histogram, depth + 1);
  }

  private partition({ address, count }: RowRun, input: number, bin: number): [RowRun, RowRun] {
    const left = this.workspace.kernels.partitionRows(address, count, this.at.codes + input, this.inputs.length, bin);
    return [
      { address, count: left },
      { address: address + left * 4, count: count - left },
    ];
  }

  private makeLeaf(node: number, sample: RowRun, followers: RowRun): void {
    const { kernels } = this.workspace;
    const { at, leaf, stride } = this;
    const { classCount } = this.data;
    // With two classes each score takes the whole step, which would double it.
    const rate = classCount === 2 ? this.rate / 2 : this.rate;
    kernels.newtonLeaf(
      leaf.byteOffset,
      at.gradients,
      at.curvatures,
      stride,
      sample.address,
      sample.count,
      knob("gbLeafRidge", 1.5),
      knob("gbLimit", 4),
      rate,
    );
    kernels.addToRows(at.scores, stride, leaf.byteOffset, sample.address, sample.count);
    kernels.addToRows(at.scores, stride, leaf.byteOffset, followers.address, followers.count);
    this.nodes.setLeaf(node, this.leaves.length / classCount);
    for (let label = 0; label < classCount; label++) this.leaves.push(leaf[label]);
  }

  private fillHistogram(histogram: number, rows: number, count: number): void {
    const { at, inputs, inputsTried, entrySize } = this;
    this.workspace.kernels.fillHistogram(
      histogram,
      BINS,
      entrySize,
      inputs.byteOffset,
      inputsTried,
      at.codes,
      inputs.length,
      at.entries,
      rows,
      count,
    );
  }

  private differentiate(rows: number, count: number): void {
    const { at, chances, stride, slip } = this;
    this.workspace.kernels.softmaxGradients(
      at.gradients,
      at.curvatures,
      chances.byteOffset,
      at.scores,
      stride,
      at.labels,
      rows,
      count,
      slip,
    );
  }

  private validationLoss(): number {
    this.differentiate(this.validationRows.byteOffset, this.validationRows.length);
    let loss = 0;
    for (let row = this.data.rows; row < this.chances.length; row++) loss -= Math.log(this.chances[row] + this.slip);
    return loss;
  }
}

/** Consecutive entries of the row list. */
interface RowRun {
  address: number;
  count: number;
}
