/** The other commands and the library, on a small and a large input. `produce` and `export` are in the capacity job. */
import { mkdtempSync } from "node:fs";
import { join } from "node:path";
import { from, lastValueFrom } from "rxjs";
import * as library from "../../dist/index.js";
import { openTable } from "../../src/data/table.js";
import { whole } from "../../src/report/numbers.js";
import { saveGenerated } from "../common/generated.js";
import type { Job, Settings } from "../common/jobs.js";
import { figure, median, race } from "../common/race.js";
import { joinReports, type Report } from "../common/report.js";
import { readRows, saveRows } from "../common/tables.js";
import { labelsieve } from "../common/timing.js";
import { roundsOf } from "../common/workload.js";

/** Rows for a study, for the jobs that fit a pool, and for those that only pass over the rows. */
const SMALL = { study: 500, fit: 500, pass: 500 };
const LARGE = { study: 2500, fit: 20_000, pass: 200_000 };
const QUICK = { study: 600, fit: 1000, pass: 2000 };
const SHAPE = { features: 20, classes: 2 };
const LABEL = ["--label", "class"];

interface Timing {
  name: string;
  rows: number;
  seconds: number;
}

type Sizes = typeof SMALL;
/** Times one piece of work, whose input has that kind's number of rows. */
type Timer = <Result>(name: string, kind: keyof Sizes, work: () => Promise<Result>) => Promise<Result>;
type Paths = (name: string) => string;

async function timeCommands(time: Timer, path: Paths): Promise<void> {
  const command = (name: string, kind: keyof Sizes, ...words: string[]) =>
    time(name, kind, () => labelsieve(...name.split(" "), ...words));
  const [pool, judged, sheet, out] = ["model.pool", "judged.csv", "sheet.csv", "out.csv"].map(path);
  const [fit, pass] = [path("fit.csv"), path("pass.csv")];
  await command("train", "fit", fit, ...LABEL, "--out", pool);
  await command("inspect", "fit", pool);
  await command("audit --report", "fit", path("audit.html"), fit, ...LABEL, "--out", out);
  await command("filter", "pass", pass, "--pool", pool, "--out", judged);
  await command("filter --arm majority --noise ncar:0.1", "pass", pass, "--pool", pool, "--out", out);
  await command("inject --noise ncar:0.1", "pass", pass, ...LABEL, "--out", out);
  await command("inject --noise gau_bor_ln:0.1", "fit", fit, ...LABEL, "--out", out);
  await command("review --draw 2%", "pass", judged, "--out", sheet);
  await command("review", "pass", await answer(sheet), ...LABEL);
  await command("experiment --repeats 1", "study", path("study.csv"), ...LABEL, "--out", path("study"));
}

/** Fills in a review sheet as if every verdict were right. */
async function answer(sheet: string): Promise<string> {
  const rows = await readRows(await openTable(sheet));
  return saveRows(
    sheet,
    rows.map((row) => ({ ...row, sieve_wrong: row.sieve_outcome === "flagged" ? "yes" : "no" })),
  );
}

async function timeLibrary(time: Timer, path: Paths): Promise<void> {
  const [fit, pass] = [
    await readRows(await openTable(path("fit.csv"))),
    await readRows(await openTable(path("pass.csv"))),
  ];
  const [label, out, saved] = ["class", path("out.csv"), path("saved.pool")];
  const pool = await time("train()", "fit", () => library.train(fit, { label }));
  await time("save() and load()", "fit", () => library.save(pool, saved).then(() => library.load(saved)));
  await time("audit()", "fit", () => library.audit(fit, { label }));
  await time("sieve()", "pass", () => lastValueFrom(from(pass).pipe(library.sieve(pool))));
  await time("filter()", "pass", () => library.filter(pass, pool, { out }));
  await time("inject()", "pass", () => library.inject(pass, { label, noise: "ncar:0.1", out }));
}

async function timeAll(sizes: Sizes, scratch: string): Promise<Timing[]> {
  const folder = mkdtempSync(join(scratch, "commands-"));
  const path = (name: string) => join(folder, name);
  for (const [kind, rows] of Object.entries(sizes)) await saveGenerated(path(`${kind}.csv`), { rows, ...SHAPE });
  const timings: Timing[] = [];
  const time: Timer = async (name, kind, work) => {
    const started = performance.now();
    const result = await work();
    timings.push({ name, rows: sizes[kind], seconds: (performance.now() - started) / 1000 });
    return result;
  };
  await timeCommands(time, path);
  await timeLibrary(time, path);
  return timings;
}

async function smallJobs(settings: Settings): Promise<Report> {
  const input = await saveGenerated(join(settings.scratch, "small.csv"), { rows: 500, ...SHAPE });
  const jobs = [
    { name: "--help", words: ["--help"], most: 0.15 },
    { name: "audit of 500 rows", words: ["audit", input, ...LABEL, "--out", `${input}.out.csv`], most: 1.5 },
    { name: "noises", words: ["noises"] },
    { name: "demo", words: ["demo"], most: 30 },
  ];
  const report: Report = {
    tables: [{ title: "Small jobs, in seconds", head: ["job", "median", "least", "most"], rows: [] }],
    goals: [],
  };
  for (const { name, words, most } of jobs) {
    const run = async () => (await labelsieve(...words)).seconds;
    const times = (await race({ run }, roundsOf(settings, { rounds: 9, seconds: 5 }))).run;
    const seconds = median(times);
    report.tables[0].rows.push([name, ...[seconds, Math.min(...times), Math.max(...times)].map(figure)]);
    if (most)
      report.goals.push({
        goal: `${name} takes under ${most} s`,
        measured: `${figure(seconds)} s`,
        holds: seconds < most,
      });
  }
  return report;
}

export const commands: Job = {
  summary: "--help, a small audit, and every other command and library call",
  async run(settings) {
    const quickJobs = await smallJobs(settings);
    const small = await timeAll(SMALL, settings.scratch);
    const large = await timeAll(settings.quick ? QUICK : LARGE, settings.scratch);
    const cells = ({ rows, seconds }: Timing) => [whole(rows), figure(seconds)];
    const head = ["command or call", "small, rows", "seconds", "large, rows", "seconds"];
    const rows = small.map((timing, at) => [timing.name, ...cells(timing), ...cells(large[at])]);
    return joinReports(quickJobs, { tables: [{ title: "Commands and library calls, one run each", head, rows }] });
  },
};
