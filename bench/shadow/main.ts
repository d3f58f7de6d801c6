/** The figures of docs/shadow-and-review.md. Tables are CSV files whose label column is `class`. */

import { readdirSync } from "node:fs";
import { basename, join } from "node:path";
import { Command } from "commander";
import { sum } from "../../src/core/arrays.js";
import { percent } from "../../src/report/numbers.js";
import { formatTable } from "../../src/report/terminal.js";
import { median } from "../common/race.js";
import { measureCost } from "./cost.js";
import { bestVoteThresholds, type Grade, gradeOnTable, readTable } from "./real-pools.js";
import { checkReview } from "./review.js";
import { type Declarations, declarations, detectionRate, falseAlarmRate, uncorrected } from "./simulation.js";

const HIDDEN = ["ncar:0", "ncar:0.1", "gaussian-borderline-label:0.1"];

function show(head: string[], rows: (string | number)[][], holds = true): void {
  console.log(formatTable(head, rows));
  if (!holds) process.exitCode = 1;
}

function tablesIn(folder: string, names: string[]): string[] {
  const files = names.length > 0 ? names.map((name) => `${name}.csv`) : readdirSync(folder);
  return files.filter((file) => file.endsWith(".csv")).map((file) => join(folder, file));
}

const rightOf = ({ right, declared, comparisons }: Declarations) =>
  `${right} of ${declared} (${comparisons} comparisons)`;

function simulate(runs: number): void {
  const alarms = [0, 0.1].map((hidden) => falseAlarmRate(runs, hidden));
  const finds = [0, 0.1].map((hidden) => detectionRate(runs, hidden));
  const [corrected, plain] = [declarations(runs), declarations(runs, uncorrected)];
  const rows = [
    ["runs with a false verdict among ten equals", ...alarms.map((share) => percent(share))],
    ["runs that find a five-point gap", ...finds.map((share) => percent(share))],
    ["verdicts that are right", "", rightOf(corrected)],
    ["the same with no correction", "", rightOf(plain)],
  ];
  const holds =
    Math.max(...alarms) <= 0.05 && Math.min(...finds) >= 0.8 && corrected.right >= 0.95 * corrected.declared;
  show([`${runs} runs`, "no hidden noise", "10% hidden noise"], rows, holds);
}

function gradeCells(grades: Grade[]): string[] {
  const noise = (["trueNoise", "estimatedNoise"] as const).map((name) => sum(grades.map((grade) => grade[name])));
  const tests = (["corrected", "uncorrected"] as const).flatMap((name) => {
    const total = (field: keyof Grade["tests"][typeof name]) => sum(grades.map(({ tests }) => tests[name][field]));
    const error = (100 * total("error")) / total("comparisons");
    return [`${total("right")}/${total("declared")}/${total("comparisons")}`, error.toFixed(1)];
  });
  return [...noise.map((total) => percent(total / grades.length)), ...tests];
}

async function hidden(paths: string[]): Promise<void> {
  const grades: Grade[][] = [];
  for (const path of paths) grades.push(await gradeOnTable(await readTable(path), HIDDEN, "1"));
  const rows = HIDDEN.flatMap((noise, at) => [
    ...paths.map((path, table) => [noise, basename(path), ...gradeCells([grades[table][at]])]),
    [noise, "all", ...gradeCells(grades.map((ofTable) => ofTable[at]))],
  ]);
  const tests = ["right/declared/of", "error, points", "uncorrected", "error, points"];
  show(["hidden noise", "table", "true", "estimated", ...tests], rows);
}

async function ratios(paths: string[], repeats: number): Promise<void> {
  const noise = ["9:1", "1:9"].map((ratio) => `nar-ratio:0.1:ratio=${ratio}`);
  const rows: (string | number)[][] = [];
  let holds = true;
  for (const path of paths) {
    const table = await readTable(path);
    const picks: number[][] = [];
    while (picks.length < repeats) picks.push(await bestVoteThresholds(table, noise, String(picks.length)));
    const means = [0, 1].map((scenario) => sum(picks.map((pick) => pick[scenario])) / repeats);
    rows.push([
      basename(path),
      ...means.map((mean) => mean.toFixed(1)),
      `${picks.filter(([a, b]) => a < b).length}/${repeats}`,
    ]);
    holds &&= means[0] < means[1];
  }
  show(["table", "mean L under 9:1", "under 1:9", "splits with a lower L under 9:1"], rows, holds);
}

async function cost(paths: string[], brokers?: string): Promise<void> {
  const rows: string[][] = [];
  for (const path of paths) {
    for (const { job, off, on, losses } of await measureCost(path, brokers)) {
      const shares = [median(losses), losses[0], losses[losses.length - 1]].map((share) => percent(share));
      rows.push([basename(path), job, off.toFixed(2), on.toFixed(2), ...shares]);
    }
  }
  show(["table", "job", "CPU µs a record", "with ten arms", "throughput lost", "least", "most"], rows);
}

function review(paths: string[], seeds: number): void {
  let holds = true;
  const rows = paths.map((path) => {
    const { truePrecision, trueRecall, measured } = checkReview(path, seeds);
    const [{ precision, recall }] = measured;
    const covering = measured.filter(({ recall }) => recall.low <= trueRecall && trueRecall <= recall.high).length;
    holds &&= measured.every(({ precision }) => precision.estimate === truePrecision) && covering >= 0.9 * seeds;
    const shares = [truePrecision, precision.estimate, trueRecall, recall.estimate, recall.low, recall.high];
    return [basename(path), ...shares.map((share) => percent(share)), `${covering}/${seeds}`];
  });
  show(
    ["table", "true precision", "measured", "true recall", "measured", "from", "to", "samples that cover it"],
    rows,
    holds,
  );
}

const program = new Command("bench/shadow/main.ts");
const onTables = (name: string, description: string) =>
  program.command(name).description(description).argument("<folder>").argument("[tables...]", "default: all of them");

program
  .command("simulate")
  .description("false verdicts, power and right verdicts on simulated streams")
  .option("--runs <count>", "", "1000")
  .action(({ runs }) => simulate(Number(runs)));
onTables("hidden", "verdicts against the truth, with real pools and hidden noise, on numeric tables").action(
  (folder, names) => hidden(tablesIn(folder, names)),
);
onTables("ratios", "the best vote threshold under the paper's noise ratios, on two-class tables")
  .option("--repeats <count>", "", "10")
  .action((folder, names, { repeats }) => ratios(tablesIn(folder, names), Number(repeats)));
onTables("cost", "the throughput that ten arms under three scenarios cost")
  .option("--brokers <list>", "also time run, on this Kafka")
  .action((folder, names, { brokers }) => cost(tablesIn(folder, names), brokers));
onTables("review", "measured precision and recall against a column true_class")
  .option("--seeds <count>", "", "20")
  .action((folder, names, { seeds }) => review(tablesIn(folder, names), Number(seeds)));
await program.parseAsync();
