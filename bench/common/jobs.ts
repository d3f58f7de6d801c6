import { mkdtempSync, rmSync, statSync } from "node:fs";
import { availableParallelism, cpus, tmpdir, totalmem } from "node:os";
import { join, resolve } from "node:path";
import { type Command, Option } from "commander";
import { didYouMean, InputError } from "../../src/core/errors.js";
import { peerVersions } from "./python.js";
import { formatGoals, formatReport, type Goal, type Report, writeReport } from "./report.js";

export interface Settings {
  /** Where the user's tables are. */
  folder?: string;
  /** For files that last as long as the run. */
  scratch: string;
  tables?: string[];
  label?: string;
  rows?: number;
  rounds?: number;
  quick?: boolean;
}

export interface Job {
  summary: string;
  usesPython?: boolean;
  run(settings: Settings): Promise<Report>;
}

type Flags = Omit<Settings, "folder" | "scratch"> & { write?: boolean };

/** Adds the shared arguments to `command`, runs the jobs that they name, and prints what each found. */
export async function runJobs(command: Command, jobs: Record<string, Job>, page: URL): Promise<void> {
  const list = Object.entries(jobs).map(([name, { summary }]) => `  ${name.padEnd(12)}${summary}`);
  command
    .argument("[folder]", "CSV tables, at any depth (default: the demo table and generated ones)")
    .argument("[jobs...]", "the jobs to run (default: all)")
    .option("--tables <names>", "only these tables, with commas between", (text) => text.split(","))
    .option("--label <column>", "the label column (default: each table's last)")
    .option("--quick", "one small table: shows that the jobs work, and measures nothing of use")
    .addOption(new Option("--write", "rewrite each job's figures in the docs").conflicts("quick"))
    .addHelpText("after", `\nJobs:\n${list.join("\n")}`)
    .parse();
  const { write, ...flags } = command.opts<Flags>();
  const scratch = mkdtempSync(join(tmpdir(), "labelsieve-bench-"));
  process.once("exit", () => rmSync(scratch, { recursive: true, force: true }));
  for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, () => process.exit(1));
  try {
    const { folder, names } = readArguments(command.args, Object.keys(jobs));
    const settings = { ...flags, folder, scratch };
    const goals: Goal[] = [];
    for (const name of names) goals.push(...(await runJob(name, jobs[name], settings, write ? page : undefined)));
    const missed = goals.filter(({ holds }) => !holds);
    console.log(`${goals.length - missed.length} of ${goals.length} goals hold.\n${formatGoals(missed)}`.trim());
  } catch (error) {
    if (error instanceof InputError) command.error(`error: ${error.message}`, { exitCode: 2 });
    throw error;
  }
}

async function runJob(name: string, job: Job, settings: Settings, page?: URL): Promise<Goal[]> {
  const started = performance.now();
  const machine = describeMachine(job.usesPython ? await peerVersions() : undefined);
  const report = await job.run(settings);
  const seconds = Math.round((performance.now() - started) / 1000);
  console.log(`== ${name} (${seconds} s) ==\n${machine}\n\n${formatReport(report)}\n`);
  if (page) writeReport(page, name, report, machine);
  return report.goals;
}

function readArguments(words: string[], jobs: string[]): { folder?: string; names: string[] } {
  const hasFolder = words.length > 0 && !jobs.includes(words[0]);
  // npm runs a script in the package's root, and leaves the caller's folder in INIT_CWD.
  const folder = hasFolder ? resolve(process.env.INIT_CWD ?? ".", words[0]) : undefined;
  if (folder && !statSync(folder, { throwIfNoEntry: false })?.isDirectory()) {
    throw new InputError(`${words[0]} is neither a folder nor a job.${didYouMean(words[0], jobs)}`);
  }
  const names = words.slice(Number(hasFolder));
  const unknown = names.find((name) => !jobs.includes(name));
  if (unknown) throw new InputError(`There is no job ${unknown}.${didYouMean(unknown, jobs)}`);
  return { folder, names: names.length > 0 ? names : jobs };
}

function describeMachine(peers?: string): string {
  const memory = `${Math.round(totalmem() / 2 ** 30)} GB`;
  const machine = `${availableParallelism()} cores of ${cpus()[0].model.trim()}, ${memory}, Node ${process.versions.node}`;
  return `Measured on ${[machine, peers].filter(Boolean).join("; ")}.`;
}
