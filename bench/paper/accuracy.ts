/**
 * Cross-validates the paper's ten members beside their R packages: `npx tsx bench/paper/accuracy.ts FOLDER [MEMBER,…] [TABLE,…]`.
 * FOLDER holds the paper's tables as NAME.csv, labelled in a column `class`. Exits 1 if a member's mean is too far below R's.
 *
 * r-accuracy.csv was measured with R 4.4 and RoughSets 1.3-8, class 7.3-23, naivebayes 0.9.7, randomForest 4.7-1.2,
 * e1071 1.7-17, Weka 3.9.3, RSNNS 0.4-17 and party 1.3-18, by stratified 5-fold cross-validation on the rows without gaps.
 */

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { argmax, range, sum } from "../../src/core/arrays.js";
import { createRandom, shuffle } from "../../src/core/random.js";
import { type Dataset, takeDataset } from "../../src/data/batch.js";
import { openTable } from "../../src/data/table.js";
import { labelledRows, readTrainingData } from "../../src/data/training.js";
import { withoutGaps } from "../../src/experiment/tables.js";
import { PAPER_LEARNERS } from "../../src/learners/paper/index.js";
import { formatTable } from "../../src/report/terminal.js";
import { predict } from "../../src/shapes/predict.js";

const FOLDS = 5;
const MEAN_MARGIN = 1.5;
const TABLE_MARGIN = 6;
/** The R run left this column out, because randomForest refuses its number of categories. */
const WITHHELD = "cylinder_number";

const [folder, onlyMembers, onlyTables] = process.argv.slice(2);
if (!folder) throw new Error("Name the folder that holds the tables.");
const learners = PAPER_LEARNERS.filter(({ name }) => !onlyMembers || onlyMembers.split(",").includes(name));
const [header, ...lines] = readFileSync(new URL("r-accuracy.csv", import.meta.url), "utf8")
  .trim()
  .split("\n")
  .map((line) => line.split(","));
const references = lines.filter(
  ([name, first]) => first !== "" && (!onlyTables || onlyTables.split(",").includes(name)),
);

async function completeRows(name: string): Promise<Dataset> {
  const table = await openTable(join(folder, `${name}.csv`));
  const use = table.columns.filter((column) => column !== "class" && column !== WITHHELD);
  const ignore = table.columns.filter((column) => column === WITHHELD);
  const { data } = labelledRows(await readTrainingData(table, { label: "class", use, ignore }));
  return withoutGaps(data);
}

/** Percent right for each learner. Small tables are shuffled more often, since one shuffle varies by points. */
function crossValidate(data: Dataset): number[] {
  const shuffles = data.rows < 1000 ? 5 : 1;
  const right = learners.map(() => 0);
  for (let round = 0; round < shuffles; round++) {
    const order = shuffle(range(data.rows), createRandom(round)).sort((one, other) => data.y[one] - data.y[other]);
    for (let fold = 0; fold < FOLDS; fold++) {
      const [training, test] = [false, true].map((isHeld) =>
        takeDataset(
          data,
          order.filter((_, at) => (at % FOLDS === fold) === isHeld),
        ),
      );
      for (const [index, learner] of learners.entries()) {
        const guesses = predict(learner.fit(training, `${round}/${fold}`).model, test, data.classCount);
        right[index] += test.y.filter(
          (label, row) => argmax(guesses, row * data.classCount, data.classCount) === label,
        ).length;
      }
    }
  }
  return right.map((count) => (100 * count) / (shuffles * data.rows));
}

const results: { name: string; ours: number[]; theirs: number[] }[] = [];
for (const line of references) {
  const theirs = learners.map(({ name }) => Number(line[header.indexOf(name)]));
  results.push({ name: line[0], ours: crossValidate(await completeRows(line[0])), theirs });
}
const meanOf = (side: "ours" | "theirs") =>
  learners.map((_, at) => sum(results.map((result) => result[side][at])) / results.length);
const mean = { name: "mean", ours: meanOf("ours"), theirs: meanOf("theirs") };
const cells = [...results, mean].map(({ name, ours, theirs }) => [
  name,
  ...ours.map((value, at) => `${value.toFixed(1)} / ${theirs[at].toFixed(1)}`),
]);
console.log(formatTable(["labelsieve / R", ...learners.map(({ name }) => name)], cells));
for (const result of [...results, mean]) {
  for (const [at, { name }] of learners.entries()) {
    const shortfall = result.theirs[at] - result.ours[at];
    if (shortfall <= (result === mean ? MEAN_MARGIN : TABLE_MARGIN)) continue;
    console.log(`${name} is ${shortfall.toFixed(1)} points below R: ${result.name}`);
    if (result === mean) process.exitCode = 1;
  }
}
