import { workerData } from "node:worker_threads";
import type { Fit } from "../learners/learner.js";
import { type FitTask, runFitTask } from "./fit-task.js";

/** Runs on a thread of `fitMembers`, which is given its table once. Tinypool puts its own data first. */
export default function runOnThread(task: FitTask): Partial<Fit> {
  return runFitTask(workerData[1], task);
}
