import { Worker } from "node:worker_threads";
import { InputError } from "../core/errors.js";
import type { Snapshot } from "../monitor/monitor.js";
import type { ShadowTally } from "../pipeline/shadow/tally.js";
import type { ServiceWorker, WorkerPlan } from "./worker.js";

export type Request = "snapshot" | "stop";

export type Report =
  | { kind: "ready"; isReady: boolean }
  | { kind: "snapshot"; snapshot: Snapshot }
  | { kind: "done"; shadow?: ShadowTally }
  | { kind: "failed"; error: Error; isInputError: boolean };

const ENTRY = new URL("../../dist/service/thread-entry.js", import.meta.url);

/** A `LocalWorker` on a thread of its own. */
export class ThreadWorker implements ServiceWorker {
  isReady = false;
  private thread?: Worker;
  private latest: Snapshot = [];
  private waiting: (() => void)[] = [];

  constructor(
    private readonly plan: WorkerPlan,
    private readonly number: number,
  ) {}

  /** Once the thread has ended, its last one. */
  async snapshot(): Promise<Snapshot> {
    if (this.thread) await new Promise<void>((resolve) => this.waiting.push(resolve) === 1 && this.ask("snapshot"));
    return this.latest;
  }

  async run(signal: AbortSignal): Promise<ShadowTally | undefined> {
    if (signal.aborted) return undefined;
    const thread = new Worker(ENTRY, { workerData: { plan: this.plan, number: this.number } });
    this.thread = thread;
    signal.addEventListener("abort", () => this.ask("stop"));
    try {
      return await new Promise((resolve, reject) => {
        thread.on("error", reject).on("exit", () => reject(new Error(`Worker ${this.number} ended unasked.`)));
        thread.on("message", (report: Report) => {
          if (report.kind === "ready") this.isReady = report.isReady;
          else if (report.kind === "snapshot") this.answer(report.snapshot);
          else if (report.kind === "done") resolve(report.shadow);
          else reject(report.isInputError ? new InputError(report.error.message) : report.error);
        });
      });
    } finally {
      this.thread = undefined;
      this.answer(this.latest);
      await thread.terminate();
    }
  }

  private ask(request: Request): void {
    this.thread?.postMessage(request);
  }

  private answer(snapshot: Snapshot): void {
    this.latest = snapshot;
    for (const resolve of this.waiting.splice(0)) resolve();
  }
}
