import { OUTCOMES, Outcome, Reason, type ReasonName } from "../core/outcomes.js";
import type { StreamSummary } from "../pipeline/stream-totals.js";
import { OUTCOME_OF_REASON } from "../rules/evidence.js";
import { counted, percent, whole } from "./numbers.js";
import { formatShadow } from "./shadow-table.js";
import { formatTable, paragraphs, safeText } from "./terminal.js";

/** What `filter` did, for a terminal. */
export function formatStreamSummary(summary: StreamSummary): string {
  const rows = OUTCOMES.map((outcome) => {
    const reasons = Object.entries(summary.reasons)
      .filter(([reason]) => OUTCOME_OF_REASON[Reason[reason as ReasonName]] === Outcome[outcome])
      .map(([reason, count]) => `${reason} ${whole(count)}`);
    return [outcome, whole(summary[outcome]), percent(summary[outcome] / summary.rows), reasons.join(", ")];
  });
  return paragraphs(
    `Read ${counted(summary.rows, "row")} under the rule ${safeText(summary.rule)}, with pool ${summary.pool}.\n` +
      formatTable(["outcome", "rows", "share", "reasons"], rows),
    summary.shadow ? formatShadow(summary.shadow) : "",
  );
}
