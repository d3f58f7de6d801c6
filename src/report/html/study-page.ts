import { isDeepStrictEqual } from "node:util";
import { cellsWhere, conditionsOf, SIGNIFICANCE, type StudySummary } from "../../experiment/analysis.js";
import { noiseConditions } from "../../experiment/settings.js";
import { NO_FIGURE, percent, signedPoints, whole } from "../numbers.js";
import {
  conditionGrid,
  describeStudy,
  friedmanGrid,
  levelName,
  pValue,
  standingCells,
  standingHead,
} from "../study-tables.js";
import { disclosure, legend, notices, page, panels, section, type TableCell, table, tiles } from "./components.js";
import type { Content } from "./markup.js";
import { changeCharts, levelCharts, noiseColours, thresholdCharts } from "./study-charts.js";

/** The level whose Wilcoxon table the paper prints. */
const PAPER_LEVEL = 0.15;

export function studyPage(summary: StudySummary): string {
  const [rule] = summary.settings.rules;
  const dashes = rule ? ` Dashed: the rule ${rule}.` : "";
  const colours = legend(new Map(Array.from(noiseColours(summary), ([kind, colour]) => [`noise ${kind}`, colour])));
  return page(
    "Ensemble filter study",
    `${describeStudy(summary)} A pool learns from true labels, noise goes into the test rows, and each rule is graded ` +
      "on finding it. Noise 9:1 puts nine wrong labels in the minority class for each one in the majority.",
    headline(summary),
    section(
      "F1 against the noise level",
      `Means over the tables. Solid: the majority vote.${dashes}`,
      colours,
      panels(levelCharts(summary)),
    ),
    section(
      "F1 against the vote threshold",
      `Means over the tables and levels. A dot marks the best threshold.${dashes}`,
      colours,
      panels(thresholdCharts(summary)),
    ),
    section(
      "F1 by imbalance and noise",
      "The best L is picked in hindsight for each table and level, which no user could do.",
      table(...conditionGrid(summary), { sortable: false }),
      disclosure("Precision, recall and F1 of every rule", rulesTable(summary)),
    ),
    changeSection(summary),
    friedmanSection(summary),
    wilcoxonSection(summary),
    section(
      "The tables",
      `Cleaning removes the rows that every member gets wrong. Members: ${summary.members.join(", ")}.`,
      tablesTable(summary),
      notices(summary.notices),
    ),
  );
}

function headline({ overall, settings, members, majority }: StudySummary): Content {
  return tiles([
    ...settings.rules.map((rule, at): [string, string] => [
      percent(overall.grades[members.length + at].f1),
      `mean F1 of ${rule}`,
    ]),
    [percent(overall.bestF1), "with the best L in hindsight"],
    [percent(overall.grades[majority].f1), "with the majority vote"],
    [percent(overall.grades[members.length - 1].f1), "with the consensus vote"],
  ]);
}

function rulesTable({ rules, overall }: StudySummary): Content {
  return table(
    ["rule", "precision", "recall", "F1"],
    overall.grades.map(({ precision, recall, f1 }, at) => [
      rules[at],
      percent(precision),
      percent(recall),
      percent(f1),
    ]),
  );
}

function changeSection(summary: StudySummary): Content {
  const { change, settings, tables } = summary;
  if (!change) return undefined;
  const columns = noiseConditions(settings);
  const changeCell = (found?: { change: number }): TableCell => {
    if (!found) return NO_FIGURE;
    const isMarked = Math.abs(found.change) >= 0.05;
    return { content: signedPoints(found.change), tone: isMarked ? toneOf(found.change) : undefined };
  };
  return section(
    `From ${change.from} to ${change.to}`,
    "How the majority vote's F1 changes as the classes grow unequal. The table shades changes of five points or more.",
    panels(changeCharts(summary)),
    table(
      ["table", ...columns.map(({ level, ratio }) => `${levelName(level)}\n${ratio}`)],
      tables.map(({ name }) => [
        name,
        ...columns.map((column) => changeCell(cellsWhere(change.cells, { dataset: name, ...column })[0])),
      ]),
    ),
  );
}

function friedmanSection(summary: StudySummary): Content {
  if (summary.friedman.length === 0) return undefined;
  return section(
    "Does the kind of noise matter? Friedman tests",
    `The problems (a table, an imbalance and a level) where the majority vote's F1 differs between the kinds of noise, at p < ${SIGNIFICANCE} over the repeats.`,
    table(...friedmanGrid(summary), { sortable: false }),
    disclosure(
      "Each problem",
      table(
        ["table", "imbalance", "level", "chi-square", "p"],
        summary.friedman.map(({ dataset, imbalance, level, statistic, p }) => [
          dataset,
          imbalance,
          levelName(level),
          statistic.toFixed(2),
          { content: pValue(p), order: p },
        ]),
      ),
    ),
  );
}

function wilcoxonSection(summary: StudySummary): Content {
  if (summary.wilcoxon.length === 0) return undefined;
  const { levels } = summary.settings;
  const opened = levels.includes(PAPER_LEVEL) ? PAPER_LEVEL : levels[0];
  return section(
    "Which conditions are easier? Wilcoxon tests",
    "Wins/ties/losses of the column against the row, over the tables, in the majority vote's F1; then the p-value. " +
      `Shaded where p < ${SIGNIFICANCE}: blue if the column wins more often, orange if the row does.`,
    levels.map((level) => disclosure(`${levelName(level)} noise`, wilcoxonTable(summary, level), level === opened)),
  );
}

function wilcoxonTable({ settings, wilcoxon }: StudySummary, level: number): Content {
  const conditions = conditionsOf(settings);
  const tests = cellsWhere(wilcoxon, { level });
  const rows = conditions.slice(0, -1).map((first) => [
    `${first.imbalance}, noise ${first.ratio}`,
    ...conditions.slice(1).map((second): TableCell => {
      const test = tests.find((each) => isDeepStrictEqual([each.first, each.second], [first, second]));
      if (!test) return "";
      const { wins, ties, losses, p } = test;
      return {
        content: `${wins}/${ties}/${losses} · ${pValue(p)}`,
        tone: p < SIGNIFICANCE ? toneOf(wins - losses) : undefined,
      };
    }),
  ]);
  const head = conditions.slice(1).map(({ imbalance, ratio }) => `${imbalance}\nnoise ${ratio}`);
  return table(["", ...head], rows, { sortable: false });
}

function tablesTable(summary: StudySummary): Content {
  const scores = standingHead(summary);
  return table(
    ["table", "rows", "incomplete", "cleaned", "minority", ...scores],
    summary.tables.map((each) => {
      const cells = standingCells(summary, each);
      return [
        each.name,
        ...[each.rows, each.incomplete, each.cleaned].map(whole),
        percent(each.minority / (each.minority + each.majority), 0),
        ...scores.map((_, at) => cells[at] ?? NO_FIGURE),
      ];
    }),
  );
}

function toneOf(difference: number): "up" | "down" {
  return difference > 0 ? "up" : "down";
}
