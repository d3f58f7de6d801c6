/** `filter` and `audit` beside pandas, a forest and cleanlab: whole processes, from CSV to CSV, on all cores. */
import { appendFileSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { openTable, type Row } from "../../src/data/table.js";
import { whole } from "../../src/report/numbers.js";
import { gradeFlags } from "../common/grades.js";
import type { Job } from "../common/jobs.js";
import { compare, type Duel, race } from "../common/race.js";
import { joinReports } from "../common/report.js";
import { readRows, saveRows } from "../common/tables.js";
import { labelsieve, pythonPeer, type Usage } from "../common/timing.js";
import { fullWorkloads, roundsOf, type Workload } from "../common/workload.js";
import { compareF1, type F1s } from "./quality.js";

const FILTERED_ROWS = 1_000_000;
const QUICK_ROWS = 10_000;
const MOST_BYTES = 200e6;
const MOST_MEGABYTES = 300;
const COLUMNS = { unit: "seconds", more: ["rows", "labelsieve's MB", "peer's MB"], least: 2 };

const peakOf = (rounds: Usage[]): number => Math.max(...rounds.map(({ megabytes }) => megabytes));

function duelOf(table: string, rows: number, { ours, peer }: Record<"ours" | "peer", Usage[]>): Duel {
  const secondsOf = (rounds: Usage[]) => rounds.map(({ seconds }) => seconds);
  return { table, ours: secondsOf(ours), peer: secondsOf(peer), more: [rows, peakOf(ours), peakOf(peer)].map(whole) };
}

/** Writes the stream's rows over and over. Gives their number, which is less than was asked if they are wide. */
function repeatStream({ stream }: Workload, path: string, wanted: number): number {
  const text = readFileSync(stream, "utf8");
  const [header, ...lines] = text.split(/(?<=\n)/);
  const rows = Math.min(wanted, Math.round((MOST_BYTES * lines.length) / text.length));
  writeFileSync(path, header);
  for (let left = rows; left > 0; left -= lines.length) appendFileSync(path, lines.slice(0, left).join(""));
  return rows;
}

export const filter: Job = {
  summary: "filter on 1,000,000 CSV rows beside pandas, a forest and cleanlab",
  usesPython: true,
  async run(settings) {
    const workloads = await fullWorkloads(settings);
    await Promise.all(workloads.map((workload) => workload.models("pool")));
    const [input, out] = ["repeated.csv", "filtered.csv"].map((name) => join(settings.scratch, name));
    const afresh = (run: () => Promise<Usage>) => () => run().finally(() => rmSync(out, { force: true }));
    const duels: Duel[] = [];
    const ourRounds: Usage[] = [];
    for (const workload of workloads) {
      const [pool, models] = [await workload.pool("default"), await workload.models("pool")];
      const rows = repeatStream(workload, input, settings.quick ? QUICK_ROWS : FILTERED_ROWS);
      const contenders = {
        ours: afresh(() => labelsieve("filter", input, "--pool", pool, "--out", out)),
        peer: afresh(() => pythonPeer("files.py", "filter", models, input, out)),
      };
      const rounds = await race(contenders, roundsOf(settings, { rounds: 3 }));
      duels.push(duelOf(workload.name, rows, rounds));
      ourRounds.push(...rounds.ours);
    }
    const peak = peakOf(ourRounds);
    return joinReports(compare({ name: "filter beside pandas, a forest and cleanlab", ...COLUMNS }, duels), {
      goals: [
        {
          goal: `filter needs under ${MOST_MEGABYTES} MB`,
          measured: `${whole(peak)} MB`,
          holds: peak < MOST_MEGABYTES,
        },
      ],
    });
  },
};

async function f1In(path: string, { wrong }: Workload, isFlagged: (row: Row) => boolean): Promise<number> {
  return gradeFlags((await readRows(await openTable(path))).map(isFlagged).map(Number), wrong).f1;
}

export const audit: Job = {
  summary: "audit beside cleanlab on five-fold forest predictions, in speed and F1",
  usesPython: true,
  async run(settings) {
    const duels: Duel[] = [];
    const f1s: F1s[] = [];
    for (const workload of await fullWorkloads(settings)) {
      const { name, label, folder, rows } = workload;
      const input = await saveRows(join(folder, "whole.csv"), rows);
      const [ourOutput, peerOutput] = ["audited.csv", "peer.csv"].map((file) => join(folder, file));
      const contenders = {
        ours: () => labelsieve("audit", input, "--label", label, "--out", ourOutput),
        peer: () => pythonPeer("files.py", "audit", label, input, peerOutput),
      };
      duels.push(duelOf(name, rows.length, await race(contenders, roundsOf(settings, { rounds: 3, seconds: 25 }))));
      f1s.push({
        table: name,
        ours: await f1In(ourOutput, workload, (row) => row.sieve_outcome === "flagged"),
        peers: { "forest and cleanlab": await f1In(peerOutput, workload, (row) => String(row.is_issue) === "true") },
      });
    }
    return joinReports(
      compare({ name: "audit beside cleanlab on a forest", ...COLUMNS }, duels),
      compareF1("audit", f1s),
    );
  },
};
