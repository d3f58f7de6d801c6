import { range, takeRows } from "../../core/arrays.js";
import { type Random, randomNormal, shuffle } from "../../core/random.js";
import type { Dataset } from "../../data/batch.js";
import { Panel } from "../../kernels/panel.js";
import { TILE, type Workspace } from "../../kernels/wasm.js";
import { applyInputMap, mappedWidth } from "../../shapes/input-map.js";
import type { InputMap, Layer } from "../../shapes/models.js";
import { SLIP } from "./descent.js";

export const BATCH_TILES = 4;

/** Rows in shuffled order. They wrap round to fill whole batches, and a small table is shuffled several times over. */
export class Batches {
  readonly panel: Panel;
  readonly labels: Int32Array;

  constructor(workspace: Workspace, data: Dataset, input: InputMap, mostRows: number, random: Random) {
    const batch = BATCH_TILES * TILE;
    const rows = new Int32Array(
      Math.ceil(Math.min(Math.max(data.rows, 4 * batch), mostRows + 4 * batch) / batch) * batch,
    );
    for (let start = 0; start < rows.length && data.rows > 0; start += data.rows) {
      rows.set(shuffle(range(data.rows), random).subarray(0, rows.length - start), start);
    }
    const width = mappedWidth(input);
    this.panel = Panel.of(workspace, takeRows(applyInputMap(input, data), width, rows), rows.length, width);
    this.labels = takeRows(data.y, 1, rows);
  }
}

/** Dense layers under training. */
export class Network {
  /** The five arrays of `adamStep`. */
  private readonly state: Float32Array;
  private readonly size: number;
  private readonly slip: number;
  private readonly layers: { inputs: number; weightsAt: number; biasAt: number; out: Panel; gradient: Panel }[] = [];

  constructor(
    private readonly workspace: Workspace,
    widths: number[],
    startBias: Float32Array,
    random: Random,
  ) {
    let size = 0;
    for (const [below, width] of widths.slice(1).entries()) {
      const [out, gradient] = [new Panel(workspace, width, BATCH_TILES), new Panel(workspace, width, BATCH_TILES)];
      this.layers.push({ inputs: widths[below], weightsAt: size, biasAt: size + width * widths[below], out, gradient });
      size += width * (widths[below] + 1);
    }
    this.size = Math.ceil(size / 4) * 4;
    this.state = workspace.floats(this.size * 5);
    this.slip = SLIP / startBias.length;
    for (const { inputs, weightsAt, biasAt } of this.layers.slice(0, -1)) {
      for (let at = weightsAt; at < biasAt; at++) this.state[at] = randomNormal(random) / Math.sqrt(inputs);
    }
    this.state.set(startBias, size - startBias.length);
  }

  /** Adds one batch's gradient. */
  learn(batches: Batches, firstTile: number): void {
    const { kernels } = this.workspace;
    const weights = this.state.byteOffset;
    const gradients = weights + this.size * 4;
    const chances = this.forward(weights, batches.panel.tileAddress(firstTile));
    const errors = this.layers[this.layers.length - 1].gradient.values;
    for (let row = 0; row < BATCH_TILES * TILE; row++) {
      const own = chances.indexOf(row, batches.labels[firstTile * TILE + row]);
      const trust = chances.values[own] / (chances.values[own] + this.slip);
      for (let at = chances.indexOf(row, 0), end = at + chances.width * TILE; at < end; at += TILE) {
        errors[at] = trust * chances.values[at];
      }
      errors[own] -= trust;
    }
    for (let index = this.layers.length - 1; index >= 0; index--) {
      const { inputs, weightsAt, biasAt, gradient } = this.layers[index];
      const below = index > 0 ? this.layers[index - 1] : undefined;
      const input = below ? below.out.address : batches.panel.tileAddress(firstTile);
      kernels.addCrossProducts(gradients + weightsAt * 4, gradient.address, gradient.width, input, inputs, BATCH_TILES);
      kernels.addColumnSums(gradients + biasAt * 4, gradient.address, gradient.width, BATCH_TILES);
      if (!below) break;
      const transposed = weights + weightsAt * 4;
      kernels.multiply(
        below.gradient.address,
        inputs,
        gradient.address,
        gradient.width,
        transposed,
        1,
        inputs,
        0,
        BATCH_TILES,
      );
      kernels.reluGradient(below.gradient.address, input, below.out.values.length);
    }
  }

  step(rate: number, keep: number, averaging: number): void {
    this.workspace.kernels.adamStep(this.state.byteOffset, this.size, rate, keep, averaging);
  }

  loss({ panel, labels }: Batches): number {
    let loss = 0;
    for (let tile = 0; tile < panel.tiles; tile += BATCH_TILES) {
      const chances = this.forward(this.state.byteOffset + this.size * 16, panel.tileAddress(tile));
      for (let row = 0; row < BATCH_TILES * TILE; row++) {
        loss -= Math.log(chances.values[chances.indexOf(row, labels[tile * TILE + row])] + this.slip);
      }
    }
    return loss;
  }

  averagedLayers(): Layer[] {
    const average = this.state.subarray(this.size * 4);
    return this.layers.map(({ weightsAt, biasAt, out }, index) => ({
      weights: average.slice(weightsAt, biasAt),
      bias: average.slice(biasAt, biasAt + out.width),
      activation: index < this.layers.length - 1 ? "relu" : "none",
    }));
  }

  private forward(weights: number, batch: number): Panel {
    const { kernels } = this.workspace;
    const last = this.layers[this.layers.length - 1].out;
    let input = batch;
    for (const { inputs, weightsAt, biasAt, out } of this.layers) {
      kernels.multiply(
        out.address,
        out.width,
        input,
        inputs,
        weights + weightsAt * 4,
        inputs,
        1,
        weights + biasAt * 4,
        BATCH_TILES,
      );
      if (out !== last) kernels.relu(out.address, out.values.length);
      input = out.address;
    }
    kernels.softmax(last.address, last.width, BATCH_TILES);
    return last;
  }
}
