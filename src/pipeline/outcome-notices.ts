import { counted, listed, whole } from "../report/numbers.js";
import type { OutcomeSummary } from "./outcome-tally.js";

/** Fewer rows than this say nothing about a class. */
const LEAST_CLASS_ROWS = 5;

/** What the counts show that a user must hear: a class that is mostly flagged, and rejected rows by position. */
export function outcomeNotices({ classes, rejected, firstRejected }: OutcomeSummary, rule: string): string[] {
  const notices: string[] = [];
  const emptied = classes
    .filter(({ rows, flagged }) => rows >= LEAST_CLASS_ROWS && flagged > rows / 2)
    .map(({ label, rows, flagged }) => `${JSON.stringify(label)} (${whole(flagged)} of ${whole(rows)} rows)`);
  if (emptied.length > 0) {
    notices.push(
      `The rule ${rule} flags most of the class ${listed(emptied)}. A small or hard class can look wrong when it is ` +
        "not: review some of these rows before dropping them.",
    );
  }
  if (rejected > 0) {
    const places = firstRejected.map(({ row, reason, detail }) => `row ${whole(row)} (${detail ?? reason})`);
    const more = rejected > places.length ? ` and ${whole(rejected - places.length)} more` : "";
    notices.push(`Rejected ${counted(rejected, "row")}: ${places.join(", ")}${more}.`);
  }
  return notices;
}
