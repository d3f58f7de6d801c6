import { isUtf8 } from "node:buffer";
import { stringifyJson } from "../json.js";

const GAP_WORDS = new Set(["", "na", "n/a", "#n/a", "<na>", "nan", "nat", "null", "<null>", "\\n", "?"]);
/** Among words these are values (a severity of "none", a sign). Among numbers or dates they can only be gaps. */
const NUMERIC_GAP = /^(none|nil|missing|unknown|undefined|[-–—.]+|[-+]?(inf|infinity|∞|nan)|#[a-z/0]+[!?])$/i;

export function isGap(text: string): boolean {
  return text.length <= 6 && GAP_WORDS.has(text.toLowerCase());
}

export function isNumericGap(text: string): boolean {
  return isGap(text) || NUMERIC_GAP.test(text);
}

/** The text that a typed value would have in a CSV cell. */
export function cellText(value: unknown): string {
  if (value === null || value === undefined) return "";
  if (typeof value !== "object") return String(value);
  if (value instanceof Date) return Number.isNaN(value.getTime()) ? "" : value.toISOString();
  if (value instanceof Uint8Array) return Buffer.from(value).toString(isUtf8(value) ? "utf8" : "base64");
  return stringifyJson(value);
}

/** Equal for names that differ only by letter case, spacing or Unicode form. */
export function foldName(name: string): string {
  return name.normalize("NFKC").replace(/\s+/g, " ").trim().toLowerCase();
}

/** `1.0` is how pandas writes the whole number 1 in a column with gaps. */
export function withoutZeroFraction(text: string): string {
  return text.replace(/^(-?\d+)\.0+$/, "$1");
}

/** Equal for spellings of one label or category. It also drops a final full stop, and `defuseFormula`'s apostrophe. */
export function foldValue(text: string): string {
  return withoutZeroFraction(foldName(text.replace(/^'(?=[-+=@])/, "")).replace(/(?<=\p{L})\.$/u, ""));
}

/** Puts the customary apostrophe before text that a spreadsheet would run. Numbers and bare signs cannot run. */
export function defuseFormula(text: string): string {
  return /^\s*[-+=@]/.test(text) && !/^([-+]+|[-+][\d.,]+(e[-+]?\d+)?%?)$/i.test(text) ? `'${text}` : text;
}

/** A user's text, quoted and cut short for a message. */
export function quoted(text: string): string {
  return JSON.stringify(text.length > 60 ? `${text.slice(0, 60)}…` : text).replace(/[\u007f-\u009f]/g, "\ufffd");
}

export function quotedList(texts: readonly string[]): string {
  const shown = texts.slice(0, 8).map(quoted).join(", ");
  return texts.length > 8 ? `${shown} and ${texts.length - 8} more` : shown;
}
