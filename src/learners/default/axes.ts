import { tally } from "../../core/arrays.js";
import { type Random, randomNormal } from "../../core/random.js";
import type { Dataset, Features } from "../../data/batch.js";
import { Panel } from "../../kernels/panel.js";
import { withScratch } from "../../kernels/wasm.js";
import { applyInputMap, mappedWidth } from "../../shapes/input-map.js";
import type { InputMap } from "../../shapes/models.js";

/** Keeps directions that hardly vary from being blown up. */
const WHITENING_RIDGE = 0.3;
const CHUNK_TILES = 8;

/** Projects a map onto its leading principal subspace, found by subspace iteration (Halko et al., 2011). */
export function onPrincipalAxes(map: InputMap, sample: Features, axes: number, random: Random): InputMap {
  const width = mappedWidth(map);
  const values = applyInputMap(map, sample);
  const means = removeMeans(values, width, new Int32Array(sample.rows), 1);
  return withScratch((workspace) => {
    const { kernels } = workspace;
    const input = Panel.of(workspace, values, sample.rows, width);
    const scores = new Panel(workspace, axes, input.tiles);
    const basis = workspace.floats(axes * width);
    for (let at = 0; at < basis.length; at++) basis[at] = randomNormal(random);
    for (let round = 0; round < 3; round++) {
      kernels.multiply(scores.address, axes, input.address, width, basis.byteOffset, width, 1, 0, input.tiles);
      basis.fill(0);
      for (let tile = 0; tile < input.tiles; tile += CHUNK_TILES) {
        const tiles = Math.min(CHUNK_TILES, input.tiles - tile);
        kernels.addCrossProducts(
          basis.byteOffset,
          scores.tileAddress(tile),
          axes,
          input.tileAddress(tile),
          width,
          tiles,
        );
      }
      orthonormalise(basis, width);
    }
    const bias = new Float32Array(product(basis, means, width)).map((mean) => -mean);
    return { ...map, projection: { weights: basis.slice(), bias, activation: "none" } };
  });
}

/** A projected map with only its first axes, which are the strongest. */
export function leadingAxes(map: InputMap, axes: number): InputMap {
  if (!map.projection) return map;
  const { weights, bias, activation } = map.projection;
  return {
    ...map,
    projection: { weights: weights.slice(0, axes * map.source.length), bias: bias.slice(0, axes), activation },
  };
}

/** Removes most of the correlation within classes and keeps each output's scale, so that small differences can count. */
export function whitened(map: InputMap, sample: Dataset): InputMap {
  const width = mappedWidth(map);
  const covariance = covarianceWithinClasses(map, sample);
  const scales = Float64Array.from({ length: width }, (_, at) => Math.sqrt(covariance[at * (width + 1)]) + 1e-3);
  const rowOf = (at: number) => Math.floor(at / width);
  const correlation = covariance.map((value, at) =>
    rowOf(at) === at % width ? 1 : value / (scales[rowOf(at)] * scales[at % width] * (1 + WHITENING_RIDGE)),
  );
  const matrix = inverseRoot(correlation, width).map((value, at) => (value * scales[rowOf(at)]) / scales[at % width]);
  const { weights, bias } = map.projection ?? { weights: identity(width), bias: new Float32Array(width) };
  return {
    ...map,
    projection: {
      weights: new Float32Array(product(matrix, weights, width)),
      bias: new Float32Array(product(matrix, bias, width)),
      activation: "none",
    },
  };
}

function covarianceWithinClasses(map: InputMap, sample: Dataset): Float64Array {
  const width = mappedWidth(map);
  const values = applyInputMap(map, sample);
  removeMeans(values, width, sample.y, sample.classCount);
  return withScratch((workspace) => {
    const { address, tiles } = Panel.of(workspace, values, sample.rows, width);
    const lower = workspace.floats(width * width);
    workspace.kernels.addCrossProducts(lower.byteOffset, address, width, address, width, tiles);
    return Float64Array.from(lower, (_, at) => {
      const [row, column] = [Math.floor(at / width), at % width];
      return lower[Math.max(row, column) * width + Math.min(row, column)] / sample.rows;
    });
  });
}

/** Centres each row on its class, in place, and returns the classes' means. */
function removeMeans(values: Float32Array, width: number, labels: Int32Array, classCount: number): Float64Array {
  const sizes = tally(labels, classCount);
  const means = new Float64Array(classCount * width);
  for (let row = 0; row < labels.length; row++) {
    const [own, share] = [labels[row] * width, 1 / sizes[labels[row]]];
    for (let column = 0; column < width; column++) means[own + column] += values[row * width + column] * share;
  }
  for (let row = 0; row < labels.length; row++) {
    for (let column = 0; column < width; column++) values[row * width + column] -= means[labels[row] * width + column];
  }
  return means;
}

/** The inverse square root of a well-conditioned correlation matrix, by the Newton-Schulz iteration (Higham, 1997). */
function inverseRoot(correlation: Float64Array, width: number): Float64Array {
  const unit = identity(width);
  let root: Float64Array = correlation.map((value) => value / width);
  let inverse = unit;
  for (let round = 0; round < 11; round++) {
    const step = product(inverse, root, width).map((value, at) => (3 * unit[at] - value) / 2);
    root = product(root, step, width);
    inverse = product(step, inverse, width);
  }
  return inverse.map((value) => value / Math.sqrt(width));
}

/** Gram-Schmidt over the rows. A row that adds no direction becomes zero. */
function orthonormalise(basis: Float32Array, width: number): void {
  for (let start = 0; start < basis.length; start += width) {
    const before = dotRows(basis, start, start, width);
    for (let earlier = 0; earlier < start; earlier += width) {
      const overlap = dotRows(basis, start, earlier, width);
      for (let column = 0; column < width; column++) basis[start + column] -= overlap * basis[earlier + column];
    }
    const after = dotRows(basis, start, start, width);
    const scale = after > 1e-9 * before ? 1 / Math.sqrt(after) : 0;
    for (let column = 0; column < width; column++) basis[start + column] *= scale;
  }
}

function dotRows(matrix: Float32Array, first: number, second: number, width: number): number {
  let total = 0;
  for (let column = 0; column < width; column++) total += matrix[first + column] * matrix[second + column];
  return total;
}

/** The product of two row-major matrices, where `inner` is the first one's width. */
function product(left: ArrayLike<number>, right: ArrayLike<number>, inner: number): Float64Array {
  const [rows, columns] = [left.length / inner, right.length / inner];
  const result = new Float64Array(rows * columns);
  for (let row = 0; row < rows; row++) {
    for (let step = 0; step < inner; step++) {
      const weight = left[row * inner + step];
      for (let column = 0; column < columns; column++)
        result[row * columns + column] += weight * right[step * columns + column];
    }
  }
  return result;
}

function identity(width: number): Float64Array {
  return Float64Array.from({ length: width * width }, (_, at) => Number(at % (width + 1) === 0));
}
