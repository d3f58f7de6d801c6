import { parentPort, workerData } from "node:worker_threads";
import { InputError } from "../core/errors.js";
import { createLogger } from "../monitor/logger.js";
import type { Report, Request } from "./thread-worker.js";
import { LocalWorker, type WorkerPlan } from "./worker.js";

const { plan, number } = workerData as { plan: WorkerPlan; number: number };
const report = (message: Report) => parentPort?.postMessage(message);
const stopping = new AbortController();
const worker = new LocalWorker(plan, createLogger(plan.config.logLevel).child({ worker: number }), {
  onReady: (isReady) => report({ kind: "ready", isReady }),
});
const reportSnapshot = async () => report({ kind: "snapshot", snapshot: await worker.snapshot() });

parentPort?.on("message", (request: Request) => (request === "stop" ? stopping.abort() : reportSnapshot()));
try {
  const shadow = await worker.run(stopping.signal);
  await reportSnapshot();
  report({ kind: "done", shadow });
} catch (error) {
  report({ kind: "failed", error: error as Error, isInputError: error instanceof InputError });
}
