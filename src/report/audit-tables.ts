import type { Conflicts } from "../audit/conflicts.js";
import { type AuditSummary, errorRate, type Part } from "../audit/summary.js";
import type { Suspect } from "../audit/suspects.js";
import { counted, type Grid, listed, NO_FIGURE, percent, whole } from "./numbers.js";

export function classGrid({ classes }: AuditSummary): Grid {
  return partGrid("label", classes, ({ label }) => label);
}

export function annotatorGrid({ annotators = [] }: AuditSummary): Grid {
  return partGrid("annotator", annotators, ({ name }) => annotatorName(name));
}

export function annotatorName(name: string): string {
  return name || "(none)";
}

function partGrid<Named extends Part>(kind: string, parts: Named[], nameOf: (part: Named) => string): Grid {
  return [
    [kind, "rows", "flagged", "estimated wrong", "error rate"],
    parts.map((part) => [
      nameOf(part),
      whole(part.rows),
      whole(part.flagged),
      part.unjudged < part.rows ? whole(part.estimatedWrong) : NO_FIGURE,
      percent(errorRate(part)),
    ]),
  ];
}

export function confusionGrid({ confusions }: AuditSummary): Grid {
  return [
    ["labelled", "suggested", "rows"],
    confusions.map(({ given, suggested, rows }) => [given, suggested, whole(rows)]),
  ];
}

export function suspectGrid(suspects: Suspect[]): Grid {
  const named = (["id", "annotator"] as const).filter((key) => suspects[0]?.[key] !== undefined);
  return [
    ["row", ...named, "labelled", "suggested", "score", "votes against"],
    suspects.map((suspect) => [
      String(suspect.row),
      ...named.map((key) => suspect[key] ?? ""),
      suspect.given,
      suspect.suggested,
      suspect.score.toFixed(3),
      `${votesAgainstLabel(suspect)}/${suspect.votes.length}`,
    ]),
  ];
}

export function votesAgainstLabel({ votes, given }: Suspect): number {
  return votes.filter((vote) => vote !== given).length;
}

export function describeConflicts({ sets, rows }: Conflicts): string {
  return `${counted(sets, "set")} of rows with equal features and different labels, ${counted(rows, "row")} in all`;
}

export function conflictGrid({ largest }: Conflicts): Grid {
  return [
    ["copies", "labels", "at rows"],
    largest.map(({ rows, labels, firstRows }) => [
      whole(rows),
      listed(
        labels.map(({ label, rows }) => `${label} ×${rows}`),
        4,
      ),
      `${firstRows.join(", ")}${rows > firstRows.length ? ", …" : ""}`,
    ]),
  ];
}
