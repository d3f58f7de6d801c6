import { readFileSync, writeFileSync } from "node:fs";
import { formatTable, paragraphs, safeText } from "../../src/report/terminal.js";
import { markdownTable, withGenerated } from "../../test/support/markdown.js";

export interface Figures {
  title: string;
  head: string[];
  rows: string[][];
}

export interface Goal {
  goal: string;
  measured: string;
  holds: boolean;
}

/** What one job found. */
export interface Report {
  tables: Figures[];
  goals: Goal[];
}

export function joinReports(...reports: Partial<Report>[]): Report {
  return {
    tables: reports.flatMap(({ tables = [] }) => tables),
    goals: reports.flatMap(({ goals = [] }) => goals),
  };
}

const verdictOf = ({ holds }: Goal): string => (holds ? "holds" : "missed");

export function formatGoals(goals: Goal[]): string {
  return goals.map((each) => `${verdictOf(each).padEnd(7)}${each.goal}: ${safeText(each.measured)}`).join("\n");
}

export function formatReport({ tables, goals }: Report): string {
  const shown = tables.map(({ title, head, rows }) => `${safeText(title)}\n${formatTable(head, rows)}`);
  return paragraphs(...shown, formatGoals(goals));
}

/** Replaces the page's generated part of that name. */
export function writeReport(page: URL, name: string, { tables, goals }: Report, machine: string): void {
  const goalRows = goals.map((each) => [each.goal, each.measured, verdictOf(each)]);
  const part = paragraphs(
    ...tables.flatMap(({ title, head, rows }) => [`${title}:`, markdownTable(head, rows)]),
    goals.length > 0 ? markdownTable(["goal", "measured", "result"], goalRows) : "",
    `<sub>${machine}</sub>`,
  );
  writeFileSync(page, withGenerated(readFileSync(page, "utf8"), name, part));
}

/** A share as points out of 100. */
export function points(share: number): string {
  return Number.isFinite(share) ? (100 * share).toFixed(1) : "-";
}
