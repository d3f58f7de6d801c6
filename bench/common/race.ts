/** Contenders timed in turns, and the ratios of their times. */
import { mean } from "../../src/experiment/grades.js";
import { whole } from "../../src/report/numbers.js";
import type { Report } from "./report.js";

export interface Rounds {
  rounds: number;
  /** After the first round, no round starts that would end later than this. */
  seconds?: number;
}

/** Contenders take turns, so that a slow spell of the machine falls on all of them. Gives each one's rounds. */
export async function race<Contenders extends Record<string, () => unknown>>(
  contenders: Contenders,
  { rounds, seconds = Number.POSITIVE_INFINITY }: Rounds,
): Promise<{ [Name in keyof Contenders]: Awaited<ReturnType<Contenders[Name]>>[] }> {
  const results = Object.fromEntries(Object.keys(contenders).map((name): [string, unknown[]] => [name, []]));
  const started = performance.now();
  for (let round = 1; round <= rounds; round++) {
    for (const [name, run] of Object.entries(contenders)) results[name].push(await run());
    if (((performance.now() - started) * (round + 1)) / round > 1000 * seconds) break;
  }
  return results as never;
}

export function median(values: number[]): number {
  const sorted = values.toSorted((left, right) => left - right);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

/** Three significant digits, or a whole number. */
export function figure(value: number): string {
  return value >= 99.95 ? whole(value) : value.toPrecision(3);
}

/** Round by round. */
export function ratiosOf(tops: number[], bottoms: number[]): number[] {
  return tops.map((top, round) => top / bottoms[round]);
}

/** "2.10x (1.95 to 2.31)": the median, the least and the most. */
export function spreadOf(ratios: number[]): string {
  const ends = ratios.length > 1 ? `${figure(Math.min(...ratios))} to ${figure(Math.max(...ratios))}` : "one round";
  return `${figure(median(ratios))}x (${ends})`;
}

/** What each side cost on one table, round by round. */
export interface Duel {
  table: string;
  ours: number[];
  peer: number[];
  /** Cells for the comparison's further columns. */
  more?: string[];
}

export interface Comparison {
  /** The job and its peer. */
  name: string;
  unit: string;
  more?: string[];
  /** The geometric mean must reach `least`, with no table below 1. */
  least: number;
  aim?: number;
}

export function compare({ name, unit, more = [], least, aim }: Comparison, duels: Duel[]): Report {
  const ratios = duels.map(({ ours, peer }) => ratiosOf(peer, ours));
  const overall = Math.exp(mean(ratios.map((rounds) => Math.log(median(rounds)))));
  const worst = Math.min(...ratios.map(median));
  const rows = duels.map((duel, at) => [
    duel.table,
    figure(median(duel.ours)),
    figure(median(duel.peer)),
    spreadOf(ratios[at]),
    ...(duel.more ?? []),
  ]);
  const goalAt = (level: number, word: string) => ({
    goal: `${name}, ${word} ${level}x`,
    measured: `${figure(overall)}x, worst table ${figure(worst)}x`,
    holds: overall >= level && worst >= 1,
  });
  return {
    tables: [
      {
        title: `${name}, in ${unit}`,
        head: ["table", "labelsieve", "peer", "times as fast", ...more],
        rows: [...rows, ["geometric mean", "", "", `${figure(overall)}x`, ...more.map(() => "")]],
      },
    ],
    goals: [goalAt(least, "at least"), ...(aim ? [goalAt(aim, "aiming for")] : [])],
  };
}
