import type { ColumnMetaData, ParquetParsers, SchemaElement, SchemaTree } from "hyparquet";
import { cellText } from "../cells/text.js";
import { exactNumber } from "../json.js";

/** Times are read as the file stores them, so that a Parquet output gets back their every digit. */
export const STORED_TIMES: Partial<ParquetParsers> = {
  timestampFromMilliseconds: (count) => count,
  timestampFromMicroseconds: (count) => count,
  timestampFromNanoseconds: (count) => count,
  dateFromDays: (days) => days,
};

/** hyparquet rounds a decimal to a double. Under this schema it gives the stored digits instead. */
export function withStoredDecimals(schema: SchemaElement[]): SchemaElement[] {
  return schema.map((element) =>
    isDecimal(element) ? { ...element, converted_type: undefined, logical_type: undefined } : element,
  );
}

/** Where a column's pages begin in the file. */
export function pagesStart(column: ColumnMetaData): number {
  return Number(column.dictionary_page_offset || column.data_page_offset);
}

export function elementsOf({ element, children }: SchemaTree): SchemaElement[] {
  return [element, ...children.flatMap(elementsOf)];
}

function isDecimal({ converted_type, logical_type }: SchemaElement): boolean {
  return converted_type === "DECIMAL" || logical_type?.type === "DECIMAL";
}

export type Conversion = (value: unknown) => unknown;
type LeafConversion = (element: SchemaElement) => Conversion | undefined;

/** From a stored value to the one that JSON would hold. Undefined where the two are the same. */
export function toPlain(tree: SchemaTree): Conversion | undefined {
  return overLeaves(tree, (element) => {
    const digits = fractionDigits(element);
    if (digits) return (count) => timeText(count as bigint, digits);
    if (element.converted_type === "DATE")
      return (days) => new Date(Number(days) * 86_400_000).toISOString().slice(0, 10);
    if (isDecimal(element)) return (stored) => decimalValue(unscaled(stored), element.scale ?? 0);
    if (element.type === "INT64") return (whole) => (Number.isSafeInteger(Number(whole)) ? Number(whole) : whole);
    const isBinary = element.type?.endsWith("BYTE_ARRAY") && !element.converted_type && !element.logical_type;
    return isBinary ? (bytes) => cellText(bytes) : undefined;
  });
}

/** From a stored value to the one that hyparquet-writer takes. */
export function toWritable(tree: SchemaTree): Conversion | undefined {
  return overLeaves(tree, (element) => (isDecimal(element) ? unscaled : undefined));
}

/** From a plain value, such as a class name, to the one that hyparquet-writer takes for this field. */
export function fitToField(tree: SchemaTree, value: unknown): unknown {
  const conversion = overLeaves(tree, (element) => (plain) => {
    if (fractionDigits(element) || element.converted_type === "DATE") return new Date(plain as string | number);
    if (element.type === "BOOLEAN") return /^(true|1)$/i.test(String(plain));
    if (isDecimal(element) || element.type === "DOUBLE" || element.type === "FLOAT") return Number(plain);
    if (element.type === "INT32") return Math.round(Number(plain));
    if (element.type === "INT64")
      return BigInt(/^-?\d+$/.test(String(plain)) ? String(plain) : Math.round(Number(plain)));
    return element.logical_type?.type === "FLOAT16" ? Number(plain) : String(plain);
  });
  return conversion?.(value);
}

/** Applies each leaf's conversion inside lists, maps and structs. */
function overLeaves(tree: SchemaTree, forLeaf: LeafConversion): Conversion | undefined {
  const convert = tree.children.length === 0 ? forLeaf(tree.element) : overChildren(tree, forLeaf);
  if (!convert) return undefined;
  const nested: Conversion = (value) => {
    if (value === null || value === undefined) return null;
    return Array.isArray(value) ? value.map(nested) : convert(value);
  };
  return nested;
}

function overChildren({ element, children }: SchemaTree, forLeaf: LeafConversion): Conversion | undefined {
  const [repeated] = children;
  if (element.logical_type?.type === "VARIANT") return undefined;
  if (element.converted_type === "LIST") {
    return overLeaves(repeated.children.length === 1 ? repeated.children[0] : repeated, forLeaf);
  }
  const isMap = element.converted_type === "MAP";
  const members = new Map(
    (isMap ? repeated.children : children).map((child) => [child.element.name, overLeaves(child, forLeaf)]),
  );
  if (![...members.values()].some(Boolean)) return undefined;
  return (value) =>
    Object.fromEntries(
      Object.entries(value as object).map(([key, inner]) => [
        key,
        members.get(isMap ? "value" : key)?.(inner) ?? inner,
      ]),
    );
}

/** For a timestamp: its digits after the second. */
function fractionDigits({ type, converted_type, logical_type }: SchemaElement): number | undefined {
  if (type === "INT96") return 9;
  const unit =
    logical_type?.type === "TIMESTAMP" ? logical_type.unit : /^TIMESTAMP_(.*)/.exec(converted_type ?? "")?.[1];
  return { MILLIS: 3, MICROS: 6, NANOS: 9 }[unit ?? ""];
}

function timeText(count: bigint, digits: number): string {
  const perSecond = 10n ** BigInt(digits);
  const fraction = ((count % perSecond) + perSecond) % perSecond;
  const time = new Date(Number((count - fraction) / perSecond) * 1000);
  if (Number.isNaN(time.getTime())) return String(count);
  return time.toISOString().replace(".000", fraction ? `.${String(fraction).padStart(digits, "0")}` : "");
}

function unscaled(stored: unknown): bigint {
  if (!(stored instanceof Uint8Array)) return BigInt(stored as number | bigint);
  return BigInt.asIntN(8 * stored.length, BigInt(`0x0${Buffer.from(stored).toString("hex")}`));
}

/** A number where a double holds all the digits; else a bigint, or text. */
function decimalValue(digits: bigint, scale: number): unknown {
  if (scale === 0) return exactNumber(String(digits));
  const padded = String(digits < 0n ? -digits : digits).padStart(scale + 1, "0");
  const text = `${digits < 0n ? "-" : ""}${padded.slice(0, -scale)}.${padded.slice(-scale)}`;
  return padded.replace(/^0+|0+$/g, "").length <= 15 ? Number(text) : text;
}
