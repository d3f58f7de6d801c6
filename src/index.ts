/// <reference types="node" preserve="true" />
export type { AuditSummary } from "./audit/summary.js";
export { InputError } from "./core/errors.js";
export type { OutcomeName, ReasonName } from "./core/outcomes.js";
export * from "./library.js";
export type { Injection } from "./noise/table/inject.js";
export type { Finding } from "./pipeline/finding.js";
export type { StreamSummary } from "./pipeline/stream-totals.js";
export { loadPool as load, savePool as save } from "./pool/file.js";
export type { ImportSpec } from "./pool/imported/spec.js";
export type { Pool } from "./pool/types.js";
export type { JudgeStatus } from "./rules/judge.js";
export { type SieveOptions, sieve, type Verdict } from "./transport/memory.js";
