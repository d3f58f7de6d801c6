import { spawnSync } from "node:child_process";
import { cpSync, mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import Knn from "ml-knn";
import { describe, expect, test } from "vitest";
import { sum } from "../../src/core/arrays.js";
import { takeFeatures } from "../../src/data/batch.js";
import { Encoder } from "../../src/data/encoder.js";
import { tableOfRows } from "../../src/data/table.js";
import { decodePool, encodePool } from "../../src/pool/file.js";
import { readWithImports } from "../../src/pool/imported/load.js";
import { createImportedPredictor } from "../../src/pool/imported/model.js";
import { createScorer } from "../../src/pool/scorer.js";
import { crossScore, trainPool } from "../../src/pool/train.js";
import { votesOf } from "../learners/datasets.js";
import { labelsieve, scratch } from "../support/cli.js";

const path = scratch();
const fixture = (name) => fileURLToPath(new URL(`../fixtures/onnx/${name}`, import.meta.url));
const EXPECTED = JSON.parse(readFileSync(fixture("expected.json"), "utf8"));
const NUMBERS = ["width", "height", "net weight"];
const CLASSES = ["ash", "elm", "oak"];

/** The models learnt from `old`. In both tables 15% of the labels are wrong. */
const [old, fresh] = ["old.csv", "new.csv"].map((name) => {
  const [header, ...lines] = readFileSync(fixture(name), "utf8")
    .trim()
    .split("\n")
    .map((line) => line.split(","));
  return lines.map((cells) =>
    Object.fromEntries(cells.map((cell, at) => [header[at], Number.isNaN(+cell) ? cell : +cell])),
  );
});
const onnx = (name, spec = {}) => ({ path: fixture(`${name}.onnx`), columns: NUMBERS, ...spec });
const read = (rows, spec, options = {}) =>
  readWithImports(tableOfRows(rows), { label: "tree", imports: [spec], ...options });

async function chancesOf(rows, spec) {
  const { training, imported } = await read(rows, { unseen: true, trusted: true, ...spec });
  return (await createImportedPredictor(imported[0].model, training.encoding.classes.length))(training.records);
}

function encoded(pool, rows) {
  const builder = new Encoder(pool.encoding).begin(rows.length);
  for (const row of rows) builder.addObject(row);
  return builder.finish();
}

describe("ONNX", () => {
  const gappy = fresh.map((row, at) => (at % 3 ? row : { ...row, width: null }));

  test.each([
    ["forest", fresh, {}],
    ["network", fresh, {}],
    ["one-at-a-time", fresh, {}],
    ["svm", fresh, {}],
    ["nearest", fresh, {}],
    ["lightgbm", gappy, { classes: CLASSES }],
    ["named-columns", fresh, { columns: undefined }],
  ])("%s gives the predictions that it gave in Python", async (name, rows, spec) => {
    const chances = await chancesOf(rows, onnx(name, spec));
    const { labels, probabilities = [] } = EXPECTED[name];
    expect(votesOf(chances, 3).map((vote) => CLASSES[vote])).toEqual(labels.map((label) => CLASSES[label] ?? label));
    expect(Math.max(0, ...probabilities.map((chance, at) => Math.abs(chance - chances[at])))).toBeLessThan(1e-3);
  });

  test("a gap is the median for a model that cannot take one", async () => {
    const present = gappy.flatMap(({ width }) => width ?? []).sort((one, other) => one - other);
    const filled = gappy.map((row) => ({ ...row, width: row.width ?? present[present.length >> 1] }));
    expect(await chancesOf(gappy, onnx("network"))).toEqual(await chancesOf(filled, onnx("network")));
  });

  test("a saved pool scores without the model's file, whatever the batch, through gaps and new categories", async () => {
    const imports = [onnx("network", { unseen: true }), onnx("named-columns", { unseen: true, columns: undefined })];
    const { training, imported } = await readWithImports(tableOfRows(fresh), { label: "tree", imports });
    const pool = decodePool(encodePool(await trainPool(training, { members: "none", imported, threads: 1 })));
    const records = encoded(pool, [
      { ...old[0], soil: "peat", rings: null },
      { ...old[1], width: 1e300 },
      ...old.slice(2, 40),
    ]);
    const scorer = await createScorer(pool);
    const { posterior } = await scorer.score(records);
    expect(posterior.every(Number.isFinite)).toBe(true);
    for (let row = 0; row < records.rows; row++) {
      expect((await scorer.score(takeFeatures(records, [row]))).posterior).toEqual(
        posterior.slice(3 * row, 3 * row + 3),
      );
    }
  });

  test.each([
    ["a regression", fresh, onnx("regression"), "not a classifier"],
    ["a missing file", fresh, onnx("absent"), "there is no such file"],
    [
      "a category that it cannot encode",
      [...fresh, ...fresh.slice(0, 30).map((row) => ({ ...row, soil: "peat" }))],
      onnx("named-columns", { columns: undefined }),
      "fails on this table's rows",
    ],
    [
      "a column that the table lacks",
      fresh.map(({ rings, ...rest }) => rest),
      onnx("named-columns", { columns: undefined }),
      'no column "rings"',
    ],
    ["words where it reads numbers", fresh, onnx("forest", { columns: ["width,height,soil"] }), '"soil"'],
  ])("%s is refused with the cause", async (_, rows, spec, cause) => {
    await expect(chancesOf(rows, spec)).rejects.toMatchObject({
      name: "InputError",
      message: expect.stringContaining(cause),
    });
  });

  test("batches can be scored at the same time", async () => {
    const { training, imported } = await read(fresh, onnx("forest", { unseen: true }));
    const predict = await createImportedPredictor(imported[0].model, 3);
    const rows = await Promise.all(fresh.map((_, row) => predict(takeFeatures(training.records, [row]))));
    expect(rows.flatMap((row) => [...row])).toEqual([...(await predict(training.records))]);
  });

  test("without the optional runtime, the message says what to install", () => {
    const root = fileURLToPath(new URL("../../", import.meta.url));
    for (const name of ["dist", "package.json"]) cpSync(join(root, name), path("bare", name), { recursive: true });
    mkdirSync(path("bare", "node_modules"));
    for (const name of readdirSync(join(root, "node_modules")).filter((name) => !name.startsWith("onnxruntime"))) {
      symlinkSync(join(root, "node_modules", name), path("bare", "node_modules", name));
    }
    const args = ["audit", fixture("new.csv"), "--label", "tree", "--import", fixture("forest.onnx"), "--unseen"];
    const { status, stderr } = spawnSync(process.execPath, [path("bare", "dist/cli/main.js"), ...args], {
      encoding: "utf8",
    });
    expect([status, stderr]).toEqual([2, expect.stringContaining("npm install onnxruntime-web")]);
  });

  test("a file that is cut short is refused", async () => {
    writeFileSync(path("cut.onnx"), readFileSync(fixture("forest.onnx")).subarray(0, 3000));
    await expect(chancesOf(fresh, { path: path("cut.onnx") })).rejects.toThrow("neither a whole ONNX model");
  });
});

describe("a 1-NN that has memorised its data", () => {
  const both = [...old, ...fresh];
  const seenFirst = both.map((_, row) => +(row < old.length));
  const accuracyOf = (labels) => fresh.filter(({ tree }, row) => tree === labels[row]).length / fresh.length;
  const knn = new Knn(
    old.map((row) => NUMBERS.map((name) => row[name])),
    old.map(({ tree }) => tree),
    { k: 1 },
  );
  writeFileSync(path("knn.json"), JSON.stringify(knn));
  const json = { path: path("knn.json"), columns: NUMBERS };
  const graph = onnx("nearest", { trainedOn: [fixture("old.csv")] });
  const options = { members: "naive-bayes,linear-svm", threads: 1 };

  describe.each([
    ["ml-knn JSON, by its stored points", json, knn.predict(fresh.map((row) => NUMBERS.map((name) => row[name])))],
    ["ONNX, by its training table", graph, EXPECTED.nearest.labels],
  ])("as %s", (_, spec, ownLabels) => {
    test("is graded and weighed on the other rows only", async () => {
      const { training, imported } = await read(both, spec);
      expect([...imported[0].seenRows]).toEqual(seenFirst);
      const pool = await trainPool(training, { ...options, imported });
      expect(pool.members[2].accuracy).toBeCloseTo(accuracyOf(ownLabels), 5);
      const fooled = await trainPool(training, { ...options, imported: [{ ...imported[0], seenRows: undefined }] });
      expect(fooled.members[2].accuracy).toBeGreaterThan(0.88);
      const shareOf = ({ calibration: { weights } }) => weights[2] / (weights[0] + weights[1] + weights[2]);
      expect(shareOf(pool)).toBeLessThan(shareOf(fooled) / 2);
      // A twin that answers alike on the new rows, and at random on the old, must get the same weight.
      const answers = [...old.map((_, row) => CLASSES[row % 3]), ...ownLabels];
      const rows = both.map((row, at) => ({ ...row, p: CLASSES.map((name) => +(name === answers[at])) }));
      const twin = await read(rows, { field: "p", trainedOn: [fixture("old.csv")] });
      const { calibration } = await trainPool(twin.training, { ...options, imported: twin.imported });
      expect(calibration.weights[2]).toBeCloseTo(pool.calibration.weights[2], 4);
    });

    test("does not vouch for the labels that it learnt", async () => {
      const { training, imported } = await read(both, spec);
      const { votes } = (await crossScore(training, { ...options, imported })).scores;
      const doubted = [...old.keys()].filter(
        (row) => votes[3 * row] === votes[3 * row + 1] && votes[3 * row] !== training.records.labels[row],
      );
      expect(doubted.length).toBeGreaterThan(25);
      expect(doubted.filter((row) => votes[3 * row + 2] === training.records.labels[row])).toEqual([]);
    });

    test("is refused for a table of nothing but those rows", async () => {
      const { training, imported } = await read(old, spec);
      await expect(trainPool(training, { ...options, imported })).rejects.toThrow("Only 0 of the 240 rows are new");
    });

    test("has also seen a row whose label has changed, one that now has a gap, and the rest of a group", async () => {
      const rows = [{ ...old[0], tree: "elm" }, { ...old[1], height: null }, old[2], ...fresh].map((row, at) => ({
        ...row,
        plot: at === 3 ? "p2" : `p${at}`,
      }));
      const { imported } = await read(rows, spec, { group: "plot" });
      expect([...imported[0].seenRows]).toEqual(rows.map((_, at) => +(at <= 3)));
    });
  });

  test("is refused when nothing says what it saw", async () => {
    await expect(read(both, onnx("nearest"))).rejects.toThrow(/--trained-on FILE.*--unseen/);
  });

  test("is found out when it is wrongly said to have seen nothing, or other rows", async () => {
    await expect(read(old, onnx("nearest", { unseen: true }))).rejects.toThrow("by heart");
    await expect(read(old, onnx("nearest", { trainedOn: [fixture("new.csv")] }))).rejects.toThrow("by heart");
    await expect(read(old, onnx("nearest", { unseen: true, trusted: true }))).resolves.toBeDefined();
    await expect(read(fresh, onnx("nearest", { unseen: true }))).resolves.toBeDefined();
  });

  test("is found out when the table's numbers were rounded after it learnt them", async () => {
    const rounded = old.map((row) => ({
      ...row,
      ...Object.fromEntries(NUMBERS.map((name) => [name, +row[name].toFixed(2)])),
    }));
    await expect(read(rounded, json)).rejects.toThrow("by heart");
  });

  test("train takes each option for the import before it", () => {
    writeFileSync(path("both.json"), JSON.stringify(both));
    const reads = ["--model-columns", NUMBERS.join()];
    const args = ["train", path("both.json"), "--label", "tree", "--members", "naive-bayes", "--threads", 1, "--json"];
    const imports = [
      "--import",
      json.path,
      ...reads,
      "--import",
      graph.path,
      ...reads,
      "--trained-on",
      fixture("old.csv"),
    ];
    const { members } = JSON.parse(labelsieve([...args, "--out", path("model.pool"), ...imports]).stdout);
    expect(members.map(({ name }) => name)).toEqual(["naive-bayes", "knn.json", "nearest.onnx"]);
    expect(members[2].accuracy).toBeCloseTo(accuracyOf(EXPECTED.nearest.labels), 3);
    expect(labelsieve([...args, "--out", path("model.pool"), "--unseen"])).toMatchObject({
      status: 2,
      stderr: expect.stringContaining("must follow --import"),
    });
    expect(labelsieve([...args, "--out", json.path, ...imports]).status).toBe(2);
  });
});

describe("probabilities in a field", () => {
  const given = fresh.map((_, row) => EXPECTED.network.probabilities.slice(3 * row, 3 * row + 3));
  const carrying = (cells) => fresh.map((row, at) => ({ ...row, ...cells(given[at], at) }));
  const expectGiven = (chances, expected = given.flat()) =>
    expect(Math.max(...expected.map((chance, at) => Math.abs(chance - chances[at])))).toBeLessThan(1e-4);

  test.each([
    ["a list in the order of the classes", (p) => ({ p }), {}],
    ["a list in another order", (p) => ({ p: p.toReversed() }), { classes: ["oak,elm,ash"] }],
    ["an object", ([ash, elm, oak]) => ({ p: { oak, ash, elm } }), {}],
    ["columns with a prefix", ([p_ash, p_elm, p_oak]) => ({ p_oak, p_elm, p_ash }), {}],
    ["columns of any name", ([a, b, c]) => ({ a, b, c }), { columns: ["c,b,a"], classes: ["oak,elm,ash"] }],
  ])("are read from %s, which is then no feature", async (_, cells, spec) => {
    expectGiven(await chancesOf(carrying(cells), { field: "p", ...spec }));
    const { training } = await read(carrying(cells), { field: "p", unseen: true, ...spec });
    expect(training.encoding.columns.map(({ name }) => name)).toEqual([...NUMBERS, "soil", "rings"]);
  });

  test("one number serves two classes, once it is clear whose chance it is", async () => {
    const rows = (names) => carrying(([ash], at) => ({ p: ash, tree: names[+(fresh[at].tree === "ash")] }));
    await expect(chancesOf(rows(["other", "ash"]), { field: "p" })).rejects.toThrow(
      'the chance of "ash" or of "other"',
    );
    expectGiven(
      await chancesOf(rows(["other", "ash"]), { field: "p", classes: ["ash"] }),
      given.flatMap(([ash]) => [ash, 1 - ash]),
    );
    expectGiven(
      await chancesOf(rows([0, 1]), { field: "p" }),
      given.flatMap(([ash]) => [1 - ash, ash]),
    );
  });

  test("a row without them gets the classes' shares, and does not count towards the member's skill", async () => {
    const rows = carrying((p, at) => (at < 5 ? {} : { p }));
    const shares = CLASSES.map((name) => fresh.filter(({ tree }) => tree === name).length / fresh.length);
    expectGiven(await chancesOf(rows, { field: "p" }), shares);
    expect(sum((await read(rows, { field: "p", unseen: true })).imported[0].seenRows)).toBe(5);
  });

  test("rows of the model's training table are known by their features", async () => {
    const rows = [...old.slice(0, 20).map((row) => ({ ...row, p: given[0] })), ...carrying((p) => ({ p }))];
    const { imported } = await read(rows, { field: "p", trainedOn: [fixture("old.csv")] });
    expect([...imported[0].seenRows]).toEqual(rows.map((_, at) => +(at < 20)));
  });

  test("logits, and a copy of the label, are refused", async () => {
    await expect(
      chancesOf(
        carrying((p) => ({ p: p.map((chance) => Math.log(chance + 1e-6)) })),
        { field: "p" },
      ),
    ).rejects.toThrow(/row 1 has -[\d.]+, which is not a probability/);
    const leaked = old.map((row) => ({ ...row, p: CLASSES.map((name) => +(name === row.tree)) }));
    await expect(read(leaked, { field: "p", unseen: true })).rejects.toThrow("by heart");
  });
});
