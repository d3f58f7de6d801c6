import { UNKNOWN } from "../batch.js";
import { isDecimal } from "./numbers.js";
import { foldValue, isGap } from "./text.js";

/** The code of an empty cell or a gap word. */
export const GAP = -2;

/**
 * Finds a class or category from any spelling of it: as listed; else in another letter case or spacing; else as the
 * same number or truth value (`07` for `7`, `true` for `1`). A looser match counts only if it fits one name.
 */
export function createVocabulary(names: readonly string[]): (text: string) => number {
  const exact = new Map(names.map((name, code) => [name, code]));
  const folded = unambiguous(names.map(foldValue));
  const byValue = unambiguous(names.map((name) => valueKey(foldValue(name))));
  return (given) => {
    const text = given.trim();
    const code = exact.get(text);
    if (code !== undefined) return code;
    if (isGap(text)) return GAP;
    const key = foldValue(text);
    return folded.get(key) ?? byValue.get(valueKey(key)) ?? UNKNOWN;
  };
}

function valueKey(text: string): string {
  if (text === "true" || text === "false") return text === "true" ? "1" : "0";
  return text.length <= 15 && isDecimal(text) ? String(Number(text)) : text;
}

function unambiguous(keys: string[]): Map<string, number> {
  const codes = new Map<string, number>();
  for (const [code, key] of keys.entries()) codes.set(key, codes.has(key) ? UNKNOWN : code);
  return codes;
}

/** An order that does not depend on the locale, nor on how a file spells its values. */
export function byName(first: string, second: string): number {
  const [left, right] = [foldValue(first), foldValue(second)];
  if (left !== right) return left < right ? -1 : 1;
  return first < second ? -1 : Number(first > second);
}
