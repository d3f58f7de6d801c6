import type { ReasonName } from "../../core/outcomes.js";

/** A kafkajs message fits this. */
export interface Message {
  value: Buffer | null;
  headers?: Record<string, Buffer | string | (Buffer | string)[] | undefined>;
}

/** Consecutive messages, read by position so that a source need not build an object for each. */
export interface MessageBatch {
  count: number;
  value(index: number): Buffer | null;
  /** The last header of that name. */
  header(index: number, name: string): Buffer | undefined;
}

export function batchOf(messages: readonly Message[]): MessageBatch {
  return {
    count: messages.length,
    value: (index) => messages[index].value,
    header(index, name) {
      const found = messages[index].headers?.[name];
      const last = Array.isArray(found) ? found.at(-1) : found;
      return typeof last === "string" ? Buffer.from(last) : (last ?? undefined);
    },
  };
}

/** The fault of one message, which is then rejected. Any other error is the service's own and rejects nothing. */
export class UnreadableValue extends Error {
  override name = "UnreadableValue";

  constructor(
    message: string,
    readonly reason: Extract<ReasonName, "undecodable" | "over-limit"> = "undecodable",
  ) {
    super(message);
  }
}
