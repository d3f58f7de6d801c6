/** The paper's forest, kNN and RBF SVM, each beside the same model in Python. */

import type { Model } from "../../dist/shapes/models.js";
import { createPredictor } from "../../dist/shapes/predict.js";
import type { Job } from "../common/jobs.js";
import { compare, type Duel, type Rounds } from "../common/race.js";
import { joinReports } from "../common/report.js";
import { prepareWorkloads, roundsOf, type Workload } from "../common/workload.js";
import { loadScoring, raceScoring, SCORING_UNIT, warmTimer } from "./scorers.js";

const MEMBERS = ["random-forest", "knn", "rbf-svm"];
/** It keeps the conversion of 500 full trees to ONNX short. */
const MOST_HISTORY = 4000;

/** One duel for each member. */
async function raceMembers(workload: Workload, rounds: Rounds): Promise<Duel[]> {
  const { pool, records } = await loadScoring(workload, MEMBERS.join());
  const timers: (() => Promise<number>)[] = [];
  for (const model of pool.models) {
    const predict = createPredictor(model as Model, pool.encoding.classes.length);
    timers.push(await warmTimer(records.rows, () => predict(records)));
  }
  async function timeAll(): Promise<number[]> {
    const times: number[] = [];
    for (const timer of timers) times.push(await timer());
    return times;
  }
  const { ours, peer } = await raceScoring(workload, await workload.models("exact"), timeAll, rounds);
  return pool.members.map(({ name }, at) => ({
    table: workload.name,
    ours: ours.map((round) => round[at]),
    peer: peer.map((round) => round[name].microseconds),
    more: [peer[0][name].runtime],
  }));
}

export const exact: Job = {
  summary: "the paper's forest, kNN and RBF SVM beside the same models",
  usesPython: true,
  async run(settings) {
    const workloads = await prepareWorkloads(settings, MOST_HISTORY);
    await Promise.all(workloads.map((workload) => workload.models("exact")));
    const duels: Duel[][] = [];
    for (const workload of workloads) duels.push(await raceMembers(workload, roundsOf(settings, { rounds: 3 })));
    return joinReports(
      ...MEMBERS.map((name, at) =>
        compare(
          { name: `${name} beside the same model`, unit: SCORING_UNIT, more: ["runtime"], least: 2 },
          duels.map((members) => members[at]),
        ),
      ),
    );
  },
};
