import { Outcome, REASONS, Reason } from "../core/outcomes.js";
import type { Encoder } from "../data/encoder.js";
import type { Logger } from "../monitor/logger.js";
import type { JudgedBatch } from "../pipeline/batches.js";

const QUIET_MILLISECONDS = 60_000;
const MOST_COLUMNS = 10;
const WORTH_A_WARNING = new Map([
  [Reason.drift, "The features have drifted from the pool's, so suspects go unjudged"],
  [Reason["new-class"], "A label that the pool never saw keeps arriving, and goes unjudged"],
  [Reason["no-skill"], "The pool has no skill, so records go unjudged"],
  [Reason["no-features"], "Records have none of the pool's features, and go unjudged"],
]);

/** Logs an example of each kind of trouble in the stream, at most once a minute. Metrics have the counts. */
export function createStreamWarnings(logger: Logger): (batch: JudgedBatch) => void {
  const quietUntil = new Float64Array(REASONS.length);
  const warnOfCells = createCellWarnings(logger);
  return ({ source, records, verdicts: { outcomes, reasons } }) => {
    const now = Date.now();
    warnOfCells(source.lane.sieve.encoder, now);
    for (let row = 0; row < reasons.length; row++) {
      const reason = reasons[row];
      if (outcomes[row] < Outcome.unjudged || now < quietUntil[reason]) continue;
      quietUntil[reason] = now + QUIET_MILLISECONDS;
      const message = outcomes[row] === Outcome.rejected ? "A record was rejected" : WORTH_A_WARNING.get(reason);
      const origin = { partition: Number(source.lane.name), offset: source.positions[row] };
      if (message) logger.warn({ ...origin, reason: REASONS[reason], detail: records.details.get(row) }, message);
    }
  };
}

function createCellWarnings(logger: Logger): (encoder: Encoder, now: number) => void {
  let quietUntil = 0;
  return (encoder, now) => {
    if (encoder.unreadable.size === 0 || now < quietUntil) return;
    quietUntil = now + QUIET_MILLISECONDS;
    for (const notice of encoder.notices().slice(0, MOST_COLUMNS)) logger.warn(notice);
    encoder.unreadable.clear();
  };
}
