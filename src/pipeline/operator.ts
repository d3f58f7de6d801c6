import { concatMap, type OperatorFunction } from "rxjs";
import type { JudgedBatch, SourceBatch } from "./batches.js";

/**
 * The one pipeline: decode, score, judge, and let the shadow look. Gives one judged batch for each source batch, in
 * order. Batches that arrive meanwhile wait in a queue with no limit of its own, so a source must bound the number that
 * it has handed over and that are not yet acked. A bad record is an outcome; an error means that the run must stop.
 */
export function sieveBatches<Source extends SourceBatch>(): OperatorFunction<Source, JudgedBatch<Source>> {
  return concatMap((source) => judgeBatch(source));
}

async function judgeBatch<Source extends SourceBatch>(source: Source): Promise<JudgedBatch<Source>> {
  const { lane } = source;
  const records = await source.decode(lane.sieve.encoder);
  const scores = await lane.sieve.scorer.score(records);
  const [verdicts] = lane.judge.judge(records, scores);
  const judged: JudgedBatch<Source> = { source, records, scores, verdicts };
  if (lane.shadow) judged.shadow = await lane.shadow.observe(judged);
  if (source.savesState) judged.state = lane.save();
  return judged;
}
