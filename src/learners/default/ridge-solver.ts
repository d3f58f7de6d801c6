import { range, takeRows } from "../../core/arrays.js";
import { Panel } from "../../kernels/panel.js";
import { TILE, type Workspace } from "../../kernels/wasm.js";
import { radialBasis } from "../../shapes/kernel.js";
import { type Points, takePoints } from "../k-means.js";

export interface Problem {
  points: Points;
  labels: Int32Array;
  classCount: number;
  landmarks: Points;
}

const CHUNK_TILES = 8;

/** The normal equations of some rows: kernel values times themselves (lower triangle), and summed by class. */
export interface Sums {
  gram: Float32Array;
  byClass: Float32Array;
}

/** Least squares from kernel values to class indicators, for one kernel width. */
export class RidgeSolver {
  private readonly expand: ReturnType<typeof radialBasis>;
  private readonly input: Panel;
  private readonly values: Panel;
  /** The kernel between landmarks, which measures a solution's roughness. */
  private readonly roughness: Float32Array;

  constructor(
    private readonly workspace: Workspace,
    private readonly problem: Problem,
    gamma: number,
  ) {
    const { landmarks } = problem;
    this.expand = radialBasis(workspace, landmarks.values, landmarks.rows, gamma);
    this.input = new Panel(workspace, landmarks.width, CHUNK_TILES);
    this.values = new Panel(workspace, landmarks.rows, CHUNK_TILES);
    this.roughness = new Float32Array(landmarks.rows ** 2);
    this.eachChunk(landmarks, range(landmarks.rows), (first, count) => this.values.read(count, this.roughness, first));
  }

  sum(rows: Int32Array): Sums {
    const { values, workspace } = this;
    const size = values.width;
    const gram = workspace.floats(size * size);
    const byClass = new Float32Array(this.problem.classCount * size);
    const labels = takeRows(this.problem.labels, 1, rows);
    this.eachChunk(this.problem.points, rows, (first, count, tiles) => {
      for (let row = 0; row < tiles * TILE; row++) {
        const start = values.indexOf(row, 0);
        if (row >= count) for (let at = 0; at < size; at++) values.values[start + at * TILE] = 0;
        else
          for (let at = 0, to = labels[first + row] * size; at < size; at++)
            byClass[to + at] += values.values[start + at * TILE];
      }
      workspace.kernels.addCrossProducts(gram.byteOffset, values.address, size, values.address, size, tiles);
    });
    return { gram, byClass };
  }

  /** Weights, classes × landmarks, from the rows behind all of `sums`. */
  solve(sums: Sums[], ridge: number): Float32Array {
    const size = this.values.width;
    return this.workspace.borrow((workspace) => {
      const total = workspace.floats(size * size);
      const sides = workspace.allocate(Float64Array, this.problem.classCount * size);
      for (const { gram, byClass } of sums) {
        workspace.kernels.addScaled(total.byteOffset, gram.byteOffset, size * size, 1);
        for (let at = 0; at < sides.length; at++) sides[at] += byClass[at];
      }
      const matrix = workspace.allocate(Float64Array, size * size);
      for (let row = 0; row < size; row++) {
        for (let at = row * size; at <= row * size + row; at++) matrix[at] = total[at] + ridge * this.roughness[at];
        // Covers the rounding in single-precision sums.
        matrix[row * size + row] *= 1 + 2e-5;
      }
      workspace.kernels.solveSymmetric(matrix.byteOffset, size, sides.byteOffset, this.problem.classCount);
      return new Float32Array(sides);
    });
  }

  /** Outputs, rows × classes. */
  apply(weights: Float32Array, rows: Int32Array): Float32Array {
    const { values } = this;
    const { classCount, points } = this.problem;
    return this.workspace.borrow((workspace) => {
      const result = new Float32Array(rows.length * classCount);
      const outputs = new Panel(workspace, classCount, CHUNK_TILES);
      const stored = workspace.copy(weights).byteOffset;
      this.eachChunk(points, rows, (first, count, tiles) => {
        workspace.kernels.multiply(
          outputs.address,
          classCount,
          values.address,
          values.width,
          stored,
          values.width,
          1,
          0,
          tiles,
        );
        outputs.read(count, result, first);
      });
      return result;
    });
  }

  private eachChunk(
    points: Points,
    rows: Int32Array,
    visit: (first: number, count: number, tiles: number) => void,
  ): void {
    for (let first = 0; first < rows.length; first += CHUNK_TILES * TILE) {
      const chunk = takePoints(points, rows.subarray(first, first + CHUNK_TILES * TILE));
      const tiles = Math.ceil(chunk.rows / TILE);
      this.input.write(chunk.values, chunk.rows);
      for (let tile = 0; tile < tiles; tile++) this.expand(this.values.tileAddress(tile), this.input, tile);
      visit(first, chunk.rows, tiles);
    }
  }
}
