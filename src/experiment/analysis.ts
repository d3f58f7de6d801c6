import { majorityOf } from "../rules/vote-thresholds.js";
import type { Cell } from "./cells.js";
import { type Grade, mean, meanGrades } from "./grades.js";
import { minorityShareOf, noiseKinds, type Settings } from "./settings.js";
import { friedman, type TestResult, wilcoxon } from "./statistics.js";
import type { Study } from "./study.js";
import type { TableCounts } from "./tables.js";

export const SIGNIFICANCE = 0.05;

/** Means over some cells. */
export interface Standing {
  /** In the order of `StudySummary.rules`. */
  grades: Grade[];
  /** With the best vote threshold picked in hindsight for each cell. */
  bestF1: number;
  /** The mean of those thresholds; equally good ones are averaged. */
  bestThreshold: number;
}

export interface Condition {
  imbalance: string;
  ratio: string;
}

/** A study's figures, in plain data. Changes and tests are of the majority vote's F1, as in the paper. */
export interface StudySummary {
  settings: Settings;
  members: string[];
  rules: string[];
  /** The majority vote's place in `rules`. */
  majority: number;
  tables: (TableCounts & Partial<Standing>)[];
  overall: Standing;
  /** Over tables and levels. */
  conditions: (Condition & Standing)[];
  /** Over tables. */
  conditionLevels: (Condition & Standing & { level: number })[];
  /** From the most balanced imbalance to the least. Absent with fewer than two. */
  change?: { from: string; to: string; cells: { dataset: string; level: number; ratio: string; change: number }[] };
  /** For each problem: do the kinds of noise differ, over its repeats? */
  friedman: (TestResult & { dataset: string; imbalance: string; level: number })[];
  /** For each level and pair of conditions: over the tables, how `second` did against `first`. */
  wilcoxon: (TestResult & { level: number; first: Condition; second: Condition } & Record<Result, number>)[];
  notices: string[];
}

type Result = "wins" | "ties" | "losses";

/** The study must have a cell. */
export function summariseStudy(study: Study): StudySummary {
  const { settings, members, rules, cells, notices } = study;
  const standings = <Where extends Partial<Cell>>(where: Where): (Where & Standing)[] => {
    const chosen = cellsWhere(cells, where);
    return chosen.length > 0 ? [{ ...where, ...standingOf(chosen, members.length) }] : [];
  };
  const conditions = conditionsOf(settings);
  const majority = majorityOf(members.length) - 1;
  return {
    settings,
    members,
    rules,
    majority,
    tables: study.tables.map((table) => {
      const own = cellsWhere(cells, { dataset: table.name });
      return { ...table, ...(own.length > 0 && standingOf(own, members.length)) };
    }),
    overall: standingOf(cells, members.length),
    conditions: conditions.flatMap((condition) => standings(condition)),
    conditionLevels: conditions.flatMap((condition) =>
      settings.levels.flatMap((level) => standings({ ...condition, level })),
    ),
    change: changeWithImbalance(study, majority),
    friedman: friedmanTests(study),
    wilcoxon: settings.levels.flatMap((level) => wilcoxonTests(cellsWhere(cells, { level }), conditions, majority)),
    notices,
  };
}

export function conditionsOf(settings: Settings): Condition[] {
  return settings.imbalances.flatMap((imbalance) => noiseKinds(settings).map((ratio) => ({ imbalance, ratio })));
}

/** The items that have every value of `where`. */
export function cellsWhere<Item extends object>(items: readonly Item[], where: Partial<Item>): Item[] {
  const wanted = Object.entries(where) as [keyof Item, unknown][];
  return items.filter((item) => wanted.every(([key, value]) => item[key] === value));
}

export function standingOf(cells: Cell[], members: number): Standing {
  const best = cells.map(({ grades }) => {
    const scores = grades.slice(0, members).map(({ f1 }) => f1);
    const f1 = Math.max(...scores);
    return { f1, threshold: mean(scores.flatMap((score, fewer) => (score === f1 ? fewer + 1 : []))) };
  });
  return {
    grades: meanGrades(cells.map(({ grades }) => grades)),
    bestF1: mean(best.map(({ f1 }) => f1)),
    bestThreshold: mean(best.map(({ threshold }) => threshold)),
  };
}

function changeWithImbalance({ settings, cells }: Study, rule: number): StudySummary["change"] {
  const [from, ...others] = settings.imbalances
    .filter((imbalance) => imbalance.includes(":"))
    .sort((a, b) => minorityShareOf(b) - minorityShareOf(a));
  const to = others.at(-1);
  if (to === undefined) return undefined;
  const changes = cellsWhere(cells, { imbalance: from }).flatMap(({ dataset, level, ratio, grades }) =>
    cellsWhere(cells, { dataset, level, ratio, imbalance: to }).map((after) => ({
      dataset,
      level,
      ratio,
      change: after.grades[rule].f1 - grades[rule].f1,
    })),
  );
  return { from, to, cells: changes };
}

export function friedmanTests({ settings, cells }: Study): StudySummary["friedman"] {
  const kinds = noiseKinds(settings);
  return cellsWhere(cells, { ratio: kinds[0] }).flatMap(({ dataset, imbalance, level }) => {
    const treatments = cellsWhere(cells, { dataset, imbalance, level });
    const blocks = treatments[0].majorityF1
      .map((_, repeat) => treatments.flatMap(({ majorityF1 }) => majorityF1[repeat] ?? []))
      .filter((block) => block.length === kinds.length);
    return kinds.length > 1 && blocks.length > 1 ? { dataset, imbalance, level, ...friedman(blocks) } : [];
  });
}

function wilcoxonTests(cells: Cell[], conditions: Condition[], rule: number): StudySummary["wilcoxon"] {
  return conditions.flatMap((first, at) =>
    conditions.slice(at + 1).flatMap((second) => {
      const seconds = cellsWhere(cells, second);
      const differences = cellsWhere(cells, first).flatMap(({ dataset, grades }) =>
        cellsWhere(seconds, { dataset }).map((other) => other.grades[rule].f1 - grades[rule].f1),
      );
      if (differences.length < 2) return [];
      const [wins, ties, losses] = [1, 0, -1].map((sign) => differences.filter((d) => Math.sign(d) === sign).length);
      return { level: cells[0].level, first, second, wins, ties, losses, ...wilcoxon(differences) };
    }),
  );
}
