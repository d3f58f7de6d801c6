import { argmax, putRows, range, takeRows } from "../core/arrays.js";
import { Panel } from "../kernels/panel.js";
import { TILE, tilesFor, type Workspace, withScratch } from "../kernels/wasm.js";
import { compileInput, mappedWidth } from "./input-map.js";
import { compileLayer, compileLink } from "./layer.js";
import type { Layer, NeighboursModel } from "./models.js";
import type { Program } from "./program.js";

/** Points in a block of `assembly/paper/nearest.ts`. */
const BLOCK = 4 * TILE;
/** Wide points are slow to fetch, so this many queries then go through them together. */
const TOGETHER = 8;
const WIDE = 32;
/** Boxes in more dimensions cost more than they rule out. */
const MOST_BOX_COLUMNS = 128;

export function compileNeighbours(program: Program, model: NeighboursModel): Panel {
  const { workspace, kernels, classCount } = program;
  const input = compileInput(program, model.input);
  const search = new NearestSearch(workspace, model, classCount);
  const queries = workspace.floats(program.capacity * input.width).byteOffset;
  const byRow = workspace.floats(program.capacity * classCount);
  const votes = program.panel(classCount);
  const shadows = search.projection && compileLayer(program, search.projection, input);
  const shadowRows = shadows ? workspace.floats(program.capacity * shadows.width).byteOffset : 0;
  program.add(({ rows }) => {
    if (shadows) kernels.unpackRows(shadowRows, shadows.address, rows, shadows.width);
    kernels.unpackRows(queries, input.address, rows, input.width);
    search.vote(byRow.fill(0, 0, rows * classCount), rows, { queries, shadows: shadowRows });
    kernels.packRows(votes.address, byRow.byteOffset, rows, classCount, classCount);
  });
  return compileLink(program, "share", votes);
}

/** Rows × classes: the votes on each stored point from the nearest points of other groups. */
export function votesOutsideGroups(model: NeighboursModel, groups: Int32Array, classCount: number): Float32Array {
  return withScratch((workspace) => {
    const search = new NearestSearch(workspace, model, classCount, groups);
    const asLaidOut = workspace.floats(groups.length * classCount);
    search.vote(asLaidOut, groups.length);
    const votes = new Float32Array(asLaidOut.length);
    putRows(votes, classCount, search.order, asLaidOut);
    return votes;
  });
}

class NearestSearch {
  /** The model's points as they are laid out: neighbours in space are mostly neighbours here. */
  readonly order: Int32Array;
  /** Casts a row's shadow, if the model has axes. */
  readonly projection?: Layer;
  private readonly width: number;
  /** The address of the points' own shadows, or 0. */
  private readonly shadows: number = 0;
  /** Arguments of `useNeighbours`, and the last three of `voteNearest`. */
  private readonly layout: number[];
  private readonly searches: number[];

  constructor(
    private readonly workspace: Workspace,
    { points, labels, input, hasMargins, axes }: NeighboursModel,
    private readonly classCount: number,
    groups?: Int32Array,
  ) {
    const { kernels } = workspace;
    const width = mappedWidth(input);
    const stride = Math.ceil(width / 4) * 4;
    const blocks = Math.ceil(labels.length / BLOCK);
    this.width = width;
    this.order = range(labels.length);
    this.projection = axes && shrinkingProjection(axes, width);
    const places = this.projection ? project(workspace, this.projection, points, labels.length) : points;
    const placeWidth = this.projection?.bias.length ?? width;
    orderInSpace(this.order, places, placeWidth, new Float32Array(labels.length));
    const corners = this.projection
      ? new Panel(workspace, placeWidth, (blocks * BLOCK) / TILE)
      : this.boxes(points, blocks);
    if (this.projection) {
      const shadows = workspace.copy(takeRows(places, placeWidth, this.order));
      this.shadows = shadows.byteOffset;
      corners.values.fill(Number.POSITIVE_INFINITY);
      corners.write(shadows, labels.length);
    }
    const rows = workspace.floats(labels.length * stride);
    const tags = workspace.ints(labels.length * 2);
    for (const [place, point] of this.order.entries()) {
      rows.set(points.subarray(point * width, (point + 1) * width), place * stride);
      tags[2 * place] = labels[point];
      tags[2 * place + 1] = groups?.[point] ?? 0;
    }
    const origin = workspace.copy(commonValues(points, labels.length, width));
    const rounded = new Panel(workspace, stride / 2 + 2, (blocks * BLOCK) / TILE);
    rounded.values.fill(Number.NaN);
    const addresses = [rows, rounded.values, tags, corners.values].map((array) => array.byteOffset);
    this.layout = [
      width,
      stride * 4,
      ...addresses,
      this.projection ? corners.width : corners.width / 2,
      blocks,
      origin.byteOffset,
      Number(hasMargins ?? false),
    ];
    kernels.useNeighbours(...this.layout);
    kernels.roundPoints(labels.length);
    const [bytes, together] = [kernels.searchBytes(labels.length), width < WIDE ? 1 : TOGETHER];
    this.searches = [workspace.allocate(Uint8Array, bytes * together).byteOffset, bytes, together];
  }

  /** Adds to a row of `votes` for each row at the addresses `asked` or, without those, for each stored point. */
  vote(votes: Float32Array, rows: number, asked?: { queries: number; shadows: number }): void {
    const { kernels } = this.workspace;
    const { queries, shadows } = asked ?? { queries: 0, shadows: this.shadows };
    kernels.useNeighbours(...this.layout);
    kernels.voteNearest(votes.byteOffset, this.classCount, queries, shadows, rows, Number(!asked), ...this.searches);
  }

  private boxes(points: Float32Array, blocks: number): Panel {
    const { width, order } = this;
    const panel = new Panel(this.workspace, 2 * Math.min(width, MOST_BOX_COLUMNS), tilesFor(blocks));
    const corners = panel.values;
    for (let place = 0; place < order.length; place++) {
      const isFirst = place % BLOCK === 0;
      let low = panel.indexOf(Math.floor(place / BLOCK), 0);
      for (let at = order[place] * width, end = at + panel.width / 2; at < end; at++, low += 2 * TILE) {
        if (isFirst || points[at] < corners[low]) corners[low] = points[at];
        if (isFirst || points[at] > corners[low + TILE]) corners[low + TILE] = points[at];
      }
    }
    return panel;
  }
}

/** Scaled so that it lengthens no vector, even if the axes are not quite orthonormal (Gershgorin's bound). */
function shrinkingProjection(axes: Float32Array, width: number): Layer {
  const count = axes.length / width;
  let stretch = 1;
  for (let one = 0; one < axes.length; one += width) {
    let overlaps = 0;
    for (let other = 0; other < axes.length; other += width) {
      let dot = 0;
      for (let column = 0; column < width; column++) dot += axes[one + column] * axes[other + column];
      overlaps += Math.abs(dot);
    }
    stretch = Math.max(stretch, overlaps);
  }
  return {
    weights: axes.map((value) => value / Math.sqrt(stretch)),
    bias: new Float32Array(count),
    activation: "none",
  };
}

function project(workspace: Workspace, { weights, bias }: Layer, points: Float32Array, count: number): Float32Array {
  return workspace.borrow(({ kernels }) => {
    const input = Panel.of(workspace, points, count, weights.length / bias.length);
    const out = new Panel(workspace, bias.length, input.tiles);
    const matrix = workspace.copy(weights).byteOffset;
    kernels.multiply(out.address, out.width, input.address, input.width, matrix, input.width, 1, 0, input.tiles);
    return out.read(count);
  });
}

/** Sorts as a k-d tree would: on the column of most spread, with a power of two of blocks in the first part. */
function orderInSpace(order: Int32Array, points: Float32Array, width: number, keys: Float32Array): void {
  if (order.length <= BLOCK || width === 0) return;
  const column = mostSpread(order, points, width);
  for (const point of order) keys[point] = points[point * width + column];
  order.sort((one, other) => keys[one] - keys[other]);
  const first = BLOCK << (31 - Math.clz32(Math.ceil(order.length / BLOCK) - 1));
  orderInSpace(order.subarray(0, first), points, width, keys);
  orderInSpace(order.subarray(first), points, width, keys);
}

/** By the differences within a sample of pairs, which a few outliers sway less than they would a variance. */
function mostSpread(order: Int32Array, points: Float32Array, width: number): number {
  const spreads = new Float32Array(width);
  const half = order.length >> 1;
  for (let at = 0; at < half; at += Math.ceil(half / BLOCK)) {
    const one = order[at] * width;
    const other = order[half + ((at * 7) % half)] * width;
    for (let column = 0; column < width; column++)
      spreads[column] += Math.abs(points[one + column] - points[other + column]);
  }
  return argmax(spreads);
}

/**
 * For each column, the value of most of its points (Boyer and Moore's vote) or, if none is common, the mean. Distances do not
 * change when it is subtracted, and sparse columns get back the zeros that standardising took, which a search can skip.
 */
function commonValues(points: Float32Array, count: number, width: number): Float32Array {
  const common = new Float32Array(width);
  const leads = new Int32Array(width);
  const means = new Float64Array(width);
  for (let at = 0; at < points.length; ) {
    for (let column = 0; column < width; column++, at++) {
      if (leads[column] === 0) common[column] = points[at];
      leads[column] += 2 * +(points[at] === common[column]) - 1;
      means[column] += points[at] / count;
    }
  }
  return common.map((value, column) => (leads[column] > count / 50 ? value : means[column]));
}
