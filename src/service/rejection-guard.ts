import type { Config } from "../config/settings.js";
import { InputError } from "../core/errors.js";
import { Outcome, REASONS, Reason } from "../core/outcomes.js";
import type { JudgedBatch } from "../pipeline/batches.js";
import type { Progress } from "./progress.js";

/** Where nothing has been readable yet, fewer rejections are evidence enough. */
const MOST_AT_START = 50;

/** Counts a batch into `progress`. Throws rather than let a wrong topic, format or pool dead-letter a whole topic. */
export function guardRejections(
  { topic, stopAfterRejected }: Config,
  progress: Progress,
  { source, records, verdicts }: JudgedBatch,
): void {
  const { outcomes, reasons } = verdicts;
  for (let row = 0; row < outcomes.length; row++) {
    if (reasons[row] === Reason.tombstone) continue;
    if (outcomes[row] !== Outcome.rejected) {
      progress.rejectedInARow = 0;
      progress.hasAccepted = true;
      continue;
    }
    const most = progress.hasAccepted ? stopAfterRejected : Math.min(stopAfterRejected, MOST_AT_START);
    if (++progress.rejectedInARow < most || most === 0) continue;
    const cause = (records.details.get(row) ?? REASONS[reasons[row]]).replace(/\.$/, "");
    throw new InputError(
      `Stopping: ${progress.rejectedInARow} records in a row were rejected in partition ${source.lane.name} of ${topic}. ` +
        `The last, at offset ${source.positions[row]}: ${cause}. Is the topic, the format or the pool wrong? ` +
        "To dead-letter them and go on, give --stop-after-rejected 0.",
    );
  }
}
