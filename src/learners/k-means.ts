import { range, takeRows } from "../core/arrays.js";
import { type Random, shuffle } from "../core/random.js";
import { Panel } from "../kernels/panel.js";
import { TILE, withScratch } from "../kernels/wasm.js";
import { closenessLayer } from "../shapes/layer.js";

/** Rows of equal width. */
export interface Points {
  values: Float32Array;
  rows: number;
  width: number;
}

export function takePoints(points: Points, rows: ArrayLike<number>): Points {
  return { values: takeRows(points.values, points.width, rows), rows: rows.length, width: points.width };
}

/** At most `count` rows, without replacement. */
export function samplePoints(points: Points, count: number, random: Random): Points {
  return takePoints(points, shuffle(range(points.rows), random).subarray(0, count));
}

/** Lloyd's algorithm (1982) from at most `count` random rows. A centre that loses all its rows stays where it was. */
export function kMeans(points: Points, count: number, rounds: number, random: Random): Points {
  const { values, rows, width } = points;
  const centres = samplePoints(points, count, random);
  for (let round = 0; round < rounds; round++) {
    const nearest = nearestCentres(points, centres);
    const sums = new Float64Array(centres.values.length);
    const sizes = new Int32Array(centres.rows);
    for (let row = 0; row < rows; row++) {
      sizes[nearest[row]]++;
      for (let column = 0; column < width; column++)
        sums[nearest[row] * width + column] += values[row * width + column];
    }
    for (let at = 0; at < sums.length; at++) {
      const size = sizes[Math.floor(at / width)];
      if (size > 0) centres.values[at] = sums[at] / size;
    }
  }
  return centres;
}

export function nearestCentres(points: Points, centres: Points): Uint16Array {
  return withScratch((workspace) => {
    const { kernels } = workspace;
    const { width } = points;
    const input = Panel.of(workspace, points.values, points.rows, width);
    const layer = closenessLayer(centres.values, centres.rows, 1);
    const [weights, bias] = [workspace.copy(layer.weights).byteOffset, workspace.copy(layer.bias).byteOffset];
    const closeness = new Panel(workspace, centres.rows, 1).address;
    const nearest = workspace.allocate(Uint16Array, input.tiles * TILE);
    for (let tile = 0; tile < input.tiles; tile++) {
      kernels.multiply(closeness, centres.rows, input.tileAddress(tile), width, weights, width, 1, bias, 1);
      kernels.writeVotes(nearest.byteOffset + tile * TILE * 2, 1, closeness, centres.rows, 1);
    }
    return nearest.slice(0, points.rows);
  });
}
