import { cellsWhere, SIGNIFICANCE, type Standing, type StudySummary } from "../experiment/analysis.js";
import { counted, type Grid, NO_FIGURE, percent } from "./numbers.js";

export function describeStudy({ tables, settings, members }: StudySummary): string {
  return (
    `${counted(tables.length, "table")}, ${counted(members.length, "member")}, ` +
    `${counted(settings.repeats, "repeat")} with ${counted(settings.injections, "injection")} each, seed ${settings.seed}.`
  );
}

export function standingHead({ settings, majority }: StudySummary): string[] {
  return [`majority (L=${majority + 1})`, "consensus", "best L", "at best L", ...settings.rules];
}

/** F1 figures under `standingHead`. */
export function standingCells({ members, majority }: StudySummary, standing: Partial<Standing>): string[] {
  const { grades = [], bestThreshold, bestF1 } = standing;
  const scores = grades.map(({ f1 }) => percent(f1));
  if (bestF1 === undefined || bestThreshold === undefined) return [];
  return [
    scores[majority],
    scores[members.length - 1],
    bestThreshold.toFixed(1),
    percent(bestF1),
    ...scores.slice(members.length),
  ];
}

export function conditionGrid(summary: StudySummary): Grid {
  const lines = [...summary.conditions, { imbalance: "all", ratio: "all", ...summary.overall }];
  return [
    ["imbalance", "noise", ...standingHead(summary)],
    lines.map((line) => [line.imbalance, line.ratio, ...standingCells(summary, line)]),
  ];
}

/** How many problems have a significant Friedman test, by imbalance and level. */
export function friedmanGrid({ settings, friedman }: StudySummary): Grid {
  const share = (tests: StudySummary["friedman"]): string => {
    const significant = tests.filter(({ p }) => p < SIGNIFICANCE).length;
    return tests.length > 0 ? `${significant}/${tests.length} (${percent(significant / tests.length)})` : NO_FIGURE;
  };
  const rows = settings.imbalances.map((imbalance) => [
    imbalance,
    ...settings.levels.map((level) => share(cellsWhere(friedman, { imbalance, level }))),
    share(cellsWhere(friedman, { imbalance })),
  ]);
  return [["imbalance", ...settings.levels.map(levelName), "all"], friedman.length > 0 ? rows : []];
}

/** 0.15 gives "15%", and 0.025 "2.5%". */
export function levelName(level: number): string {
  return `${Number((level * 100).toPrecision(6))}%`;
}

export function pValue(p: number): string {
  return p < 0.001 ? "<0.001" : p.toFixed(3);
}
