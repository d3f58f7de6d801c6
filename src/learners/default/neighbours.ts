import { clamp, range, takeRows } from "../../core/arrays.js";
import { createRandom, type Random, shuffle } from "../../core/random.js";
import type { Dataset } from "../../data/batch.js";
import { Panel } from "../../kernels/panel.js";
import { TILE, withScratch } from "../../kernels/wasm.js";
import { compileCells } from "../../shapes/cells.js";
import { applyInputMap, mappedWidth } from "../../shapes/input-map.js";
import type { CellsModel } from "../../shapes/models.js";
import { Program } from "../../shapes/program.js";
import { kMeans, type Points, samplePoints, takePoints } from "../k-means.js";
import type { Fit, Learner } from "../learner.js";
import { distanceViews } from "./embedding.js";

/** Multiplications in one record's search. */
const SEARCH_COST = 5000;
const MOST_CELLS = 160;
/** How many cells hold a point, on average, so that a record near a border still finds its neighbours. */
const OVERLAP = 6;
const LEAST_OVERLAP = 2.5;

/** Close to one nearest neighbour. It shares its table and its search with `neighbours`. */
export const nearest: Learner = {
  name: "nearest",
  holdsOut: true,
  fit: (data, seed) => fitCells(data, seed, 3),
};

/** Sixteen near neighbours: the nearest of each of sixteen disjoint subsamples (bagged 1-NN; Biau et al., 2010). */
export const neighbours: Learner = {
  name: "neighbours",
  holdsOut: true,
  fit: (data, seed) => fitCells(data, seed, 0.5),
};

function fitCells(data: Dataset, seed: string, power: number): Fit {
  const random = createRandom(`${seed}:cells`);
  const input = distanceViews(data, seed).white;
  const width = mappedWidth(input);
  const cellSize = TILE * Math.ceil(Math.min(data.rows || 1, clamp(SEARCH_COST / width, 192, 512)) / TILE);
  const stored = shuffle(range(data.rows), random).subarray(0, Math.floor((MOST_CELLS * cellSize) / LEAST_OVERLAP));
  const points = takePoints({ values: applyInputMap(input, data), rows: data.rows, width }, stored);
  const cellCount = points.rows <= cellSize ? 1 : Math.min(MOST_CELLS, Math.ceil((points.rows * OVERLAP) / cellSize));
  const centres = kMeans(samplePoints(points, cellCount * 40, random), cellCount, 6, random);
  const model: CellsModel = {
    shape: "cells",
    input,
    points: points.values,
    labels: takeRows(data.y, 1, stored),
    centres: centres.values,
    members: fillCells(points, centres, cellSize, random),
    cellSize,
    power,
  };
  const heldOut = withScratch((workspace) => {
    const program = new Program(workspace, data.levels, data.classCount);
    const exclusion = { pointGroups: takeRows(data.groups, 1, stored), rowGroups: data.groups };
    return program.collect(data, compileCells(program, model, exclusion));
  });
  return { model, heldOut };
}

/** Each cell takes its own points, and then those whose own centre is least nearer. */
function fillCells(points: Points, centres: Points, cellSize: number, random: Random): Int32Array {
  const members = new Int32Array(Math.max(1, centres.rows) * cellSize).fill(-1);
  return withScratch((workspace) => {
    const { kernels } = workspace;
    const panel = Panel.of(workspace, points.values, points.rows, points.width);
    const queries = workspace.copy(centres.values).byteOffset;
    const distances = workspace.floats(panel.tiles * TILE);
    const measure = (centre: number) =>
      kernels.squaredDistances(
        distances.byteOffset,
        queries + centre * points.width * 4,
        panel.address,
        points.width,
        panel.tiles,
      );
    const least = new Float32Array(points.rows).fill(Number.POSITIVE_INFINITY);
    for (let centre = 0; centre < centres.rows; centre++) {
      measure(centre);
      for (let point = 0; point < points.rows; point++) least[point] = Math.min(least[point], distances[point]);
    }
    const found = workspace.ints(distances.length);
    for (let centre = 0; centre < centres.rows; centre++) {
      measure(centre);
      for (let point = 0; point < points.rows; point++) distances[point] -= least[point];
      distances.fill(Number.POSITIVE_INFINITY, points.rows);
      const within = (limit: number) =>
        kernels.listAtMost(found.byteOffset, distances.byteOffset, distances.length, limit);
      let limit = 1e-3;
      while (within(limit) < Math.min(cellSize, points.rows) && limit < 1e30) limit *= 1.5;
      const chosen = found.slice(0, within(limit)).sort((a, b) => distances[a] - distances[b] || a - b);
      members.set(shuffle(chosen.subarray(0, cellSize), random), centre * cellSize);
    }
    return members;
  });
}
