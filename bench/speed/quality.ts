import { signedPoints } from "../../src/report/numbers.js";
import { points, type Report } from "../common/report.js";

export interface F1s {
  table: string;
  ours: number;
  peers: Record<string, number>;
}

/** Speed counts only if the timed work finds wrong labels at least as well as its peers. */
export function compareF1(subject: string, results: F1s[]): Report {
  const leads = results.map(({ ours, peers }) => ours - Math.max(...Object.values(peers)));
  const least = Math.min(...leads);
  return {
    tables: [
      {
        title: `F1 of ${subject} and of the peers that it is timed against`,
        head: ["table", "labelsieve", ...Object.keys(results[0].peers), "lead"],
        rows: results.map(({ table, ours, peers }, at) => [
          table,
          ...[ours, ...Object.values(peers)].map(points),
          signedPoints(leads[at]),
        ]),
      },
    ],
    goals: [
      {
        goal: `The F1 of ${subject} is at least its peers' on every table`,
        measured: `${signedPoints(least)} on ${results[leads.indexOf(least)].table}`,
        holds: least >= 0,
      },
    ],
  };
}
