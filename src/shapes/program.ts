import { isDeepStrictEqual } from "node:util";
import { clamp } from "../core/arrays.js";
import type { Features } from "../data/batch.js";
import { Panel } from "../kernels/panel.js";
import { type Kernels, TILE, tilesFor, type Workspace } from "../kernels/wasm.js";

/** The rows now in the panels: `first` to `first + rows` of `features`. */
export interface Block {
  features: Features;
  first: number;
  rows: number;
  tiles: number;
}

/** Enough records to pay for fetching a tree, and few enough to stay in the cache. */
const MOST_TILES = 64;
const PANEL_FLOATS = 2 ** 17;

/** Models compiled to a list of kernel calls over panels. `run` feeds it rows, a block at a time. */
export class Program {
  readonly kernels: Kernels;
  /** The encoded features. */
  readonly raw: Panel;
  private readonly steps: ((block: Block) => void)[] = [];
  private readonly built: { key: unknown; result: unknown }[] = [];

  constructor(
    readonly workspace: Workspace,
    readonly levels: Int32Array,
    readonly classCount: number,
  ) {
    this.kernels = workspace.kernels;
    const tiles = clamp(Math.floor(PANEL_FLOATS / TILE / Math.max(levels.length, classCount)), 1, MOST_TILES);
    this.raw = new Panel(workspace, levels.length, tiles);
  }

  /** The most rows in a block. */
  get capacity(): number {
    return this.raw.tiles * TILE;
  }

  panel(width: number): Panel {
    return new Panel(this.workspace, width, this.raw.tiles);
  }

  /** Steps run in the order in which they were added. */
  add(step: (block: Block) => void): void {
    this.steps.push(step);
  }

  /** Builds once for equal keys, so that members with the same input map or search share its work. */
  shared<Result>(key: unknown, build: () => Result): Result {
    const found = this.built.find((entry) => isDeepStrictEqual(entry.key, key));
    if (found) return found.result as Result;
    const result = build();
    this.built.push({ key, result });
    return result;
  }

  run(features: Features, afterBlock: (block: Block) => void): void {
    const { width } = this.raw;
    for (let first = 0; first < features.rows; first += this.capacity) {
      const rows = Math.min(this.capacity, features.rows - first);
      const block = { features, first, rows, tiles: tilesFor(rows) };
      this.raw.write(features.x.subarray(first * width, (first + rows) * width), rows);
      for (const step of this.steps) step(block);
      afterBlock(block);
    }
  }

  /** Runs, and gathers one panel as a row-major matrix. */
  collect(features: Features, panel: Panel): Float32Array {
    const result = new Float32Array(features.rows * panel.width);
    this.run(features, ({ first, rows }) => panel.read(rows, result, first));
    return result;
  }
}
