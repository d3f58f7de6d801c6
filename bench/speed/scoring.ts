/** The default pool beside a paper-like pool and a single forest: speed, and that the speed costs no F1. */
import { readFileSync } from "node:fs";
import { createJudge } from "../../dist/rules/judge.js";
import { parseRule } from "../../dist/rules/rule.js";
import { sum } from "../../src/core/arrays.js";
import { flagsOf, gradeFlags } from "../common/grades.js";
import type { Job } from "../common/jobs.js";
import { cachedPeer } from "../common/python.js";
import { compare, type Duel, figure, median } from "../common/race.js";
import { joinReports } from "../common/report.js";
import { fullWorkloads, roundsOf, type Workload } from "../common/workload.js";
import { compareF1, type F1s } from "./quality.js";
import { loadScoring, type PeerTimes, raceScoring, SCORING_ROUNDS, SCORING_UNIT, warmTimer } from "./scorers.js";

const COSTLY = ["knn", "rbf-svm"];

async function peerFlags(workload: Workload): Promise<Record<string, number[]>> {
  return JSON.parse(
    readFileSync(await cachedPeer("vote.py", [await workload.models("pool")], [workload.stream]), "utf8"),
  );
}

function duelsOf(table: string, ours: number[], peer: PeerTimes[]): Record<"pool" | "forest", Duel> {
  const timesOf = (model: string) => peer.map((round) => round[model].microseconds);
  const whole = peer.map((round) => sum(Object.values(round).map(({ microseconds }) => microseconds)));
  return {
    pool: { table, ours, peer: whole, more: COSTLY.map((model) => figure(median(timesOf(model)))) },
    forest: { table, ours, peer: timesOf("forest"), more: [peer[0].forest.runtime] },
  };
}

export const scoring: Job = {
  summary: "the default pool beside a paper-like pool and one forest, in speed and F1",
  usesPython: true,
  async run(settings) {
    const workloads = await fullWorkloads(settings);
    const peersFlags = await Promise.all(workloads.map(peerFlags));
    const duels: ReturnType<typeof duelsOf>[] = [];
    const f1s: F1s[] = [];
    for (const [at, workload] of workloads.entries()) {
      const { pool, records, score } = await loadScoring(workload, "default");
      const [models, timer] = [await workload.models("pool"), await warmTimer(records.rows, score)];
      const { ours, peer } = await raceScoring(workload, models, timer, roundsOf(settings, SCORING_ROUNDS));
      duels.push(duelsOf(workload.name, ours, peer));
      const [verdicts] = createJudge(pool, [parseRule("auto")]).judge(records, await score());
      const f1Of = (flags: ArrayLike<number>) => gradeFlags(flags, workload.wrong.subarray(workload.cut)).f1;
      const peers = Object.fromEntries(Object.entries(peersFlags[at]).map(([name, flags]) => [name, f1Of(flags)]));
      f1s.push({ table: workload.name, ours: f1Of(flagsOf(verdicts)), peers });
    }
    const unit = SCORING_UNIT;
    const more = COSTLY.map((model) => `the peer's ${model}`);
    return joinReports(
      compare(
        { name: "The default pool beside the paper-like pool", unit, more, least: 10, aim: 25 },
        duels.map(({ pool }) => pool),
      ),
      compare(
        { name: "The default pool beside one forest", unit, more: ["runtime"], least: 1, aim: 2 },
        duels.map(({ forest }) => forest),
      ),
      compareF1("the default pool", f1s),
    );
  },
};
