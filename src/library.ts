import { type AuditOptions, auditTable } from "./audit/audit.js";
import type { AuditSummary } from "./audit/summary.js";
import { range } from "./core/arrays.js";
import { InputError } from "./core/errors.js";
import { Outcome } from "./core/outcomes.js";
import { openTable, type ReadOptions, type Table, tableOfRows } from "./data/table.js";
import type { ColumnOptions } from "./data/training.js";
import { parseNoise } from "./noise/spec.js";
import { type Injection, type InjectOptions, injectTable } from "./noise/table/inject.js";
import { type Finding, findingAt } from "./pipeline/finding.js";
import { createShadow, type ShadowOptions } from "./pipeline/shadow/shadow.js";
import { createSieve } from "./pipeline/sieve.js";
import type { StreamSummary } from "./pipeline/stream-totals.js";
import { readWithImports } from "./pool/imported/load.js";
import type { ImportSpec } from "./pool/imported/spec.js";
import { type TrainOptions, trainPool } from "./pool/train.js";
import type { Pool } from "./pool/types.js";
import { profileNotices } from "./report/notices.js";
import { DEFAULT_RULE, parseRule } from "./rules/rule.js";
import { type FilterOutput, filterTable } from "./transport/files.js";

/** The path of a table in any supported format, or its rows. */
export type TableSource = string | readonly object[];

export interface TrainSettings extends ColumnOptions, ReadOptions, Omit<TrainOptions, "imported"> {
  /** Pretrained models to add as members. */
  imports?: ImportSpec[];
  /** Hears what the user should know: columns left out, rejected rows, rare classes, no skill. */
  onNotice?: (text: string) => void;
}

/** Fits and calibrates a pool. Some of the labels may be wrong. */
export async function train(source: TableSource, settings: TrainSettings): Promise<Pool> {
  checkSettings(settings, ["label"]);
  const { training, imported } = await readWithImports(await open(source, { ...settings, reread: true }), settings);
  const pool = await trainPool(training, { ...settings, imported });
  for (const text of [...training.notices, ...profileNotices(pool)]) settings.onNotice?.(text);
  return pool;
}

export interface AuditSettings extends AuditOptions, ReadOptions {}

export interface AuditResult {
  summary: AuditSummary;
  /** The flagged rows, counted from 0, most suspect first. */
  flagged: number[];
  /** The verdict on any row, counted from 0. */
  verdictAt(row: number): Finding;
}

/** Judges each row by models that never saw it. */
export async function audit(source: TableSource, settings: AuditSettings): Promise<AuditResult> {
  checkSettings(settings, ["label"]);
  const table = await open(source, { ...settings, reread: true });
  const { summary, profile, training, scores, verdicts } = await auditTable(table, settings);
  const flagged = range(verdicts.rows).filter((row) => verdicts.outcomes[row] === Outcome.flagged);
  return {
    summary,
    flagged: [...flagged.sort((first, second) => verdicts.scores[second] - verdicts.scores[first])],
    verdictAt(row) {
      if (verdicts.outcomes[row] === undefined) throw new RangeError(`The table has no row ${row}.`);
      return findingAt(profile, { records: training.records, scores, verdicts }, row);
    },
  };
}

export interface FilterSettings extends ReadOptions, ShadowOptions, Pick<FilterOutput, "keep" | "threads"> {
  /** The file to write, in the format of its extension. */
  out: string;
  /** As `--rule`. The default is `auto`. */
  rule?: string;
}

/** Judges a table as a stream, in constant memory, and writes its rows with the `sieve_` columns. */
export async function filter(source: TableSource, pool: Pool, settings: FilterSettings): Promise<StreamSummary> {
  checkSettings(settings, ["out"]);
  const sieve = await createSieve(pool, parseRule(settings.rule ?? DEFAULT_RULE));
  const shadow = await createShadow(sieve, settings);
  return filterTable(await open(source, settings), { ...sieve, shadow }, settings);
}

export interface InjectSettings extends InjectOptions, ReadOptions {
  /** The file to write, in the format of its extension. */
  out: string;
  /** As `--level`, where `noise` names none. */
  level?: number | string;
}

/** Writes a copy of a table with noise in it, and the columns `sieve_true_label` and `sieve_changed`. */
export async function inject(source: TableSource, settings: InjectSettings): Promise<Injection> {
  checkSettings(settings, ["label", "noise", "out"]);
  const { noise: given, level } = settings;
  const noise = typeof given === "string" ? parseNoise(given, level === undefined ? {} : { level }) : given;
  return injectTable(await open(source, { ...settings, reread: true }), { ...settings, noise });
}

const isText = (value: unknown) => typeof value === "string";
const isTextList = (value: unknown) => Array.isArray(value) && value.every(isText);

/** Settings that a caller with no type checker easily gets wrong, and what each takes. */
const SHAPES: [name: string, fits: (value: unknown) => boolean, takes: string][] = [
  ["label", isText, "a column's name"],
  ["out", isText, "a path"],
  ["rule", isText, 'text, such as "majority"'],
  ["members", isText, 'names joined by commas, such as "paper"'],
  ["ignore", isTextList, "an array of column names"],
  ["use", isTextList, "an array of column names"],
  ["keep", (value) => value === "all" || value === "passed", '"all" or "passed"'],
];

function checkSettings(settings: object | undefined, required: string[]): void {
  const given: Record<string, unknown> = { ...settings };
  const missing = required.find((name) => given[name] === undefined);
  if (missing) throw new InputError(`The setting ${missing} is missing.`);
  for (const [name, fits, takes] of SHAPES) {
    if (given[name] !== undefined && !fits(given[name])) throw new InputError(`The setting ${name} takes ${takes}.`);
  }
}

async function open(source: TableSource, options: ReadOptions): Promise<Table> {
  if (typeof source === "string") return openTable(source, options);
  if (Array.isArray(source)) return tableOfRows(source);
  throw new InputError("A table is a path or an array of objects.");
}
