import { SIGNIFICANCE, type StudySummary } from "../experiment/analysis.js";
import { conditionGrid, describeStudy, friedmanGrid } from "./study-tables.js";
import { paragraphs, safeText, titledTable } from "./terminal.js";

/** What `experiment` prints. */
export function formatStudy(summary: StudySummary): string {
  return paragraphs(
    safeText(describeStudy(summary)),
    titledTable("Mean F1; the best L is picked in hindsight for each table and level", ...conditionGrid(summary)),
    titledTable(`Problems where the kind of noise matters (Friedman, p < ${SIGNIFICANCE})`, ...friedmanGrid(summary)),
  );
}
