import { InputError } from "../core/errors.js";
import type { Table } from "../data/chunk.js";
import type { TrainingData } from "../data/encoding.js";
import type { ColumnOptions } from "../data/training.js";
import type { TableWriter } from "../data/writer.js";
import { learnersNamed } from "../learners/catalogue.js";
import { keptRows, verdictColumns } from "../pipeline/verdict-columns.js";
import { readWithImports } from "../pool/imported/load.js";
import type { ImportSpec } from "../pool/imported/spec.js";
import { crossScore, type TrainOptions } from "../pool/train.js";
import { judgeTable } from "../rules/judge.js";
import { DEFAULT_RULE, parseRule, type Rule } from "../rules/rule.js";
import { voteThresholds } from "../rules/vote-thresholds.js";
import type { JudgedTable } from "./judged-table.js";
import { type AuditSummary, summariseAudit } from "./summary.js";

export interface AuditOptions extends ColumnOptions, Omit<TrainOptions, "imported"> {
  /** As on the command line, such as "auto" (the default) or "votes:7". */
  rule?: string;
  /** Pretrained models to add to the pool. */
  imports?: ImportSpec[];
}

export interface Audit extends JudgedTable {
  summary: AuditSummary;
}

/**
 * Judges each row of a table by models that saw neither it nor its copies. Reads the table more than once, and holds
 * its encoded features in memory.
 */
export async function auditTable(table: Table, options: AuditOptions): Promise<Audit> {
  const rule = parseRule(options.rule ?? DEFAULT_RULE);
  const { training, imported } = await readWithImports(table, options);
  return auditTraining(table, training, rule, { ...options, imported });
}

/** `auditTable` for a table that has been read already. */
export async function auditTraining(
  table: Table,
  training: TrainingData,
  rule: Rule,
  options: TrainOptions,
): Promise<Audit> {
  const members = [...learnersNamed(options.members ?? "default"), ...(options.imported ?? [])];
  // Refuses a rule that does not suit the pool before the training, not after it.
  if (rule.kind === "votes") voteThresholds(rule, { encoding: training.encoding, members });
  const { profile, scores } = await crossScore(training, options);
  const [verdicts] = judgeTable(profile, [rule], training.records, scores);
  const judged = { table, training, profile, scores, rule, verdicts };
  return { ...judged, summary: await summariseAudit(judged) };
}

/** Writes the table's rows with their verdicts, to a writer that adds `VERDICT_COLUMNS`. Leaves it open. */
export async function writeVerdicts(audit: JudgedTable, writer: TableWriter, keep: "all" | "passed"): Promise<void> {
  const { table, training, verdicts } = audit;
  let written = 0;
  for await (const chunk of table.chunks()) {
    written += chunk.rows;
    if (written > verdicts.rows) break;
    await writer.write(chunk, verdictColumns(verdicts, training.encoding.classes, chunk.first, chunk.rows), {
      keep: keep === "passed" ? keptRows(verdicts, chunk.first, chunk.rows) : undefined,
    });
    if (writer.isClosed) return;
  }
  if (written !== verdicts.rows) throw new InputError(`${table.name} changed while it was being audited.`);
}
