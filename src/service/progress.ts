import type { Config } from "../config/settings.js";
import { StoredValue } from "../transport/kafka/stored-value.js";
import type { Topic } from "../transport/kafka/topics.js";

/** Where a partition stands. It is committed with each transaction, beside the lane's state. */
export interface Progress {
  /** The first offset not yet judged. */
  next: number;
  pool: string;
  rule: string;
  /** The offset from which that pool and rule apply. */
  since: number;
  rejectedInARow: number;
  /** Whether that pool has been able to read any record. */
  hasAccepted: boolean;
}

export function storedProgress(config: Config, state: Topic, partition: number): StoredValue<Progress> {
  return new StoredValue(
    state,
    1 + (partition % (state.partitions - 1)),
    `${config.groupId}/${config.topic}/${partition}`,
  );
}
