/**
 * Scores imported ml-knn and ml-random-forest models beside the libraries: `npx tsx bench/paper/mljs.ts TABLE…`.
 * Each table has numeric features and a label column `class`. Times are CPU time on one core, the best of three.
 */
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { argmax, range, takeRows } from "../../src/core/arrays.js";
import { createRandom, shuffle } from "../../src/core/random.js";
import { takeFeatures } from "../../src/data/batch.js";
import { openTable } from "../../src/data/table.js";
import { readTrainingData } from "../../src/data/training.js";
import { readWithImports } from "../../src/pool/imported/load.js";
import { createImportedPredictor } from "../../src/pool/imported/model.js";
import { formatTable } from "../../src/report/terminal.js";

const load = createRequire(import.meta.url);
const SCORED_ROWS = 256;

/** The forest gets few rows because the library's training time is quadratic in them. */
const LIBRARIES = {
  "ml-knn": { rows: 4000, train: (points: number[][], labels: number[]) => new (load("ml-knn"))(points, labels) },
  "ml-random-forest": {
    rows: 150,
    train(points: number[][], labels: number[]) {
      const forest = new (load("ml-random-forest").RandomForestClassifier)({ noOOB: true });
      forest.train(points, labels);
      return forest;
    },
  },
};

/** Microseconds a record. */
async function timed<Result>(repeats: number, work: () => Result): Promise<{ time: number; result: Awaited<Result> }> {
  const result = await work();
  let time = Number.POSITIVE_INFINITY;
  for (let round = 0; round < 3; round++) {
    const start = process.cpuUsage();
    for (let repeat = 0; repeat < repeats; repeat++) await work();
    const { user, system } = process.cpuUsage(start);
    time = Math.min(time, (user + system) / repeats / SCORED_ROWS);
  }
  return { time, result };
}

const folder = mkdtempSync(join(tmpdir(), "labelsieve-"));
const lines: string[][] = [];
for (const file of process.argv.slice(2)) {
  const table = await openTable(file);
  const carried = table.columns.filter((name) => name !== "class");
  const { records, encoding } = await readTrainingData(table, { label: "class", carried });
  const order = shuffle(range(records.rows), createRandom(1));
  const pointsOf = (rows: Int32Array) =>
    Array.from(rows, (row) => [...takeRows(records.carried, carried.length, [row])]);
  const scored = order.subarray(0, SCORED_ROWS);
  const [points, features] = [pointsOf(scored), takeFeatures(records, scored)];
  for (const [name, { rows, train }] of Object.entries(LIBRARIES)) {
    const learnt = order.subarray(SCORED_ROWS, SCORED_ROWS + rows);
    const model = train(pointsOf(learnt), [...takeRows(records.labels, 1, learnt)]);
    const path = join(folder, "model.json");
    writeFileSync(path, JSON.stringify(model));
    const imports = [{ path, classes: encoding.classes, unseen: true, trusted: true }];
    const { imported } = await readWithImports(table, { label: "class", imports });
    const classCount = encoding.classes.length;
    const predict = await createImportedPredictor(imported[0].model, classCount);
    const [theirs, ours] = [await timed(1, () => model.predict(points)), await timed(20, () => predict(features))];
    const same = theirs.result.filter(
      (label: number, row: number) => label === argmax(ours.result, row * classCount, classCount),
    ).length;
    if (same < SCORED_ROWS) process.exitCode = 1;
    const figures = [theirs.time, ours.time, theirs.time / ours.time].map((figure) => figure.toFixed(1));
    lines.push([basename(file), name, ...figures, `${same} of ${SCORED_ROWS}`]);
  }
}
rmSync(folder, { recursive: true });
console.log(formatTable(["table", "model", "library µs", "imported µs", "ratio", "same prediction"], lines));
