import { Panel } from "../kernels/panel.js";
import { TILE } from "../kernels/wasm.js";
import { compileInput } from "./input-map.js";
import { compileLink } from "./layer.js";
import type { NeighboursModel } from "./models.js";
import type { Program } from "./program.js";

/** R's `class::knn` counts distances this close to the least as ties. */
const TIE_TOLERANCE = 1e-4;

export function compileNeighbours(program: Program, model: NeighboursModel): Panel {
  const { workspace, kernels } = program;
  const input = compileInput(program, model.input);
  const count = model.labels.length;
  const points = Panel.of(workspace, model.points, count, input.width);
  const queries = workspace.floats(program.capacity * input.width).byteOffset;
  const distances = workspace.floats(points.tiles * TILE);
  const found = workspace.ints(distances.length);
  const votes = program.panel(program.classCount);

  function nearest(query: number): Int32Array {
    kernels.squaredDistances(distances.byteOffset, query, points.address, input.width, points.tiles);
    distances.fill(Number.POSITIVE_INFINITY, count);
    const limit =
      model.voting === "ties"
        ? kernels.least(distances.byteOffset, distances.length) * (1 + TIE_TOLERANCE)
        : boundOnNearest(model.k);
    const length = kernels.listAtMost(found.byteOffset, distances.byteOffset, distances.length, limit);
    const listed = found.subarray(0, Math.min(length, count));
    if (model.voting === "ties") return listed;
    return listed.sort((a, b) => distances[a] - distances[b] || a - b).subarray(0, model.k);
  }

  /** The greatest of k parts' least distances is no less than the k-th least of all. */
  function boundOnNearest(k: number): number {
    const part = Math.floor(count / TILE / k) * TILE;
    if (part === 0) return Number.POSITIVE_INFINITY;
    let bound = 0;
    for (let at = 0; at < k; at++) bound = Math.max(bound, kernels.least(distances.byteOffset + at * part * 4, part));
    return bound;
  }

  program.add(({ rows }) => {
    kernels.unpackRows(queries, input.address, rows, input.width);
    votes.values.fill(0);
    for (let row = 0; row < rows; row++) {
      for (const point of nearest(queries + row * input.width * 4))
        votes.values[votes.indexOf(row, model.labels[point])]++;
    }
  });
  return compileLink(program, "share", votes);
}
