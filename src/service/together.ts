import { setMaxListeners } from "node:events";

/**
 * Runs tasks side by side until the signal aborts or one of them ends. The rest are then told to stop, and waited
 * for. Throws the first failure.
 */
export async function together(signal: AbortSignal, tasks: ((signal: AbortSignal) => Promise<void>)[]): Promise<void> {
  const ending = new AbortController();
  const end = () => ending.abort();
  setMaxListeners(0, ending.signal);
  if (signal.aborted) end();
  signal.addEventListener("abort", end);
  const failures: unknown[] = [];
  const keep = (error: unknown) => failures.push(error);
  await Promise.all(tasks.map((task) => task(ending.signal).catch(keep).finally(end)));
  signal.removeEventListener("abort", end);
  if (failures.length > 0) throw failures[0];
}
