import { foldName } from "../cells/text.js";
import type { Chunk, Row } from "../chunk.js";
import { isNested } from "../fields.js";
import { exactNumber } from "../json.js";
import { RAW_COLUMN } from "./row-format.js";

/** A row as a typed object, with its replaced cells in place and the added ones last. The chunk's row is not touched. */
export function changedRow(
  chunk: Chunk,
  row: number,
  replaced: ReadonlyMap<string, unknown> | undefined,
  added: (readonly [string, unknown])[],
): Row {
  const fault = chunk.faults.get(row);
  let object = fault ? { [RAW_COLUMN]: fault.text } : chunk.object(row);
  for (const [name, value] of replaced ?? []) object = withValue(object, name, value) ?? { ...object, [name]: value };
  if (added.length === 0) return object;
  const kept = Object.entries(object).filter(([key]) => !added.some(([name]) => name === key));
  return Object.fromEntries([...kept, ...added]);
}

/** A copy with a new value at a dotted path, or undefined if there is no such path. */
function withValue(object: Row, path: string, value: unknown): Row | undefined {
  const key = Object.hasOwn(object, path) ? path : Object.keys(object).find((own) => foldName(own) === foldName(path));
  if (key !== undefined) return { ...object, [key]: typedLike(object[key], value) };
  for (const [own, inner] of Object.entries(object)) {
    if (!isNested(inner) || !path.startsWith(`${own}.`)) continue;
    const changed = withValue(inner, path.slice(own.length + 1), value);
    if (changed) return { ...object, [own]: changed };
  }
  return undefined;
}

/** Class names are text, but a label that was a number or a truth value stays one. */
function typedLike(old: unknown, value: unknown): unknown {
  if (typeof value !== "string") return value;
  if (typeof old === "boolean" && /^(true|false)$/i.test(value)) return value.toLowerCase() === "true";
  const wasNumber = typeof old === "number" || typeof old === "bigint";
  return wasNumber && /^-?(0|[1-9]\d*)(\.\d+)?$/.test(value) ? exactNumber(value) : value;
}
