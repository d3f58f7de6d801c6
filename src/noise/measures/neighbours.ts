import { range } from "../../core/arrays.js";
import { InputError } from "../../core/errors.js";
import { type Dataset, takeDataset } from "../../data/batch.js";
import { Panel } from "../../kernels/panel.js";
import { TILE, Workspace } from "../../kernels/wasm.js";
import { referenceSize, sampleByClass } from "../../pool/reference.js";
import type { CleanData } from "../clean-data.js";
import type { LabelledRows } from "../parts.js";
import { hasGap, type Measure, measure, perCompleteRow } from "./measure.js";

/** Bounds rows × stored rows × (width + `SCAN_COST`): about two seconds of search. */
const SEARCH_BUDGET = 2 ** 33;
/** Looking at a distance costs as much as this many more features do. */
const SCAN_COST = 8;
/** Distances that are equal in decimals differ a little in single precision. One is nearer only if below this share. */
const CLEARLY = 1 - 5e-5;

/** The clean rows that have no gap; or a sample of them, where searching them all for every row would be slow. */
export function completeRows(clean: CleanData): Dataset {
  return clean.remember("complete rows", () => {
    const { data } = clean;
    const rows = range(data.rows).filter((row) => !hasGap(data, row));
    if (rows.length < 2) {
      throw new InputError(
        "it needs rows with no gaps, and found fewer than 2. Leave sparse columns out with --ignore.",
      );
    }
    const width = data.levels.length;
    const size = Math.max(referenceSize(width), SEARCH_BUDGET / data.rows / (width + SCAN_COST));
    return sampleByClass(takeDataset(data, rows), size, "neighbours");
  });
}

/** Exact Euclidean search among `completeRows`, on unscaled attributes. */
export class Neighbours {
  readonly stored: Dataset;
  private readonly workspace = new Workspace();
  private readonly points: Panel;
  private readonly query: Float32Array;
  private readonly squares: Float32Array;

  static of(clean: CleanData): Neighbours {
    return clean.remember("neighbours", () => new Neighbours(completeRows(clean)));
  }

  private constructor(stored: Dataset) {
    this.stored = stored;
    this.points = Panel.of(this.workspace, stored.x, stored.rows, stored.levels.length);
    this.query = this.workspace.floats(stored.levels.length);
    this.squares = this.workspace.floats(this.points.tiles * TILE).subarray(0, stored.rows);
  }

  /** Squared distances to each stored row. The next call overwrites them. */
  distances({ x }: LabelledRows, row: number): Float32Array {
    const { query, squares, points } = this;
    query.set(x.subarray(row * query.length, (row + 1) * query.length));
    this.workspace.kernels.squaredDistances(
      squares.byteOffset,
      query.byteOffset,
      points.address,
      points.width,
      points.tiles,
    );
    return squares;
  }

  /** The stored row that the last query is a replay of: the first with its features and label. −1 if there is none. */
  twin(label: number): number {
    let at = this.squares.indexOf(0);
    while (at >= 0 && this.stored.y[at] !== label) at = this.squares.indexOf(0, at + 1);
    return at;
  }

  /** The last query's `count` nearest stored rows that pass the test, nearest first. Ties go to the earlier row. */
  nearest(count: number, isAllowed: (stored: number) => boolean): number[] {
    const { squares } = this;
    const found: number[] = [];
    let limit = Number.NaN;
    for (let at = 0; at < squares.length; at++) {
      if (squares[at] >= limit || !isAllowed(at)) continue;
      let place = found.length;
      while (place > 0 && squares[at] < CLEARLY * squares[found[place - 1]]) place--;
      found.splice(place, 0, at);
      if (found.length > count) found.pop();
      if (found.length === count) limit = CLEARLY * squares[found[count - 1]];
    }
    return found;
  }
}

/** Eq. 2 of Sáez (2022): the distance to the nearest other row of its class ÷ that to the nearest of another class. */
export function borderRatio(clean: CleanData): Measure {
  const search = Neighbours.of(clean);
  const { y } = search.stored;
  const ratioOf = (rows: LabelledRows, row: number) => {
    const squares = search.distances(rows, row);
    const label = rows.y[row];
    let [own, other, hasTwin] = [Number.POSITIVE_INFINITY, Number.POSITIVE_INFINITY, false];
    for (let at = 0; at < squares.length; at++) {
      const square = squares[at];
      if (square >= own && square >= other) continue;
      if (y[at] !== label) other = Math.min(other, square);
      else if (square === 0 && !hasTwin) hasTwin = true;
      else own = Math.min(own, square);
    }
    return own === other ? 1 : Math.sqrt(own / other);
  };
  return clean.remember("ratio", () =>
    measure(clean.data, (rows) => perCompleteRow(rows, (row) => ratioOf(rows, row))),
  );
}

/** Eq. 5 of Sáez (2022): how many other stored rows have this one among their k nearest, or would have. */
export function hubness(clean: CleanData, k: number): Measure {
  return clean.remember(`hubness/${k}`, () => {
    if (clean.learners.hubness) return measure(clean.data, clean.learners.hubness(clean.data, k));
    const search = Neighbours.of(clean);
    const { stored } = search;
    const lastNeighbours = new Int32Array(stored.rows);
    const reaches = new Float32Array(stored.rows).map((_, row) => {
      const squares = search.distances(stored, row);
      lastNeighbours[row] = search.nearest(k, (other) => other !== row).at(-1) as number;
      return squares[lastNeighbours[row]];
    });
    const countFor = (rows: LabelledRows, row: number) => {
      const squares = search.distances(rows, row);
      const twin = search.twin(rows.y[row]);
      const position = twin < 0 ? stored.rows : twin;
      let count = 0;
      for (let at = 0; at < squares.length; at++) {
        if (CLEARLY * squares[at] > reaches[at] || at === twin) continue;
        if (squares[at] < CLEARLY * reaches[at] || position <= lastNeighbours[at]) count++;
      }
      return count;
    };
    return measure(clean.data, (rows) => perCompleteRow(rows, (row) => countFor(rows, row)));
  });
}
