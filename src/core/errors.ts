import { closest, distance } from "fastest-levenshtein";

/** A mistake in the call or the input. Its message is the whole report: the command exits 2 with no stack trace. */
export class InputError extends Error {
  override name = "InputError";
}

/** ` Did you mean "x"?` when one of `known` is close to `typed`, else nothing. */
export function didYouMean(typed: string, known: readonly string[]): string {
  if (known.length === 0) return "";
  const folded = known.map((name) => name.toLowerCase());
  const nearest = closest(typed.toLowerCase(), folded);
  const isClose = distance(typed.toLowerCase(), nearest) <= Math.max(2, typed.length / 3);
  return isClose ? ` Did you mean ${JSON.stringify(known[folded.indexOf(nearest)])}?` : "";
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
