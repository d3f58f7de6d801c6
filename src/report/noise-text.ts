import type { NoiseDescription, PartDescription } from "../noise/describe.js";
import { GROUPS, TAXONOMY } from "../noise/legends.js";
import type { InjectionSummary } from "../noise/table/summary.js";
import { counted, percent, whole } from "./numbers.js";
import { formatTable, paragraphs, safeText, titledTable } from "./terminal.js";

/** Past this many classes a matrix is too wide for a terminal. */
const MOST_MATRIX_CLASSES = 12;
const MOST_LINES = 20;

export function formatInjection(summary: InjectionSummary): string {
  const { noise, rows, unlabelled, skipped, selected, changed, dropped, rate, attributes } = summary;
  const lines = [
    `${safeText(noise, 200)} changed ${whole(changed)} of ${counted(rows - unlabelled, "row")} (${percent(rate)}).`,
    selected !== changed && `${counted(selected, "row")} selected; a selected value can stay as it was.`,
    dropped > 0 && `${counted(dropped, "row")} of open classes dropped.`,
    skipped > 0 && `${counted(skipped, "row")} left alone for lack of a value that the model needs.`,
    unlabelled > 0 && `${counted(unlabelled, "row")} with no label copied unchanged.`,
  ];
  const shown = attributes.slice(0, MOST_LINES).map((own) => [own.name, whole(own.changed), percent(own.rate)]);
  const which = attributes.length > MOST_LINES ? `, in the first ${MOST_LINES} attributes (--json has all)` : "";
  return paragraphs(
    lines.filter(Boolean).join("\n"),
    summary.type === "attribute" ? "" : formatTransition(summary),
    titledTable(`Changed cells${which}`, ["attribute", "cells", "share"], shown),
  );
}

function formatTransition({ classes, counts, transition }: InjectionSummary): string {
  if (classes.length <= MOST_MATRIX_CLASSES) {
    const rows = transition.map((shares, from) => [classes[from], ...shares.map((share) => percent(share))]);
    return titledTable("Realised transition matrix", ["true \\ given", ...classes], rows);
  }
  const moves = counts
    .flatMap((row, from) => row.flatMap((count, to) => (count > 0 && from !== to ? { from, to, count } : [])))
    .sort((first, second) => second.count - first.count)
    .slice(0, MOST_LINES)
    .map(({ from, to, count }) => [classes[from], classes[to], whole(count), percent(transition[from][to])]);
  return titledTable(
    "Commonest changes (--json has the whole matrix)",
    ["true", "given", "rows", "of its class"],
    moves,
  );
}

export function formatNoiseList(models: NoiseDescription[]): string {
  if (models.length === 0) return "No noise model matches.";
  const rows = models.map(({ id, alias, type, taxonomy, groups }) => [
    id,
    alias,
    type,
    taxonomy.join(" "),
    groups.join(" "),
  ]);
  return paragraphs(
    formatTable(["id", "alias", "type", "taxonomy", "groups"], rows),
    `${counted(models.length, "model")}. "labelsieve noises ID" explains one.`,
  );
}

export function formatNoise(model: NoiseDescription): string {
  const { id, alias, type, numericOnly, parts, parameters, taxonomy, groups } = model;
  const explained = parameters.map(
    (own) =>
      `  ${own.name} (${own.required ? "required" : `default: ${own.default}`})\n    ${own.summary}. Takes ${own.accepts}.`,
  );
  const section = (title: string, lines: string[]) => (lines.length > 0 ? [title, ...lines].join("\n") : "");
  return paragraphs(
    `${id}${alias === id ? "" : ` (${alias})`}: ${type} noise${numericOnly ? ", for numeric features only" : ""}`,
    parts.map(({ role, name, summary }) => `The ${role} ${name}\n  ${summary}.`).join("\n"),
    section(
      "Taxonomy",
      taxonomy.map((code) => `  ${code}: ${TAXONOMY[code]}`),
    ),
    section(
      "Groups",
      groups.map((code) => `  ${code}: ${GROUPS[code]}`),
    ),
    section("Parameters (--level X, --param NAME=VALUE, or ID:LEVEL:NAME=VALUE)", explained),
  );
}

export function formatParts(parts: PartDescription[]): string {
  const width = Math.max(...parts.map(({ name }) => name.length));
  const lines = (role: PartDescription["role"]) =>
    parts.filter((part) => part.role === role).map(({ name, summary }) => `  ${name.padEnd(width)}  ${summary}`);
  return paragraphs(
    ["Selections: where the noise goes", ...lines("selection")].join("\n"),
    ["Disruptions: what a selected value becomes", ...lines("disruption")].join("\n"),
    `Join one of each with +. "labelsieve noises 'quota(rows)+matrix(next)'" shows a composition's parameters.`,
  );
}
