import { sum } from "../core/arrays.js";
import { Outcome } from "../core/outcomes.js";
import { outcomeNotices } from "../pipeline/outcome-notices.js";
import { type OutcomeSummary, OutcomeTally } from "../pipeline/outcome-tally.js";
import type { MemberSkill } from "../pool/types.js";
import { profileNotices } from "../report/notices.js";
import { type Conflicts, findConflicts } from "./conflicts.js";
import type { JudgedTable } from "./judged-table.js";
import { mostSuspect, type Suspect } from "./suspects.js";

const SUSPECTS_KEPT = 20;

/** Some rows of the table. `estimatedWrong` is the sum of the judged ones' scores, whatever the rule. */
export interface Part {
  rows: number;
  flagged: number;
  unjudged: number;
  estimatedWrong: number;
}

/** What an audit found, in plain data. Its counts are those of the audit's output. */
export interface AuditSummary extends OutcomeSummary {
  label: string;
  rule: string;
  estimatedWrong: number;
  members: MemberSkill[];
  /** The members' combined held-out agreement with the given labels. */
  accuracy: number;
  hasSkill: boolean;
  /** By given label, most flags first. */
  classes: (Part & { label: string })[];
  /** Flagged rows by given and suggested label, commonest first. */
  confusions: { given: string; suggested: string; rows: number }[];
  suspects: Suspect[];
  conflicts: Conflicts;
  /** Highest estimated error rate first. Present if the table names its annotators. */
  annotators?: (Part & { name: string })[];
  notices: string[];
}

export async function summariseAudit(judged: JudgedTable): Promise<AuditSummary> {
  const { training, profile, verdicts, rule } = judged;
  const { records, encoding } = training;
  const outcomes = new OutcomeTally(encoding.classes).add(records, verdicts).summary();
  const classes = Array.from(
    partsBy((row) => encoding.classes[records.labels[row]], judged),
    ([label, part]) => ({ label, ...part }),
  ).sort((a, b) => b.flagged - a.flagged || b.rows - a.rows);
  // The training notices already tell of rejected rows.
  const ruleNotices = outcomeNotices({ ...outcomes, rejected: 0 }, rule.text);
  return {
    label: encoding.label,
    rule: rule.text,
    ...outcomes,
    estimatedWrong: sum(classes.map((part) => part.estimatedWrong)),
    members: profile.members,
    accuracy: profile.accuracy,
    hasSkill: profile.hasSkill,
    classes,
    confusions: countConfusions(judged),
    suspects: await mostSuspect(judged, SUSPECTS_KEPT),
    conflicts: findConflicts(training),
    annotators: records.annotators && annotatorParts(records.annotators, judged),
    notices: [...training.notices, ...profileNotices(profile), ...ruleNotices],
  };
}

/** The estimated share of wrong labels among the judged rows; NaN if there are none. */
export function errorRate({ rows, unjudged, estimatedWrong }: Part): number {
  return estimatedWrong / (rows - unjudged);
}

/** Rejected rows belong to no part. */
export function partsBy<Key>(keyOf: (row: number) => Key, judged: JudgedTable): Map<Key, Part> {
  const { rows, outcomes, scores } = judged.verdicts;
  const parts = new Map<Key, Part>();
  for (let row = 0; row < rows; row++) {
    if (outcomes[row] === Outcome.rejected) continue;
    const key = keyOf(row);
    let part = parts.get(key);
    if (!part) {
      part = { rows: 0, flagged: 0, unjudged: 0, estimatedWrong: 0 };
      parts.set(key, part);
    }
    part.rows++;
    if (outcomes[row] === Outcome.flagged) part.flagged++;
    if (outcomes[row] === Outcome.unjudged) part.unjudged++;
    else part.estimatedWrong += scores[row];
  }
  return parts;
}

function annotatorParts(annotators: string[], judged: JudgedTable): AuditSummary["annotators"] {
  return Array.from(
    partsBy((row) => annotators[row], judged),
    ([name, part]) => ({ name, ...part }),
  ).sort((a, b) => (errorRate(b) || 0) - (errorRate(a) || 0));
}

function countConfusions({ training: { records, encoding }, verdicts }: JudgedTable): AuditSummary["confusions"] {
  const { classes } = encoding;
  const counts = new Map<number, number>();
  for (let row = 0; row < verdicts.rows; row++) {
    if (verdicts.outcomes[row] !== Outcome.flagged) continue;
    const pair = records.labels[row] * classes.length + verdicts.suggested[row];
    counts.set(pair, (counts.get(pair) ?? 0) + 1);
  }
  return Array.from(counts, ([pair, rows]) => ({
    given: classes[Math.floor(pair / classes.length)],
    suggested: classes[pair % classes.length],
    rows,
  })).sort((a, b) => b.rows - a.rows);
}
