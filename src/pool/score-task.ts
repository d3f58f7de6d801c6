import { workerData } from "node:worker_threads";
import type { Features } from "../data/batch.js";
import { createScorer } from "./scorer.js";
import type { Scores } from "./types.js";

// Tinypool puts its own data first.
const scorer = await createScorer(workerData[1]);

/** Runs on a thread of a `SharedScorer`. With no features, it only shows that the thread is ready. */
export default async function runScoreTask(features?: Features): Promise<Scores | undefined> {
  return features && scorer.score(features);
}
