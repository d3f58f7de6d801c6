import * as Plot from "@observablehq/plot";
import { cellsWhere, type StudySummary } from "../../experiment/analysis.js";
import { mean } from "../../experiment/grades.js";
import { noiseKinds } from "../../experiment/settings.js";
import { levelName } from "../study-tables.js";
import { axisName, chart, marginFor } from "./chart.js";
import type { Content, Markup } from "./markup.js";
import { PALETTE } from "./style.js";

export function noiseColours({ settings }: StudySummary): Map<string, string> {
  return new Map(noiseKinds(settings).map((kind, at) => [kind, PALETTE[at % PALETTE.length]]));
}

function colourScale(summary: StudySummary): Plot.ScaleOptions {
  const colours = noiseColours(summary);
  return { type: "categorical", domain: [...colours.keys()], range: [...colours.values()] };
}

/** One F1 axis for a row of charts, so that they can be compared by eye. */
function f1Scale(scores: number[]): Plot.ScaleOptions {
  const low = Math.max(0, Math.floor(Math.min(...scores) * 10 - 0.01) / 10);
  return {
    domain: [low, Math.ceil(Math.max(0.1, ...scores) * 10) / 10],
    label: "F1",
    grid: true,
    ticks: 5,
    tickFormat: "%",
  };
}

/** One chart for each imbalance: the majority vote solid, and the first other rule dashed. */
export function levelCharts(summary: StudySummary): Markup[] {
  const { settings, members, conditionLevels, majority } = summary;
  const drawn = [{ rule: majority }, { rule: members.length, dashes: "4 3" }].slice(0, 1 + settings.rules.length);
  const y = f1Scale(conditionLevels.flatMap(({ grades }) => drawn.map(({ rule }) => grades[rule].f1)));
  return settings.imbalances.map((imbalance) =>
    chart(`Imbalance ${imbalance}`, "", {
      x: { label: "Wrong labels", ticks: settings.levels, tickFormat: levelName, inset: 12 },
      y,
      color: colourScale(summary),
      marks: drawn.map(({ rule, dashes }) =>
        Plot.line(cellsWhere(conditionLevels, { imbalance }), {
          x: "level",
          z: "ratio",
          y: ({ grades }) => grades[rule].f1,
          stroke: "ratio",
          strokeWidth: 1.8,
          strokeDasharray: dashes,
          marker: dashes ? "circle-stroke" : "circle",
        }),
      ),
    }),
  );
}

/** One chart for each imbalance: F1 at each vote threshold, with the first other rule as a dashed level. */
export function thresholdCharts(summary: StudySummary): Markup[] {
  const { settings, members, conditions } = summary;
  const y = f1Scale(conditions.flatMap(({ grades }) => grades.map(({ f1 }) => f1)));
  return settings.imbalances.map((imbalance) => {
    const own = cellsWhere(conditions, { imbalance });
    const points = own.flatMap(({ ratio, grades }) =>
      members.map((_, at) => ({ ratio, votes: at + 1, ...grades[at] })),
    );
    return chart(`Imbalance ${imbalance}`, "", {
      x: {
        label: "L, the members that must disagree",
        ticks: Math.min(10, members.length - 1),
        tickFormat: "d",
        inset: 12,
      },
      y,
      color: colourScale(summary),
      marks: [
        Plot.ruleY(settings.rules.length > 0 ? own : [], {
          y: ({ grades }) => grades[members.length].f1,
          stroke: "ratio",
          strokeDasharray: "4 3",
          strokeWidth: 1.4,
        }),
        Plot.line(points, { x: "votes", y: "f1", z: "ratio", stroke: "ratio", strokeWidth: 1.8 }),
        Plot.dot(points, Plot.selectMaxY({ x: "votes", y: "f1", fill: "ratio", r: 4.5 })),
      ],
    });
  });
}

/** One chart for each kind of noise: each table's change in F1, averaged over the levels. */
export function changeCharts(summary: StudySummary): Content {
  const cells = summary.change?.cells ?? [];
  const names = [...new Set(cells.map(({ dataset }) => dataset))];
  const bars = noiseKinds(summary.settings).map((ratio) =>
    names.flatMap((dataset) => {
      const changes = cellsWhere(cells, { dataset, ratio }).map(({ change }) => change);
      return changes.length > 0 ? { dataset, ratio, points: 100 * mean(changes) } : [];
    }),
  );
  const reach = Math.max(1, ...bars.flat().map(({ points }) => Math.abs(points)));
  return bars.map(
    (own) =>
      own.length > 0 &&
      chart(`Noise ${own[0].ratio}`, "", {
        height: 50 + 17 * Math.max(3, names.length),
        marginTop: 6,
        marginLeft: marginFor(names),
        x: { domain: [-reach, reach], nice: true, label: "Change in F1, points", grid: true, ticks: 5 },
        y: { domain: names, label: null, tickSize: 0, tickFormat: axisName },
        color: colourScale(summary),
        marks: [Plot.barX(own, { x: "points", y: "dataset", fill: "ratio" }), Plot.ruleX([0])],
      }),
  );
}
