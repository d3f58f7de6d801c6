import { sum } from "../../src/core/arrays.js";
import {
  cellsWhere,
  friedmanTests,
  SIGNIFICANCE,
  type StudySummary,
  standingOf,
} from "../../src/experiment/analysis.js";
import { mean } from "../../src/experiment/grades.js";
import type { Study } from "../../src/experiment/study.js";
import { percent, signedPoints, whole } from "../../src/report/numbers.js";
import { conditionGrid, pValue } from "../../src/report/study-tables.js";
import { markdownTable } from "../../test/support/markdown.js";
import { BEST_THRESHOLDS, F1_CHANGES, FRIEDMAN, ROWS_AFTER_CLEANING, WILCOXON } from "./paper-figures.js";

/** The level of the paper's figures on thresholds and of its Wilcoxon table. */
const LEVEL = 0.15;

/** Our figures beside the paper's, as Markdown sections. The study must have the paper's settings. */
export function compareWithPaper(study: Study, summary: StudySummary): string {
  const sections = [autoRule(summary), cleaning(summary), change(summary), thresholds(study, summary)];
  return [...sections, friedman(study), wilcoxon(summary)].flat().join("\n\n");
}

function autoRule(summary: StudySummary): string[] {
  const { overall, majority, rules, tables } = summary;
  const auto = rules.indexOf("auto");
  const { f1 } = overall.grades[auto];
  const behind = tables.flatMap(({ name, grades }) => {
    const lead = grades ? grades[auto].f1 - grades[majority].f1 : 0;
    return lead <= -0.005 ? `${name} (${signedPoints(lead)})` : [];
  });
  return [
    "### `auto` beside the vote thresholds",
    `\`auto\` averages an F1 of ${percent(f1)}: ${signedPoints(f1 - overall.grades[majority].f1)} points against the ` +
      `majority vote, and ${signedPoints(f1 - overall.bestF1)} against the best L picked in hindsight for each table, ` +
      `imbalance, level and ratio. It is half a point or more behind the majority vote on ${behind.join(", ") || "no table"}.`,
    markdownTable(...conditionGrid(summary)),
  ];
}

function cleaning({ tables }: StudySummary): string[] {
  const counts = tables.flatMap(({ name, rows, incomplete, cleaned }) => {
    const left = ROWS_AFTER_CLEANING.get(name);
    return left === undefined ? [] : { name, figures: [rows, incomplete, cleaned, rows - incomplete - left] };
  });
  const totals = [0, 1, 2, 3].map((at) => sum(counts.map(({ figures }) => figures[at])));
  return [
    "### Rows removed by cleaning",
    markdownTable(
      ["table", "rows", "with gaps", "removed here", "in the paper"],
      [...counts, { name: "all", figures: totals }].map(({ name, figures }) => [name, ...figures.map(whole)]),
    ),
  ];
}

function change(summary: StudySummary): string[] {
  const pairs = F1_CHANGES.flatMap(({ change: theirs, ...cell }) =>
    cellsWhere(summary.change?.cells ?? [], cell).map(({ change: ours }) => ({ ...cell, ours, theirs })),
  );
  const gapOf = (some: typeof pairs) => 100 * mean(some.map(({ ours, theirs }) => Math.abs(ours - theirs)));
  const widest = summary.tables
    .map(({ name }) => ({ name, gap: gapOf(cellsWhere(pairs, { dataset: name })) }))
    .filter(({ gap }) => gap > 0)
    .sort((a, b) => b.gap - a.gap)
    .slice(0, 3);
  const rows = summary.settings.ratios.map((ratio) => {
    const own = cellsWhere(pairs, { ratio });
    const signed = own.filter(({ theirs }) => theirs !== 0);
    return [
      ratio,
      signedPoints(mean(own.map(({ ours }) => ours))),
      signedPoints(mean(own.map(({ theirs }) => theirs))),
      `${signed.filter(({ ours, theirs }) => ours * theirs > 0).length} of ${signed.length}`,
    ];
  });
  return [
    "### The change in F1 from 50:50 to 20:80",
    `Over ${pairs.length} cells, the majority vote's changes correlate with the paper's at ` +
      `r = ${correlation(pairs).toFixed(3)}. The mean gap is ${gapOf(pairs).toFixed(1)} points, and widest on ` +
      `${widest.map(({ name, gap }) => `${name} (${gap.toFixed(1)})`).join(", ")}. ` +
      "The sign count leaves out the cells that the paper prints as zero.",
    markdownTable(["noise", "mean change here", "in the paper", "same sign"], rows),
  ];
}

function correlation(pairs: { ours: number; theirs: number }[]): number {
  const centred = (values: number[]) => values.map((value) => value - mean(values));
  const [ours, theirs] = [centred(pairs.map(({ ours }) => ours)), centred(pairs.map(({ theirs }) => theirs))];
  return sum(ours.map((value, at) => value * theirs[at])) / (Math.hypot(...ours) * Math.hypot(...theirs));
}

function thresholds({ cells, members }: Study, { settings }: StudySummary): string[] {
  const best = (where: { ratio: string; dataset?: string }) =>
    settings.imbalances.map((imbalance) => {
      const chosen = cellsWhere(cells, { ...where, imbalance, level: LEVEL });
      return standingOf(chosen, members.length).bestThreshold.toFixed(1);
    });
  const named = Object.entries(BEST_THRESHOLDS).filter(([dataset]) => cellsWhere(cells, { dataset }).length > 0);
  const trends = new Map([
    ["9:1", "falls with imbalance"],
    ["1:1", "near 5"],
    ["1:9", "rises with imbalance"],
  ]);
  return [
    "### The best L at 15% noise",
    markdownTable(
      ["tables", "noise", ...settings.imbalances, "in the paper"],
      [
        ...Array.from(trends, ([ratio, trend]) => ["mean of all", ratio, ...best({ ratio }), trend]),
        ...named.map(([dataset, theirs]) => [dataset, "9:1", ...best({ dataset, ratio: "9:1" }), theirs.join(", ")]),
      ],
    ),
  ];
}

function friedman(study: Study): string[] {
  const repeats = Math.min(study.settings.repeats, FRIEDMAN.repeats);
  const tests = friedmanTests({
    ...study,
    cells: study.cells.map((cell) => ({ ...cell, majorityF1: cell.majorityF1.slice(0, repeats) })),
  });
  const share = (count: number, of: number) => `${percent(count / of)} (${count} of ${of})`;
  const rows = Object.entries(FRIEDMAN.significant).map(([imbalance, theirs]) => {
    const own = cellsWhere(tests, { imbalance });
    return [
      imbalance,
      share(own.filter(({ p }) => p < SIGNIFICANCE).length, own.length),
      share(theirs, FRIEDMAN.problems),
    ];
  });
  return [
    "### Problems with a significant Friedman test",
    `The test gains power with the repeats. These are the first ${repeats}; the paper has ${FRIEDMAN.repeats}.`,
    markdownTable(["imbalance", "here", "in the paper"], rows),
  ];
}

function wilcoxon({ wilcoxon: tests }: StudySummary): string[] {
  const rows = cellsWhere(tests, { level: LEVEL }).flatMap(({ first, second, wins, ties, losses, p }) => {
    if (first.imbalance !== "20:80" || second.imbalance !== "20:80") return [];
    const [theirs] = cellsWhere(WILCOXON, { first: first.ratio, second: second.ratio });
    return [[`${second.ratio} against ${first.ratio}`, `${wins}/${ties}/${losses}`, pValue(p), theirs.counts]];
  });
  return [
    "### Wilcoxon counts at 20:80 and 15% noise",
    "Wins/ties/losses over the tables. The paper tests 19 of its 20 tables and does not say which it left out.",
    markdownTable(["noise", "here", "p", "in the paper"], rows),
  ];
}
