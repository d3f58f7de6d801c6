import { clamp, range, takeRows } from "../../core/arrays.js";
import { Panel } from "../../kernels/panel.js";
import { TILE, type Workspace, withScratch } from "../../kernels/wasm.js";

const TOLERANCE = 0.001;
/** Smaller problems are not worth shrinking. */
const LEAST_TO_SHRINK = 200;
const MOST_CACHED_FLOATS = 2 ** 24;

export interface SvmProblem {
  /** Row-major. */
  points: Float32Array;
  width: number;
  /** +1 or −1 for each row. */
  signs: Int8Array;
  /** For the kernel exp(−gamma · squared distance). Without it the kernel is linear. */
  gamma?: number;
}

/** The decision value of x is `bias` + Σ weights[row] · kernel(row, x). */
export interface SvmSolution {
  weights: Float64Array;
  bias: number;
}

/**
 * A two-class soft-margin SVM with cost 1, by sequential minimal optimisation with the second-order choice of pairs that
 * LIBSVM uses: Fan, Chen and Lin, "Working set selection using second order information" (2005). Kernel values are single
 * precision. Shrinking solves a compacted copy of the rows still in play, then brings the others up to date.
 */
export function solveSvm(problem: SvmProblem): SvmSolution {
  const { signs } = problem;
  return withScratch((workspace) => {
    const state = {
      rows: range(signs.length),
      weights: new Float64Array(signs.length),
      residuals: Float32Array.from(signs),
    };
    const solver = new Solver(workspace, problem);
    solver.solve(state, TOLERANCE);
    return { weights: state.weights, bias: solver.biasOf(state) };
  });
}

/** Σ weights[row] · points[row]: the normal of a linear machine. */
export function weightedSum(
  points: Float32Array,
  width: number,
  weights: Float64Array,
  rows: Int32Array,
): Float32Array {
  const total = new Float64Array(width);
  for (let at = 0; at < rows.length; at++) {
    const weight = weights[at];
    if (weight === 0) continue;
    for (let column = 0, from = rows[at] * width; column < width; column++)
      total[column] += weight * points[from + column];
  }
  return Float32Array.from(total);
}

/** Some of the problem's rows. A residual is a row's sign less its decision value, the bias aside. */
interface State {
  rows: Int32Array;
  weights: Float64Array;
  residuals: Float32Array;
}

class Solver {
  private readonly points: Float32Array;
  private readonly norms: Float32Array;
  private readonly scratch: number;
  /** As in LIBSVM, a problem that will not converge is cut short. */
  private stepsLeft: number;

  constructor(
    private readonly workspace: Workspace,
    private readonly problem: SvmProblem,
  ) {
    const { points, width, signs } = problem;
    this.points = workspace.copy(points);
    this.norms = new Float32Array(signs.length);
    for (let row = 0; row < signs.length; row++) {
      let norm = 0;
      for (let at = row * width, end = at + width; at < end; at++) norm += points[at] * points[at];
      this.norms[row] = norm;
    }
    this.scratch = workspace.ints(2 * width + 2).byteOffset;
    this.stepsLeft = Math.max(10_000_000, 100 * signs.length);
  }

  /** Updates `state` in place. */
  solve(state: State, tolerance: number): void {
    this.workspace.borrow(() => {
      const step = this.stepper(state, tolerance);
      const interval = clamp(state.rows.length >> 1, 100, 1000);
      for (let steps = interval; this.stepsLeft > 0; ) {
        this.stepsLeft -= steps;
        const violation = step(steps);
        if (!(violation >= tolerance)) return;
        const isActive = this.activeRows(state);
        const active = range(isActive.length).filter((at) => isActive[at]);
        const shrinks = state.rows.length >= LEAST_TO_SHRINK && active.length <= 0.6 * state.rows.length;
        if (shrinks) this.solvePart(state, active, isActive, Math.max(tolerance, violation / 10));
        steps = shrinks ? 10 : interval;
      }
    });
  }

  /** The mean residual of the rows on the margin or, if there are none, the middle of the range that is left. */
  biasOf(state: State): number {
    const onMargin = state.residuals.filter((_, at) => this.canRise(state, at) && this.canFall(state, at));
    if (onMargin.length > 0) return onMargin.reduce((total, residual) => total + residual) / onMargin.length;
    const ends = this.extremes(state).filter(Number.isFinite);
    return ends.reduce((total, end) => total + end / ends.length, 0);
  }

  private solvePart(state: State, active: Int32Array, isActive: Uint8Array, tolerance: number): void {
    const part = partOf(state, active);
    this.solve(part, tolerance);
    const changes = part.weights.map((weight, at) => weight - state.weights[active[at]]);
    const resting = range(isActive.length).filter((at) => !isActive[at]);
    const residuals = this.residualsAfter(partOf(state, resting), part.rows, changes);
    for (let at = 0; at < resting.length; at++) state.residuals[resting[at]] = residuals[at];
    for (let at = 0; at < active.length; at++) {
      state.weights[active[at]] = part.weights[at];
      state.residuals[active[at]] = part.residuals[at];
    }
  }

  private residualsAfter(resting: State, changed: Int32Array, changes: Float64Array): Float32Array {
    const { width, gamma, points } = this.problem;
    return this.workspace.borrow((workspace) => {
      const residuals = workspace.copy(resting.residuals);
      const row = workspace.floats(residuals.length).byteOffset;
      this.layOut(resting.rows).use();
      const subtract = (query: number, weight: number) =>
        workspace.kernels.subtractKernelRow(residuals.byteOffset, row, query, weight);
      if (gamma === undefined) subtract(workspace.copy(weightedSum(points, width, changes, changed)).byteOffset, 1);
      else
        for (const [at, change] of changes.entries()) if (change !== 0) subtract(this.addressOf(changed[at]), change);
      return residuals.slice();
    });
  }

  private addressOf(row: number): number {
    return this.points.byteOffset + row * this.problem.width * 4;
  }

  /** Copies rows into a panel. `use` makes it the one that kernel rows run over. */
  private layOut(rows: Int32Array): { norms: Float32Array; use(): void } {
    const { workspace } = this;
    const { width, gamma, points, signs } = this.problem;
    const panel = Panel.of(
      workspace,
      rows.length === signs.length ? points : takeRows(points, width, rows),
      rows.length,
      width,
    );
    const norms = workspace.copy(takeRows(this.norms, 1, rows));
    const use = () =>
      workspace.kernels.useSvmPoints(panel.address, norms.byteOffset, panel.tiles, width, gamma ?? 0, this.scratch);
    return { norms, use };
  }

  /** Gives a function that takes some steps on `state` and returns the violation that is left. */
  private stepper(state: State, tolerance: number): (steps: number) => number {
    const { workspace } = this;
    const count = state.rows.length;
    const padded = Math.ceil(count / TILE) * TILE;
    const { norms, use } = this.layOut(state.rows);
    const diagonal = this.problem.gamma === undefined ? norms : workspace.floats(padded).fill(1);
    const limits = workspace.copy(Float64Array.from(state.rows, (row) => this.problem.signs[row]));
    const weights = workspace.allocate(Float64Array, count);
    const residuals = workspace.floats(count);
    const rising = workspace.floats(padded).fill(Number.NEGATIVE_INFINITY);
    const falling = workspace.floats(padded).fill(Number.POSITIVE_INFINITY);
    const arrays = [weights, limits, residuals, rising, falling, diagonal, this.createCache(padded)];
    return (steps) => {
      weights.set(state.weights);
      residuals.set(state.residuals);
      for (let at = 0; at < count; at++) {
        rising[at] = this.canRise(state, at) ? 0 : Number.NEGATIVE_INFINITY;
        falling[at] = this.canFall(state, at) ? 0 : Number.POSITIVE_INFINITY;
      }
      use();
      const violation = workspace.kernels.stepSvm(...arrays.map((array) => array.byteOffset), steps, tolerance);
      state.weights.set(weights);
      state.residuals.set(residuals);
      return violation;
    };
  }

  /** Rows of a narrow table are computed about as fast as they are fetched, so the cache grows with the width. */
  private createCache(rowLength: number): Int32Array {
    const { workspace } = this;
    const floats = Math.min(MOST_CACHED_FLOATS, this.problem.width * 2 ** 16);
    const slots = clamp(Math.floor(floats / rowLength), 2, rowLength);
    const [rows, rowOf, pointOf] = [slots * rowLength, rowLength, slots].map(
      (words) => workspace.ints(words).byteOffset,
    );
    return workspace.copy(Int32Array.of(rows, slots, 0, rowOf, pointOf));
  }

  /** 0 for a row at a bound that no pair would now move. */
  private activeRows(state: State): Uint8Array {
    const [highest, lowest] = this.extremes(state);
    const isActive = new Uint8Array(state.rows.length);
    for (let at = 0; at < isActive.length; at++) {
      const residual = state.residuals[at];
      isActive[at] = +(
        (this.canRise(state, at) && residual >= lowest) ||
        (this.canFall(state, at) && residual <= highest)
      );
    }
    return isActive;
  }

  /** The greatest residual of a weight that can rise, and the least of one that can fall. At the optimum they meet. */
  private extremes(state: State): [number, number] {
    let highest = Number.NEGATIVE_INFINITY;
    let lowest = Number.POSITIVE_INFINITY;
    for (let at = 0; at < state.rows.length; at++) {
      if (state.residuals[at] > highest && this.canRise(state, at)) highest = state.residuals[at];
      if (state.residuals[at] < lowest && this.canFall(state, at)) lowest = state.residuals[at];
    }
    return [highest, lowest];
  }

  private canRise({ rows, weights }: State, at: number): boolean {
    return weights[at] < Math.max(0, this.problem.signs[rows[at]]);
  }

  private canFall({ rows, weights }: State, at: number): boolean {
    return weights[at] > Math.min(0, this.problem.signs[rows[at]]);
  }
}

function partOf({ rows, weights, residuals }: State, places: Int32Array): State {
  return {
    rows: takeRows(rows, 1, places),
    weights: takeRows(weights, 1, places),
    residuals: takeRows(residuals, 1, places),
  };
}
