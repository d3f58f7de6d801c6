import { setTimeout as sleep } from "node:timers/promises";
import { isTransient } from "./errors.js";

/** Ends early, without an error, when the signal aborts. */
export function pause(milliseconds: number, signal?: AbortSignal): Promise<void> {
  return sleep(milliseconds, undefined, { signal }).catch(() => {});
}

export interface RetryOptions {
  /** How long failures may go on before the last is thrown. No limit by default. */
  patience?: number;
  signal?: AbortSignal;
  /** `isTransient` by default. */
  when?(error: unknown): boolean;
  onRetry?(error: unknown): void;
}

const FIRST_WAIT = 2;
const LONGEST_WAIT = 2000;
/** A try that lasted this long was working, so its failure starts a new run of waits. */
const HEALTHY_AFTER = 60_000;

/** Tries again after each transient failure, with a wait that doubles and is jittered. */
export async function retrying<Result>(attempt: () => Promise<Result>, options: RetryOptions = {}): Promise<Result> {
  const { patience = Infinity, signal, when = isTransient, onRetry } = options;
  const deadline = performance.now() + patience;
  for (let wait = FIRST_WAIT; ; wait = Math.min(2 * wait, LONGEST_WAIT)) {
    const started = performance.now();
    try {
      return await attempt();
    } catch (error) {
      if (!when(error) || signal?.aborted || performance.now() > deadline) throw error;
      if (performance.now() - started > HEALTHY_AFTER) wait = FIRST_WAIT;
      onRetry?.(error);
      await pause(wait * (0.5 + Math.random() / 2), signal);
      if (signal?.aborted) throw error;
    }
  }
}
