import { readFileSync } from "node:fs";
import { range, tally } from "../../src/core/arrays.js";
import { createRandom, randomNormal } from "../../src/core/random.js";
import { featureLevels } from "../../src/data/encoding.js";
import { injectNoise } from "../../src/noise/batch.js";
import { noiseSpec } from "../../src/noise/spec.js";
import { fitStreamNoise } from "../../src/noise/stream.js";

export const fixture = (name) => new URL(`../fixtures/noise/${name}`, import.meta.url);

/** Clean data as a noise reference. `columns` default to numbers named x0, x1 and so on. */
export function referenceOf(rows, labels, columns = rows[0].map((_, at) => ({ kind: "number", name: `x${at}` }))) {
  const classes = [...new Set(labels)].sort();
  const y = Int32Array.from(labels, (label) => classes.indexOf(label));
  const data = {
    rows: rows.length,
    levels: featureLevels(columns),
    x: Float32Array.from(rows.flat()),
    carried: new Float64Array(0),
    y,
    classCount: classes.length,
    groups: range(rows.length),
  };
  return { encoding: { classes, columns, carried: [] }, reference: data, classCounts: tally(y, classes.length) };
}

export function recordsOf({ rows, levels, x, carried, y }) {
  return {
    rows,
    levels,
    x,
    carried,
    labels: y,
    faults: new Uint8Array(rows),
    unknownLabels: new Map(),
    details: new Map(),
  };
}

export const offsets = (count, first = 0) => Float64Array.from(range(count), (row) => first + row);

/** Corrupts the reference's own rows in either mode, and gives the result in one shape. */
export function corrupt(mode, spec, clean, seed) {
  const { reference: data, encoding } = clean;
  if (mode === "batch") {
    const result = injectNoise(spec, data, encoding, seed, clean.calibration, clean.learners);
    return { ...result, y: result.data.y, x: result.data.x };
  }
  const result = fitStreamNoise(spec, clean, seed).apply(recordsOf(data), offsets(data.rows), 0);
  return { ...result, y: result.records.labels, x: result.records.x };
}

/** Overlapping Gaussian classes a, b, c… of these sizes, in random order. */
export function blobs(sizes, width, seed) {
  const random = createRandom(seed);
  const labels = sizes
    .flatMap((size, label) => Array.from({ length: size }, () => [random(), label]))
    .sort(([first], [second]) => first - second)
    .map(([, label]) => label);
  const rows = labels.map((label) =>
    Array.from({ length: width }, (_, at) => randomNormal(random) + (at === label % width ? 2 : 0)),
  );
  return referenceOf(
    rows,
    labels.map((label) => String.fromCharCode(97 + label)),
  );
}

const REQUIRED = {
  ratio: "1:1",
  map: "a:c,c:b",
  pairs: "a,b",
  groups: "a,c",
  attribute: "x0",
  lower: "-1",
  upper: "1",
};

/** A spec for any described model, on three classes a, b and c. `more` applies where the model takes it. */
export function specFor({ id, parameters }, level, more = {}) {
  const takes = (name) => parameters.some((parameter) => parameter.name === name);
  const matrix = [0, 1, 2].map((from) => [0, 1, 2].map((to) => (from === to ? 1 - level : level / 2)));
  const given = Object.entries({ ...REQUIRED, matrix, ...more }).filter(([name]) => takes(name));
  return noiseSpec(id, { level, ...Object.fromEntries(given) });
}

/** The four tables that the reference statistics were measured on. */
export function irisTables() {
  const [header, ...lines] = readFileSync(fixture("iris.csv"), "utf8")
    .trim()
    .split("\n")
    .map((line) => line.split(","));
  const columns = header.slice(0, 4).map((name) => ({ kind: "number", name }));
  const rows = lines.map((cells) => cells.slice(0, 4).map(Number));
  const labels = lines.map((cells) => cells[4]);
  const widthClass = (width) => (width < 3 ? 0 : width < 3.4 ? 1 : 2);
  return {
    iris: referenceOf(rows, labels, columns),
    binary: referenceOf(rows.slice(50, 120), labels.slice(50, 120), columns),
    five: referenceOf(
      rows,
      [50, 40, 30, 20, 10].flatMap((size, at) => Array(size).fill("abcde"[at])),
      columns,
    ),
    mixed: referenceOf(
      rows.map(([a, b, c, d]) => [a, widthClass(b), c, Math.round(10 * d)]),
      labels,
      columns.with(1, { kind: "category", name: header[1], levels: ["narrow", "middling", "wide"] }),
    ),
  };
}
