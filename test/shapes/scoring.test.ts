import fc from "fast-check";
import { expect, test } from "vitest";
import { range } from "../../src/core/arrays.js";
import { createRandom, randomBelow, randomNormal } from "../../src/core/random.js";
import { takeFeatures } from "../../src/data/batch.js";
import { withScratch } from "../../src/kernels/wasm.js";
import { DEFAULT_LEARNERS } from "../../src/learners/default/index.js";
import { applyInputMap, buildInputMap } from "../../src/shapes/input-map.js";
import { predict } from "../../src/shapes/predict.js";
import { datasetOf, mixed } from "../learners/datasets.js";

// Each kernel is held against the plain arithmetic that its shape's type describes.

const sizes = fc.record({
  seed: fc.nat(),
  rows: fc.integer({ min: 1, max: 70 }),
  width: fc.integer({ min: 1, max: 9 }),
  classes: fc.integer({ min: 2, max: 11 }),
});

function forAllSizes(check) {
  const property = fc.property(sizes, ({ seed, rows, width, classes }) => {
    const random = createRandom(seed);
    const normals = (length) => Float32Array.from({ length }, () => randomNormal(random));
    const table = Array.from({ length: rows }, () => [...normals(width)]);
    const input = buildInputMap(Array.from({ length: width }, (_, source) => ({ source })));
    const features = datasetOf(table, [0]);
    const expectChances = (model, outputsOf) =>
      expectClose(predict({ input, ...model }, features, classes), table.flatMap(outputsOf));
    check({ random, normals, width, classes, expectChances });
  });
  fc.assert(property, { seed: 1, numRuns: 40 });
}

function expectClose(actual, expected) {
  expect(actual).toHaveLength(expected.length);
  expect(Math.max(...expected.map((value, at) => Math.abs(value - actual[at])))).toBeLessThan(2e-4);
}

const total = (values) => values.reduce((sum, value) => sum + value, 0);
const share = (values) => values.map((value) => value / total(values));
const softmax = (values) => share(values.map(Math.exp));
const affine = (weights, bias, values) =>
  [...bias].map((start, out) => start + total(values.map((value, at) => value * weights[out * values.length + at])));
const squaredDistance = (row, points, point) =>
  total(row.map((value, at) => (value - points[point * row.length + at]) ** 2));

test("layers", () => {
  forAllSizes(({ normals, width, classes, expectChances }) => {
    const hidden = { weights: normals(5 * width), bias: normals(5), activation: "relu" };
    const last = { weights: normals(classes * 5), bias: normals(classes), activation: "none" };
    expectChances({ shape: "layers", layers: [hidden, last], link: "softmax" }, (row) => {
      const units = affine(hidden.weights, hidden.bias, row).map((value) => Math.max(0, value));
      return softmax(affine(last.weights, last.bias, units));
    });
  });
});

test("a kernel expansion", () => {
  forAllSizes(({ normals, width, classes, expectChances }) => {
    const model = { landmarks: normals(7 * width), weights: normals(classes * 7), bias: normals(classes), gamma: 0.3 };
    expectChances({ shape: "kernel", ...model, link: "softmax" }, (row) => {
      const values = [...range(7)].map((at) => Math.exp(-0.3 * squaredDistance(row, model.landmarks, at)));
      return softmax(affine(model.weights, model.bias, values));
    });
  });
});

test.each(["softmax", "share"])("trees of uneven depth, under %s", (link) => {
  forAllSizes(({ random, normals, width, classes, expectChances }) => {
    const [feature, child, roots] = [[], [], []];
    for (let tree = 0; tree < 3; tree++) {
      roots.push(feature.length);
      for (let size = feature.length + 1; feature.length < size; ) {
        const splits = size < roots[tree] + 40 && random() < 0.7;
        feature.push(splits ? randomBelow(width, random) : -1);
        child.push(splits ? size : randomBelow(6, random));
        if (splits) size += 2;
      }
    }
    const threshold = normals(feature.length);
    const leaves = Float32Array.from([...range(6)].flatMap(() => softmax([...normals(classes)])));
    const bias = normals(classes).map(Math.abs);
    const nodes = { roots: Int32Array.from(roots), feature: Int32Array.from(feature), child: Int32Array.from(child) };
    expectChances({ shape: "trees", ...nodes, threshold, leaves, leafWidth: classes, bias, link }, (row) => {
      const walk = (node) =>
        feature[node] < 0 ? child[node] : walk(child[node] + +(row[feature[node]] > threshold[node]));
      const sums = [...bias].map(
        (start, label) => start + total(roots.map((root) => leaves[walk(root) * classes + label])),
      );
      return link === "share" ? share(sums) : softmax(sums);
    });
  });
});

test("many trees over few cuts, which are walked four levels at a step, with dense or sparse leaves", () => {
  const shapes = fc.record({
    seed: fc.nat(),
    rows: fc.constantFrom(1, 63, 130, 1100),
    width: fc.constantFrom(1, 16, 17, 32, 33, 64, 65),
    cutCount: fc.constantFrom(1, 16, 17, 255, 256),
    depth: fc.constantFrom(0, 3, 4, 8, 9, 21),
    leafWidth: fc.integer({ min: 1, max: 3 }),
  });
  const property = fc.property(shapes, ({ seed, rows, width, cutCount, depth, leafWidth }) => {
    const random = createRandom(seed);
    const [feature, threshold, child] = [[], [], []];
    const addNode = () => feature.push(-1) - 1;
    const grow = (node, left) => {
      const splits = left > 0 && random() < (depth - left < 5 ? 0.9 : 0.55);
      threshold[node] = randomBelow(cutCount, random) - 3;
      child[node] = splits ? addNode() : randomBelow(50, random);
      if (!splits) return node;
      feature[node] = randomBelow(width, random);
      for (const next of [child[node], addNode()]) grow(next, left - 1);
      return node;
    };
    const roots = range(50).map(() => grow(addNode(), depth));
    const leaves = Float32Array.from({ length: 50 * leafWidth }, () => 1 + randomBelow(9, random));
    const leafClasses = leafWidth < 3 ? Uint16Array.from(leaves, () => randomBelow(3, random)) : undefined;
    // Values fall on the cuts, between them and beyond both ends.
    const table = Array.from({ length: rows }, () =>
      Array.from({ length: width }, () => randomBelow(2 * cutCount + 4, random) / 2 - 4),
    );
    const model = {
      ...{ shape: "trees", roots, leaves, leafWidth, leafClasses, bias: new Float32Array(3), link: "none" },
      ...{ feature: Int32Array.from(feature), threshold: Float32Array.from(threshold), child: Int32Array.from(child) },
      input: buildInputMap(Array.from({ length: width }, (_, source) => ({ source }))),
    };
    const expected = table.flatMap((row) => {
      const sums = [0, 0, 0];
      for (let node of roots) {
        while (feature[node] >= 0) node = child[node] + +(row[feature[node]] > threshold[node]);
        for (let at = child[node] * leafWidth, end = at + leafWidth; at < end; at++) {
          sums[leafClasses?.[at] ?? at % 3] += leaves[at];
        }
      }
      return sums;
    });
    expect([...predict(model, datasetOf(table, [0]), 3)]).toEqual(expected);
  });
  fc.assert(property, { seed: 1, numRuns: 120 });
});

test("a cell of one point in each lane votes by distance", () => {
  forAllSizes(({ random, normals, width, classes, expectChances }) => {
    const points = normals(12 * width).map((value) => value + 6);
    const labels = range(12).map(() => randomBelow(classes, random));
    const members = range(16).map((place) => (place < 12 ? place : -1));
    const model = { shape: "cells", points, labels, centres: normals(width), members, cellSize: 16, power: 1 };
    expectChances(model, (row) => {
      const votes = new Array(classes).fill(0);
      for (const [point, label] of labels.entries()) votes[label] += 1 / (squaredDistance(row, points, point) + 1e-3);
      return share(votes);
    });
  });
});

test("an input map scales, squashes, looks up and fills", () => {
  const map = buildInputMap([
    { source: 0, centre: 1, scale: 2, fill: 7 },
    { source: 0, squash: 3 },
    { source: 1, lookup: [10, 20], fill: -5 },
  ]);
  const features = datasetOf(
    [
      [-4, 1],
      [Number.NaN, -1],
      [1e30, Number.NaN],
    ],
    [0],
    { levels: [0, 2] },
  );
  const mapped = applyInputMap(map, features);
  expectClose(mapped.subarray(0, 6), [-10, 3 * Math.asinh(-4), 20, 7, 0, -5]);
  expect(mapped.every(Number.isFinite)).toBe(true);
});

test("the solver inverts a positive definite matrix", () => {
  forAllSizes(({ normals, classes: size }) => {
    const [roots, wanted] = [normals(size * size), [...normals(size)]];
    const rootRow = (row) => [...roots.subarray(row * size, (row + 1) * size)];
    const matrix = [...range(size)].flatMap((row) =>
      affine(
        roots,
        range(size).map((at) => +(at === row)),
        rootRow(row),
      ),
    );
    withScratch((workspace) => {
      const side = workspace.copy(Float64Array.from(affine(matrix, new Float32Array(size), wanted)));
      workspace.kernels.solveSymmetric(workspace.copy(Float64Array.from(matrix)).byteOffset, size, side.byteOffset, 1);
      expectClose(side, wanted);
    });
  });
});

test.each(DEFAULT_LEARNERS)("$name gives a row the same bytes in any batch, and survives huge values", (learner) => {
  const data = mixed(1500, 1);
  const { model } = learner.fit(data, "1");
  data.x.set([3e38, -3e38, 1, 3e38], 40);
  const whole = predict(model, data, 3);
  expect(whole.every((chance) => chance >= 0 && chance <= 1.0001)).toBe(true);
  for (const row of [0, 10, 17, 1023, 1024, 1499]) {
    expect(predict(model, takeFeatures(data, [row]), 3)).toEqual(whole.slice(row * 3, row * 3 + 3));
  }
});
