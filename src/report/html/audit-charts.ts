import * as Plot from "@observablehq/plot";
import type { Audit } from "../../audit/audit.js";
import { type AuditSummary, errorRate, type Part, partsBy } from "../../audit/summary.js";
import { Outcome } from "../../core/outcomes.js";
import { percent, whole } from "../numbers.js";
import { axisName, chart, marginFor } from "./chart.js";
import type { Content } from "./markup.js";
import { FLAGGED, PASSED } from "./style.js";

const BARS = 12;
const HEAT_MAP_CLASSES = 12;
const SCORE_BINS = 40;
const FILE_SLICES = 40;

interface Bin {
  from: number;
  to: number;
  passed: number;
  flagged: number;
}

/** The estimated error rates of the first few classes or annotators. */
export function errorRateChart(title: string, which: string, all: (Part & { name: string })[]): Content {
  const judged = all.filter((part) => part.unjudged < part.rows);
  const parts = judged.slice(0, BARS);
  if (parts.length === 0) return undefined;
  const bars = parts.map((part) => ({
    name: part.name,
    share: errorRate(part),
    text: `${percent(errorRate(part))} of ${compact(part.rows - part.unjudged)}`,
  }));
  const extent = judged.length > BARS ? `: the ${BARS} ${which}` : "";
  return shareChart(title, `Estimated share of wrong labels${extent}`, bars, FLAGGED);
}

export function memberChart({ members }: AuditSummary): Content {
  const bars = members.slice(0, BARS).map(({ name, accuracy }) => ({ name, share: accuracy, text: percent(accuracy) }));
  return shareChart("By member", "Agreement with the labels of held-out rows", bars, PASSED);
}

function shareChart(title: string, note: string, bars: { name: string; share: number; text: string }[], fill: string) {
  const names = bars.map(({ name }) => name);
  const longest = Math.max(0.01, ...bars.map(({ share }) => share));
  const position = { x: "share", y: "name" };
  return chart(title, note, {
    marginTop: 6,
    marginLeft: marginFor(names),
    marginRight: marginFor(bars.map(({ text }) => text)) - 8,
    x: { domain: [0, longest], label: null, grid: true, ticks: 4, tickFormat: "%" },
    y: { domain: names, label: null, tickSize: 0, tickFormat: axisName, padding: bars.length < 4 ? 0.5 : 0.2 },
    marks: [
      Plot.barX(bars, { ...position, fill, title: "name" }),
      Plot.text(bars, { ...position, text: "text", textAnchor: "start", dx: 4 }),
    ],
  });
}

export function confusionChart({ confusions, classes }: AuditSummary): Content {
  if (confusions.length === 0) return undefined;
  const names = [...new Set(confusions.flatMap(({ given, suggested }) => [given, suggested]))]
    .slice(0, HEAT_MAP_CLASSES)
    .sort();
  const cells = confusions.filter(({ given, suggested }) => names.includes(given) && names.includes(suggested));
  const most = confusions[0].rows;
  const margin = marginFor(names);
  const isSlanted = names.length * margin > 330 - margin;
  const axis = { domain: names, tickSize: 0, tickFormat: axisName };
  const position = { x: "suggested", y: "given" };
  const extent = cells.length < confusions.length ? `; ${names.length} of ${whole(classes.length)} classes` : "";
  return chart("Confusions", `Flags: labelled down, suggested across${extent}`, {
    height: isSlanted ? 270 : 230,
    marginTop: 6,
    marginLeft: margin,
    marginBottom: isSlanted ? margin * 0.75 : 24,
    x: { ...axis, label: null, tickRotate: isSlanted ? -45 : 0 },
    y: { ...axis, label: null },
    color: { type: "linear", domain: [0, most], range: ["#fdf0e4", "#a84300"] },
    marks: [
      Plot.cell(
        names.flatMap((x) => names.map((y) => [x, y])),
        { fill: "currentColor", fillOpacity: 0.04 },
      ),
      Plot.cell(cells, {
        ...position,
        fill: "rows",
        title: (cell) => `${cell.given} → ${cell.suggested}: ${cell.rows}`,
      }),
      Plot.text(cells, {
        ...position,
        text: ({ rows }) => compact(rows),
        fill: { value: ({ rows }) => (rows > most * 0.65 ? "white" : "black"), scale: null },
        fontSize: names.length > 6 ? 9 : 13,
      }),
    ],
  });
}

/** Whether the errors bunch in one part of the file, as they do after a bad batch or a change of guidelines. */
export function positionChart(audit: Audit): Content {
  const { rows } = audit.verdicts;
  const size = Math.max(50, Math.ceil(rows / FILE_SLICES));
  const slices = Array.from(
    partsBy((row) => Math.floor(row / size), audit),
    ([slice, part]) => ({
      from: slice * size,
      to: Math.min(rows, (slice + 1) * size),
      share: part.flagged / part.rows,
    }),
  );
  return chart("Along the file", `Share flagged in each ${whole(size)} rows`, {
    x: { label: "Row", ticks: 4, tickFormat: compact },
    y: {
      domain: [0, Math.max(0.01, ...slices.map(({ share }) => share))],
      label: null,
      grid: true,
      ticks: 5,
      tickFormat: "%",
    },
    marks: [Plot.rectY(slices, { x1: "from", x2: "to", y: "share", fill: FLAGGED, insetRight: 1 }), Plot.ruleY([0])],
  });
}

export function scoreChart(audit: Audit): Content {
  const { verdicts, rule } = audit;
  const binOf = (row: number) => Math.min(SCORE_BINS - 1, Math.floor(verdicts.scores[row] * SCORE_BINS));
  const bins = judgedBins(audit, binOf).map((bin) => ({
    ...bin,
    from: bin.at / SCORE_BINS,
    to: (bin.at + 1) / SCORE_BINS,
  }));
  const judgedRow = verdicts.outcomes.findIndex((outcome) => outcome <= Outcome.flagged);
  const cuts = rule.kind === "votes" ? [] : [verdicts.thresholds[judgedRow]].filter((cut) => cut <= 1);
  return histogram("Scores", bins, { domain: [0, 1], label: "Chance that the label is wrong", ticks: 5 }, [
    Plot.ruleX(cuts, { strokeDasharray: "4 3" }),
    Plot.text(cuts, { x: (cut) => cut, text: (cut) => `cut ${cut.toFixed(2)}`, frameAnchor: "top", dy: -12 }),
  ]);
}

export function voteChart(audit: Audit): Content {
  const bins = judgedBins(audit, (row) => audit.verdicts.against[row]).map((bin) => ({
    ...bin,
    from: bin.at - 0.45,
    to: bin.at + 0.45,
  }));
  const members = audit.profile.members.length;
  const x = {
    domain: [-0.5, members + 0.5],
    label: "Members against the label",
    ticks: Math.min(members, 10),
    tickFormat: "d",
  };
  return histogram("Votes", bins, x, []);
}

function judgedBins(audit: Audit, binOf: (row: number) => number) {
  return Array.from(partsBy(binOf, audit), ([at, { rows, unjudged, flagged }]) => ({
    at,
    flagged,
    passed: rows - unjudged - flagged,
  })).filter(({ flagged, passed }) => flagged + passed > 0);
}

/** A bin with both outcomes shows them side by side: stacked on a logarithmic scale, they would mislead. */
function histogram(title: string, bins: Bin[], x: Plot.ScaleOptions, marks: Plot.Markish[]): Content {
  if (bins.length === 0) return undefined;
  const bars = bins.flatMap(({ from, to, passed, flagged }) => {
    const border = from + ((to - from) * Math.sign(passed)) / (Math.sign(passed) + Math.sign(flagged));
    return [
      { x1: from, x2: border, rows: passed, colour: PASSED },
      { x1: border, x2: to, rows: flagged, colour: FLAGGED },
    ];
  });
  const most = Math.max(...bars.map(({ rows }) => rows));
  const ticks = [0, ...Array.from(String(most), (_, power) => 10 ** power)];
  return chart(title, "Rows, on a log scale; orange ones are flagged", {
    x,
    y: { type: "symlog", label: null, grid: true, ticks, tickFormat: compact },
    marks: [
      Plot.rect(bars, { x1: "x1", x2: "x2", y1: 0, y2: "rows", fill: "colour", insetRight: 0.5 }),
      Plot.ruleY([0]),
      ...marks,
    ],
  });
}

/** 12,345 gives "12K". */
function compact(count: number): string {
  return count.toLocaleString("en-US", { notation: "compact" });
}
