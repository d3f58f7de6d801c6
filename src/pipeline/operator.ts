import { concatMap, noop, type OperatorFunction, pipe } from "rxjs";
import type { Records } from "../data/batch.js";
import type { Scores } from "../pool/types.js";
import type { JudgedBatch, SourceBatch } from "./batches.js";

interface Scoring<Source> {
  source: Source;
  records: Records;
  scores: Promise<Scores>;
}

/**
 * The one pipeline: decode, score, judge, and let the shadow look. Gives one judged batch for each source batch, in
 * order. Batches that arrive meanwhile wait in a queue with no limit of its own, so a source must bound the number that
 * it has handed over and that are not yet acked. A bad record is an outcome; an error means that the run must stop.
 *
 * `scoresAhead` starts on a batch before the one ahead of it is judged. That pays only with a scorer that has threads.
 */
export function sieveBatches<Source extends SourceBatch>({
  scoresAhead = false,
} = {}): OperatorFunction<Source, JudgedBatch<Source>> {
  if (scoresAhead) return pipe(concatMap(startScoring<Source>), concatMap(judge<Source>));
  return concatMap(async (source) => judge(await startScoring(source)));
}

async function startScoring<Source extends SourceBatch>(source: Source): Promise<Scoring<Source>> {
  const { encoder, scorer } = source.lane.sieve;
  const records = await source.decode(encoder);
  const scores = scorer.score(records);
  // A failure is thrown in its turn, by `judge`.
  scores.catch(noop);
  return { source, records, scores };
}

async function judge<Source extends SourceBatch>(scoring: Scoring<Source>): Promise<JudgedBatch<Source>> {
  const { source, records } = scoring;
  const { lane } = source;
  const scores = await scoring.scores;
  const [verdicts] = lane.judge.judge(records, scores);
  const judged: JudgedBatch<Source> = { source, records, scores, verdicts };
  if (lane.shadow) judged.shadow = await lane.shadow.observe(judged);
  if (source.savesState) judged.state = lane.save();
  return judged;
}
