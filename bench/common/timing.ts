/** Clocks for whole processes, and for work on one core. They need Linux, with GNU time and taskset. */

import { execFile, execFileSync } from "node:child_process";
import { promisify } from "node:util";
import { ENTRY } from "../../test/support/paths.js";
import { PEER_ENVIRONMENT, PYTHON, peerFile } from "./python.js";

export interface Usage {
  seconds: number;
  /** Peak resident memory. */
  megabytes: number;
}

const LEAST_MICROSECONDS = 200_000;

async function timeProcess(command: string[], env: NodeJS.ProcessEnv): Promise<Usage> {
  const started = performance.now();
  const { stderr } = await promisify(execFile)("time", ["--format", "\n%M", ...command], { env, maxBuffer: 2 ** 26 });
  const kibibytes = Number(stderr.trimEnd().split("\n").at(-1));
  return { seconds: (performance.now() - started) / 1000, megabytes: (kibibytes * 1024) / 1e6 };
}

export function labelsieve(...words: string[]): Promise<Usage> {
  return timeProcess([process.execPath, ENTRY, ...words], process.env);
}

export function pythonPeer(script: string, ...words: string[]): Promise<Usage> {
  return timeProcess([PYTHON, peerFile(script), ...words], PEER_ENVIRONMENT);
}

/** Holds every thread of this process, and every process that it starts meanwhile, to one core. */
export async function onOneCore<Result>(work: () => Promise<Result>): Promise<Result> {
  const taskset = (...cores: string[]) => execFileSync("taskset", ["-apc", ...cores, String(process.pid)]).toString();
  const allowed = taskset().trim().split(" ").at(-1) as string;
  taskset(String(Number.parseInt(allowed, 10)));
  try {
    return await work();
  } finally {
    taskset(allowed);
  }
}

/** Gives a clock of this process's CPU time from now on, all threads, in microseconds. */
export function startCpuClock(): () => number {
  const start = process.cpuUsage();
  return () => {
    const { user, system } = process.cpuUsage(start);
    return user + system;
  };
}

/** The CPU time of this process, all threads, over as many calls as fill a fifth of a second. */
export async function microsecondsARecord(records: number, work: () => unknown): Promise<number> {
  const elapsed = startCpuClock();
  for (let calls = 1; ; calls++) {
    await work();
    const microseconds = elapsed();
    if (microseconds >= LEAST_MICROSECONDS) return microseconds / calls / records;
  }
}
