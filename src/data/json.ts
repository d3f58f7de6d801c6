import { createRequire } from "node:module";

const require = createRequire(import.meta.url);
const lossless = (): typeof import("lossless-json") => require("lossless-json");

/** `JSON.parse`, but a whole number beyond 2^53 becomes a bigint. */
export function parseJson(text: string): unknown {
  const value = JSON.parse(text);
  if (!/(?<![\d."])\d{16,}\s*[,\]}]/.test(text)) return value;
  return lossless().parse(text, null, { parseNumber: exactNumber, onDuplicateKey: ({ newValue }) => newValue });
}

export function exactNumber(text: string): number | bigint {
  const value = Number(text);
  return Number.isSafeInteger(value) || !/^-?\d+$/.test(text) ? value : BigInt(text);
}

/** `JSON.stringify`, but a bigint is written as a number. */
export function stringifyJson(value: unknown): string {
  try {
    return JSON.stringify(value) ?? "null";
  } catch {
    return lossless().stringify(value) ?? "null";
  }
}
