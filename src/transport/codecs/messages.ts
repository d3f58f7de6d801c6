import type { ReasonName } from "../../core/outcomes.js";

/** A kafkajs message fits this. */
export interface Message {
  value: Buffer | null;
  headers?: Record<string, Buffer | string | (Buffer | string)[] | undefined>;
}

/** Consecutive messages whose values lie in one buffer, so that none needs an object of its own. */
export interface MessageBatch {
  count: number;
  bytes: Buffer;
  valueAt: Int32Array;
  /** −1 for a tombstone. */
  valueLength: Int32Array;
  /** The last header of that name. */
  header(index: number, name: string): Buffer | undefined;
}

export function valueIn({ bytes, valueAt, valueLength }: MessageBatch, index: number): Buffer {
  return bytes.subarray(valueAt[index], valueAt[index] + valueLength[index]);
}

export function batchOf(messages: readonly Message[]): MessageBatch {
  const valueLength = Int32Array.from(messages, ({ value }) => value?.length ?? -1);
  const valueAt = new Int32Array(messages.length);
  for (let index = 1; index < messages.length; index++)
    valueAt[index] = valueAt[index - 1] + Math.max(0, valueLength[index - 1]);
  return {
    count: messages.length,
    bytes: Buffer.concat(messages.flatMap(({ value }) => value ?? [])),
    valueAt,
    valueLength,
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
