/** Clocks for whole processes, and for work on one core. They need Linux, with GNU time and taskset. */
import { execFile, execFileSync } from "node:child_process";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { PEER_ENVIRONMENT, PYTHON, peerFile } from "./python.js";

export interface Usage {
  seconds: number;
  /** Peak resident memory. */
  megabytes: number;
}

const ENTRY = fileURLToPath(new URL("../../dist/cli/main.js", import.meta.url));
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

/** The CPU time of this process, all threads, over as many calls as fill a fifth of a second. */
export async function microsecondsARecord(records: number, work: () => unknown): Promise<number> {
  const start = process.cpuUsage();
  for (let calls = 1; ; calls++) {
    await work();
    const { user, system } = process.cpuUsage(start);
    if (user + system >= LEAST_MICROSECONDS) return (user + system) / calls / records;
  }
}
