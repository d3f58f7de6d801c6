import { writeFileSync } from "node:fs";
import fc from "fast-check";
import Knn from "ml-knn";
import { RandomForestClassifier } from "ml-random-forest";
import { expect, test } from "vitest";
import { createRandom, randomBelow } from "../../src/core/random.js";
import { tableOfRows } from "../../src/data/table.js";
import { learnersNamed } from "../../src/learners/catalogue.js";
import { readWithImports } from "../../src/pool/imported/load.js";
import { createImportedPredictor } from "../../src/pool/imported/model.js";
import { applyInputMap } from "../../src/shapes/input-map.js";
import { predict } from "../../src/shapes/predict.js";
import { generated, votesOf } from "../learners/datasets.js";
import { scratch } from "../support/cli.js";

const path = scratch();

/** Tenths, which no float holds exactly: distances tie, votes are drawn, and values fall on cuts. */
function tenths(count, width, classes, seed, offset = 0) {
  const random = createRandom(seed);
  const points = Array.from({ length: count }, () =>
    Array.from({ length: width }, () => offset + randomBelow(12, random) / 10),
  );
  return { points, labels: points.map((_, row) => (row < 2 * classes ? row % classes : randomBelow(classes, random))) };
}

function tableOf({ points, labels }) {
  return tableOfRows(
    points.map((point, row) => ({
      ...Object.fromEntries(point.map((value, at) => [`x${at}`, value])),
      label: labels[row],
    })),
  );
}

async function importedVotes(saved, rows, spec = {}) {
  writeFileSync(path("model.json"), typeof saved === "string" ? saved : JSON.stringify(saved));
  const imports = [{ path: path("model.json"), unseen: true, trusted: true, ...spec }];
  const { training, imported } = await readWithImports(tableOf(rows), { label: "label", imports });
  const { classes } = training.encoding;
  const chances = await (await createImportedPredictor(imported[0].model, classes.length))(training.records);
  return votesOf(chances, classes.length).map((vote) => classes[vote]);
}

const shapes = [fc.integer({ min: 1, max: 20 }), fc.integer({ min: 2, max: 5 }), fc.constantFrom(0, 1.7e9), fc.nat()];

test("an imported ml-knn predicts what the library does, ties and all", async () => {
  const agrees = async (k, width, classes, offset, seed) => {
    const [old, rows] = ["old", "new"].map((part) => tenths(150, width, classes, `${part}${seed}`, offset));
    const knn = new Knn(old.points, old.labels, { k });
    expect(await importedVotes(knn, rows)).toEqual(knn.predict(rows.points).map(String));
  };
  await fc.assert(fc.asyncProperty(fc.constantFrom(1, 2, 4, 9, 200, undefined), ...shapes, agrees), {
    seed: 1,
    numRuns: 20,
  });
});

test("an imported ml-random-forest predicts what the library does, ties and all", async () => {
  const agrees = async (nEstimators, width, classes, offset, seed) => {
    const [old, rows] = [40, 300].map((count) =>
      tenths(count, Math.min(width, 5), classes, `${count}/${seed}`, offset),
    );
    const forest = new RandomForestClassifier({ nEstimators, seed, noOOB: true, replacement: seed % 2 === 0 });
    forest.train(old.points, old.labels);
    expect(await importedVotes(forest, rows)).toEqual(forest.predict(rows.points).map(String));
  };
  await fc.assert(fc.asyncProperty(fc.integer({ min: 1, max: 8 }), ...shapes, agrees), { seed: 1, numRuns: 20 });
});

test("the ml-knn member predicts what the library does on the same inputs", () => {
  const [training, fresh] = [1, 2].map((seed) =>
    generated(200, seed, (random) => [randomBelow(9, random), randomBelow(9, random), randomBelow(3, random)]),
  );
  const { model } = learnersNamed("ml-knn")[0].fit(training, "1");
  const [old, rows] = [training, fresh].map((data) => {
    const mapped = applyInputMap(model.input, data);
    return Array.from(data.y, (_, row) => [...mapped.subarray(2 * row, 2 * row + 2)]);
  });
  expect(votesOf(predict(model, fresh, 3), 3)).toEqual(new Knn(old, [...training.y]).predict(rows));
});

const rows = tenths(60, 2, 2, "rows");
const savedKnn = () => JSON.parse(JSON.stringify(new Knn(rows.points, rows.labels, { k: 1 })));

test("a model's codes get the table's names only when the user gives them", async () => {
  const named = { ...rows, labels: rows.labels.map((label) => ["spam", "ham"][label]) };
  await expect(importedVotes(savedKnn(), named)).rejects.toThrow(
    /its classes are "0", "1", and the table's are "ham", "spam".*--model-classes/,
  );
  const expected = Knn.load(savedKnn()).predict(rows.points);
  expect(await importedVotes(savedKnn(), named, { classes: ["spam,ham"] })).toEqual(
    expected.map((label) => ["spam", "ham"][label]),
  );
});

test("columns can be named in the model's order", async () => {
  const swapped = { ...rows, points: rows.points.map(([first, second]) => [5, second, first]) };
  await expect(importedVotes(savedKnn(), swapped)).rejects.toThrow(/reads 2 values, and "x0", "x1", "x2" give 3/);
  expect(await importedVotes(savedKnn(), swapped, { columns: ["x2,x1"] })).toEqual(
    await importedVotes(savedKnn(), rows),
  );
  await expect(importedVotes(savedKnn(), rows, { columns: ["x0,label"] })).rejects.toThrow("cannot read the label");
});

test("a file with a byte-order mark is read", async () => {
  expect(await importedVotes(`\ufeff${JSON.stringify(savedKnn())}`, rows)).toEqual(
    await importedVotes(savedKnn(), rows),
  );
});

test.each([
  ["cut short", () => JSON.stringify(savedKnn()).slice(0, 200), "broken or cut short"],
  ["of another model", () => ({ name: "RFRegression" }), "not what toJSON() saves"],
  ["with a custom distance", () => ({ ...savedKnn(), isEuclidean: false }), "distance function of its own"],
  ["with no points", () => ({ ...savedKnn(), kdTree: null }), "it has no points"],
  [
    "with a gap in a point",
    () => ({ ...savedKnn(), kdTree: { obj: [null, 1, 0], dimension: 0 } }),
    "other than numbers",
  ],
  ["with no trees", () => ({ name: "RFClassifier", baseModel: { estimators: [] } }), "it has no trees"],
  [
    "with a broken node",
    () => ({ name: "RFClassifier", baseModel: { indexes: [[0]], estimators: [{ root: {} }] } }),
    "neither a leaf nor a split",
  ],
  ["that is no model", () => "a,b\n1,2\n", "neither a whole ONNX model nor the JSON"],
])("a file %s is refused with the cause", async (_, saved, cause) => {
  await expect(importedVotes(saved(), rows)).rejects.toMatchObject({
    name: "InputError",
    message: expect.stringContaining(cause),
  });
});
