/** A failure that a later try may not meet. */
export class TransientError extends Error {
  override name = "TransientError";
}

/** Broker answers that only a person can cure. */
const LASTING =
  /AUTHORIZATION|UNSUPPORTED|TOO_LARGE|POLICY|INCONSISTENT|INVALID_(RECORD|TIMESTAMP|TOPIC|CONFIG|GROUP_ID|PARTITIONS|REPLICATION|SESSION_TIMEOUT|TRANSACTION_TIMEOUT)/;

/** The name of a broker's error code as kafkajs spells it, such as `UNKNOWN_MEMBER_ID`, or "". */
export function kindOf(error: unknown): string {
  return (error as { type?: string } | undefined)?.type ?? "";
}

export function isTransient(error: unknown): boolean {
  if (error instanceof TransientError) return true;
  return error instanceof Error && error.name.startsWith("KafkaJS") && !LASTING.test(kindOf(error));
}
