import { clamp, range } from "../../core/arrays.js";
import { createRandom, type Random, shuffle } from "../../core/random.js";
import type { Dataset } from "../../data/batch.js";
import { type Workspace, withScratch } from "../../kernels/wasm.js";
import type { Fit, Guide, Learner } from "../learner.js";
import { chooseBins, writeCodes } from "./bins.js";
import { EarlyStop, logShares } from "./descent.js";
import { Gradients, type RowRun } from "./gradients.js";
import { NodeList } from "./node-list.js";

const BINS = 64;
const MOST_ROUNDS = 160;
const VALIDATE_EVERY = 4;
const DEPTH = 6;
const RIDGE = 3;
const LEAST_WEIGHT = 0.5;
/** Each tree sees this share of the rows, and half of the inputs, within these bounds. */
const ROW_SHARE = 0.7;
const MOST_TREE_ROWS = 20_000;
const MOST_INPUTS = 48;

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

/** Larger tables bear larger steps. With two classes each score takes the whole step, which would double it. */
function learningRate({ rows, classCount }: Dataset): number {
  return 0.085 * clamp(Math.sqrt(rows / 2500), 0.7, 2) * (classCount > 2 ? 1.7 : 0.5);
}

class Booster {
  private readonly nodes: NodeList;
  private readonly leaves: number[] = [];
  private readonly bias: Float32Array;
  private readonly gradients: Gradients;
  /** Training and validation rows. Each round, a sample at the front shapes the tree and the rest only follow it. */
  private readonly rows: Int32Array;
  private readonly validationRows: Int32Array;
  /** All inputs, of which a tree tries the first `tried`. */
  private readonly inputs: Int32Array;
  private readonly tried: number;
  private readonly histogramFloats: number;
  /** Addresses. There is one histogram for each depth. */
  private readonly histograms: number[];
  private readonly codes: number;
  private readonly binCounts: number;
  private readonly sums: number;

  constructor(
    private readonly workspace: Workspace,
    private readonly data: Dataset,
    private readonly guide: Guide,
    private readonly random: Random,
  ) {
    const bins = chooseBins(data, BINS);
    const width = bins.cuts.length;
    const labels = new Int32Array(data.rows + (guide.validation?.rows ?? 0));
    const codes = workspace.allocate(Uint8Array, labels.length * width);
    for (const [first, part] of [
      [0, data],
      [data.rows, guide.validation],
    ] as const) {
      if (!part) continue;
      writeCodes(bins, part, codes.subarray(first * width), width, 1);
      labels.set(part.y, first);
    }
    this.codes = codes.byteOffset;
    this.nodes = new NodeList(bins);
    this.bias = logShares(data);
    this.gradients = new Gradients(workspace, labels, this.bias);
    this.rows = workspace.ints(labels.length);
    this.validationRows = workspace.copy(range(labels.length).subarray(data.rows));
    this.inputs = workspace.copy(range(width));
    this.tried = clamp(Math.ceil(width / 2), Math.min(4, width), MOST_INPUTS + (width >> 5));
    this.histogramFloats = (this.tried * BINS * this.gradients.entrySize) / 4;
    this.histograms = Array.from({ length: DEPTH + 1 }, () => workspace.floats(this.histogramFloats).byteOffset);
    this.binCounts = workspace.copy(Int32Array.from(bins.cuts, (cuts) => cuts.length + 1)).byteOffset;
    this.sums = workspace.floats(this.gradients.entrySize / 2).byteOffset;
  }

  fit(): Fit {
    const stop = new EarlyStop(12);
    const rounds = Math.min(MOST_ROUNDS, this.guide.rounds ?? MOST_ROUNDS);
    let kept = { nodes: 0, leaves: 0 };
    for (let round = 1; round <= rounds && !stop.isOver(round); round++) {
      this.addTree();
      if (round % VALIDATE_EVERY !== 0 && round < rounds) continue;
      const loss = this.validationRows.length > 0 ? this.gradients.loss(this.validationRows) : -round;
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
    const { rows, random, data } = this;
    const share = Math.min(ROW_SHARE, MOST_TREE_ROWS / data.rows);
    let [sampled, rest] = [0, rows.length];
    for (let row = 0; row < rows.length; row++) {
      if (row < data.rows && random() < share) rows[sampled++] = row;
      else rows[--rest] = row;
    }
    const [sample, followers] = cutRun({ address: rows.byteOffset, count: rows.length }, sampled);
    shuffle(this.inputs, random).subarray(0, this.tried).sort();
    this.gradients.sketch(sample, random);
    this.fillHistogram(this.histograms[0], sample);
    this.growNode(this.nodes.addRoot(), sample, followers, this.histograms[0], 0);
  }

  private growNode(node: number, sample: RowRun, followers: RowRun, histogram: number, depth: number): void {
    const cut = depth < DEPTH ? this.bestCut(histogram) : -1;
    if (cut < 0) {
      const { classCount } = this.data;
      const leaf = this.gradients.addLeaf(sample, followers, learningRate(this.data));
      this.nodes.setLeaf(node, this.leaves.length / classCount);
      for (let label = 0; label < classCount; label++) this.leaves.push(leaf[label]);
      return;
    }
    const [input, bin] = [this.inputs[cut >> 8], cut & 255];
    const left = this.nodes.split(node, input, bin);
    const samples = this.partition(sample, input, bin);
    const following = this.partition(followers, input, bin);
    // Only the smaller side is counted; the larger is what remains of the parent's histogram.
    const small = samples[0].count <= samples[1].count ? 0 : 1;
    const own = this.histograms[depth + 1];
    if (depth + 1 < DEPTH) {
      this.fillHistogram(own, samples[small]);
      this.workspace.kernels.addScaled(histogram, own, this.histogramFloats, -1);
    }
    this.growNode(left + small, samples[small], following[small], own, depth + 1);
    this.growNode(left + 1 - small, samples[1 - small], following[1 - small], histogram, depth + 1);
  }

  private bestCut(histogram: number): number {
    const { inputs, tried, binCounts, sums } = this;
    const { bestCut } = this.workspace.kernels;
    const size = this.gradients.entrySize;
    return bestCut(histogram, BINS, size, inputs.byteOffset, tried, binCounts, sums, RIDGE, LEAST_WEIGHT);
  }

  private partition(run: RowRun, input: number, bin: number): [RowRun, RowRun] {
    const { partitionRows } = this.workspace.kernels;
    return cutRun(run, partitionRows(run.address, run.count, this.codes + input, this.inputs.length, bin));
  }

  private fillHistogram(histogram: number, { address, count }: RowRun): void {
    const { inputs, tried, codes } = this;
    const { entries, entrySize } = this.gradients;
    const { fillHistogram } = this.workspace.kernels;
    fillHistogram(histogram, BINS, entrySize, inputs.byteOffset, tried, codes, inputs.length, entries, address, count);
  }
}

function cutRun({ address, count }: RowRun, first: number): [RowRun, RowRun] {
  return [
    { address, count: first },
    { address: address + first * 4, count: count - first },
  ];
}
