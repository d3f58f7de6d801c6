import { type ChildProcess, fork } from "node:child_process";
import { getHeapStatistics } from "node:v8";
import type { Answer, Job } from "./parquet-pages.js";

/*
 * One wrong byte can make hyparquet loop for minutes or fill the heap, so it decodes in a process that can be ended.
 * A worker thread would not do: one allocation far past its heap limit aborts the whole program.
 */

/** What the file declares of a job's size, once decompressed. */
export interface Work {
  values: number;
  bytes: number;
}

/** Many times what a sound file needs. */
const MILLISECONDS = { least: 10_000, values: 0.02, bytes: 0.001 };
const HEAP_BYTES = { least: 2 ** 28, values: 400, bytes: 8 };
const TICK_MILLISECONDS = 250;
const IDLE_MILLISECONDS = 5_000;

let running: { child: ChildProcess; heapBytes: number } | undefined;
let idleTimer: NodeJS.Timeout | undefined;
let lastJob: Promise<unknown> = Promise.resolve();

/** Rejects if the job fails, or takes far more time or memory than `work` needs. Jobs run one at a time. */
export function decodeApart<Result>(job: Job, work: Work): Promise<Result> {
  const result = lastJob.then(() => run(job, work));
  lastJob = result.catch(() => {});
  return result as Promise<Result>;
}

async function run(job: Job, work: Work): Promise<unknown> {
  clearTimeout(idleTimer);
  const child = decoderWith(Math.min(allowance(HEAP_BYTES, work), getHeapStatistics().heap_size_limit));
  try {
    const answer = await ask(child, job, allowance(MILLISECONDS, work));
    if ("problem" in answer) throw new Error(answer.problem);
    return answer.result;
  } finally {
    idleTimer = setTimeout(stop, IDLE_MILLISECONDS).unref();
  }
}

function allowance(rates: Work & { least: number }, { values, bytes }: Work): number {
  return rates.least + Math.max(0, rates.values * values + rates.bytes * bytes || 0);
}

function decoderWith(heapBytes: number): ChildProcess {
  if (running?.child.connected && running.heapBytes >= heapBytes) return running.child;
  stop();
  const megabytes = 2 ** Math.ceil(Math.log2(heapBytes / 2 ** 20 + 1));
  const child = fork(new URL("../../../dist/data/formats/parquet-pages.js", import.meta.url), {
    execArgv: [`--max-old-space-size=${megabytes}`],
    serialization: "advanced",
    stdio: ["ignore", "ignore", "ignore", "ipc"],
  });
  // While idle it must not keep the program alive. It ends when its channel closes.
  child.unref();
  child.channel?.unref();
  running = { child, heapBytes: megabytes * 2 ** 20 };
  return child;
}

/** Counts ticks and not the clock, so that time when this program was busy or suspended is not held against the file. */
function ask(child: ChildProcess, job: Job, milliseconds: number): Promise<Answer> {
  return new Promise((resolve) => {
    const finish = (answer: Answer) => {
      clearInterval(ticker);
      child.off("message", finish).off("exit", onExit).off("error", onError);
      resolve(answer);
    };
    const giveUp = (problem: string) => {
      stop();
      finish({ problem });
    };
    const onExit = () => giveUp("its decoder ran out of memory, or was ended");
    const onError = (error: Error) => giveUp(`its decoder failed: ${error.message}`);
    let left = milliseconds;
    const ticker = setInterval(() => {
      left -= TICK_MILLISECONDS;
      if (left <= 0) giveUp(`a part of it was still not decoded after ${Math.round(milliseconds / 1000)} seconds`);
    }, TICK_MILLISECONDS);
    child.on("message", finish).on("exit", onExit).on("error", onError);
    // A job that cannot be sent shows as the process's exit.
    child.send(job, () => {});
  });
}

function stop(): void {
  running?.child.kill("SIGKILL");
  running = undefined;
}
