import { setImmediate as nextTurn } from "node:timers/promises";
import {
  audit,
  buffer,
  catchError,
  concatMap,
  concatWith,
  connect,
  defer,
  EMPTY,
  from,
  ignoreElements,
  merge,
  noop,
  type OperatorFunction,
  tap,
  throwError,
} from "rxjs";
import { ObjectChunk } from "../data/chunk.js";
import type { JudgedBatch } from "../pipeline/batches.js";
import { type Finding, findingAt } from "../pipeline/finding.js";
import { Lane } from "../pipeline/lane.js";
import { sieveBatches } from "../pipeline/operator.js";
import { createSieve } from "../pipeline/sieve.js";
import type { Pool } from "../pool/types.js";
import type { JudgeStatus } from "../rules/judge.js";
import { DEFAULT_RULE, parseRule } from "../rules/rule.js";
import { chunkBatch } from "./chunk-batch.js";

export interface Verdict<Item> extends Finding {
  /** The very object that came in. */
  record: Item;
  /** The cause of a rejection, in words. */
  detail?: string;
}

export interface SieveOptions {
  /** As `--rule`. The default is `auto`. */
  rule?: string;
  /** Called after each batch with the drift, the new classes and the noise estimate. */
  onStatus?: (status: JudgeStatus) => void;
}

const LARGEST_BATCH = 4096;

/**
 * Gives one verdict for each record, in order. Each subscription is a stream of its own, which adapts as a partition
 * does. A bad record gets the outcome `rejected`. If the source fails, the verdicts on its earlier records come first.
 *
 * Records that arrive in one turn of the event loop are scored together, and none waits for a timer. An Observable
 * cannot be slowed, so a source that outruns scoring fills a queue with no limit.
 */
export function sieve<Item>(pool: Pool, options: SieveOptions = {}): OperatorFunction<Item, Verdict<Item>> {
  const rule = parseRule(options.rule ?? DEFAULT_RULE);
  return (records) =>
    defer(() => {
      const opening = createSieve(pool, rule).then((opened) => new Lane(opened, "0"));
      const failures: unknown[] = [];
      let first = 0;
      return merge(
        from(opening).pipe(ignoreElements()),
        records.pipe(
          catchError((error) => {
            failures.push(error);
            return EMPTY;
          }),
          inBatches(),
          concatMap(async (items) => {
            const chunk = new ObjectChunk(items, first);
            first += items.length;
            return { ...chunkBatch(chunk, await opening), items, ack: noop };
          }),
          sieveBatches(),
          tap(({ source }) => options.onStatus?.(source.lane.judge.status())),
          concatMap((batch) => batch.source.items.map((record, row) => verdictOn(record, pool, batch, row))),
          concatWith(defer(() => (failures.length > 0 ? throwError(() => failures[0]) : EMPTY))),
        ),
      );
    });
}

/** Gathers the items of one turn of the event loop. */
function inBatches<Item>(): OperatorFunction<Item, Item[]> {
  return connect((items) =>
    items.pipe(
      buffer(items.pipe(audit(() => nextTurn()))),
      concatMap(function* (gathered) {
        for (let at = 0; at < gathered.length; at += LARGEST_BATCH) yield gathered.slice(at, at + LARGEST_BATCH);
      }),
    ),
  );
}

function verdictOn<Item>(record: Item, pool: Pool, batch: JudgedBatch, row: number): Verdict<Item> {
  const verdict: Verdict<Item> = Object.assign(findingAt(pool, batch, row), { record });
  if (verdict.outcome === "rejected") verdict.detail = batch.records.details.get(row);
  return verdict;
}
