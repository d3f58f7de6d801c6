import { createRequire } from "node:module";
import { Tinypool } from "tinypool";
import { InputError } from "../core/errors.js";
import type { Journal } from "./journal.js";
import type * as Jobs from "./worker.js";

/** Another release may learn differently, so it does not take up this one's results. */
const RELEASE: string = createRequire(import.meta.url)("../../package.json").version;

type JobName = keyof typeof Jobs;
type ResultOf<Name extends JobName> = Awaited<ReturnType<(typeof Jobs)[Name]>>;

export interface Order<Name extends JobName> {
  task: Parameters<(typeof Jobs)[Name]>[0];
  /** Plain data that stands for the task in the journal. */
  inputs: unknown;
  /** Its rough cost, for the time left. */
  weight: number;
}

/** Runs the study's jobs on threads, skipping those that the journal already holds. */
export class Workshop {
  private readonly threads: Tinypool;

  constructor(
    private readonly journal: Journal,
    workers: number,
  ) {
    const filename = new URL("../../dist/experiment/worker.js", import.meta.url).href;
    this.threads = new Tinypool({ filename, minThreads: 0, maxThreads: workers, idleTimeout: 60_000, execArgv: [] });
  }

  /** Results come in the order of `orders`. Progress counts only the work that is left to do. */
  runAll<Name extends JobName>(
    name: Name,
    orders: Order<Name>[],
    onProgress?: (done: number, total: number) => void,
  ): Promise<ResultOf<Name>[]> {
    let [done, total] = [0, 0];
    const run = async ({ task, inputs, weight }: Order<Name>): Promise<ResultOf<Name>> => {
      const known = this.journal.find<ResultOf<Name>>([RELEASE, name, inputs]);
      if (known) return known;
      total += weight;
      const result = await this.threads.run(task, { name }).catch(rethrow);
      this.journal.record([RELEASE, name, inputs], result);
      done += weight;
      onProgress?.(done, total);
      return result;
    };
    return Promise.all(orders.map(run));
  }

  close(): Promise<void> {
    this.threads.cancelPendingTasks();
    return this.threads.destroy();
  }
}

/** An error loses its class on the way out of a thread. */
function rethrow(error: Error): never {
  throw error.stack?.startsWith("InputError") ? new InputError(error.message) : error;
}
