import type { AuditSummary } from "../audit/summary.js";
import {
  annotatorGrid,
  classGrid,
  conflictGrid,
  confusionGrid,
  describeConflicts,
  suspectGrid,
} from "./audit-tables.js";
import { counted, type Grid, percent, whole } from "./numbers.js";
import { paragraphs, safeText, titledTable } from "./terminal.js";

/** What `audit` prints. */
export function formatAudit(summary: AuditSummary): string {
  const { suspects, conflicts } = summary;
  return paragraphs(
    headline(summary),
    firstLines("By class", classGrid(summary), 12),
    firstLines("Commonest confusions", confusionGrid(summary), 5),
    titledTable("Most suspect rows", ...suspectGrid(suspects.slice(0, 10))),
    titledTable(
      `Conflicting duplicates: ${describeConflicts(conflicts)}`,
      ...conflictGrid({ ...conflicts, largest: conflicts.largest.slice(0, 5) }),
    ),
    firstLines("By annotator", annotatorGrid(summary), 12),
  );
}

function headline(summary: AuditSummary): string {
  const { rows, passed, flagged, unjudged, rejected, estimatedWrong, hasSkill, rule, accuracy } = summary;
  const share = percent(estimatedWrong / (passed + flagged));
  return [
    `${counted(rows, "row")} under the rule ${safeText(rule)}: ${whole(passed)} passed, ${whole(flagged)} flagged, ` +
      `${whole(unjudged)} unjudged, ${whole(rejected)} rejected.`,
    hasSkill
      ? `Estimated wrong labels: ${whole(estimatedWrong)} (${share} of the judged rows).`
      : "With no skill, the pool cannot estimate how many labels are wrong.",
    `The pool agrees with ${percent(accuracy)} of the labels, on rows that it never saw.`,
  ].join("\n");
}

function firstLines(title: string, [head, rows]: Grid, limit: number): string {
  const extent = rows.length > limit ? ` (${limit} of ${whole(rows.length)}; --json has all)` : "";
  return titledTable(title + extent, head, rows.slice(0, limit));
}
