import { InputError } from "../core/errors.js";

/** A setting of a selection or disruption. Values arrive as text, in the short forms below or as JSON. */
export interface Parameter<Value> {
  summary: string;
  /** What is accepted, to follow "must be". */
  accepts: string;
  /** The default, as text. */
  fallback?: string;
  /** In words, what happens without a value. A parameter with neither this nor `fallback` is required. */
  otherwise?: string;
  /** Throws if the text is not acceptable. */
  read(text: string): Value;
}

export type Parameters<Values> = { [Name in keyof Values]: Parameter<Values[Name]> };

/** Numbers by position or by name; the name `*` stands for all the rest. */
export type NumberTable = number[] | Map<string, number>;

export interface Bounds {
  words: string;
  holds(value: number): boolean;
}

export const ANY: Bounds = { words: "a number", holds: () => true };
export const SHARE: Bounds = { words: "a number from 0 to 1", holds: (value) => value >= 0 && value <= 1 };
export const POSITIVE: Bounds = { words: "a number above 0", holds: (value) => value > 0 };
export const NOT_NEGATIVE: Bounds = { words: "a number of 0 or more", holds: (value) => value >= 0 };

export function wholeNumber(low: number, high: number): Bounds {
  return {
    words: `a whole number from ${low} to ${high}`,
    holds: (value) => Number.isInteger(value) && value >= low && value <= high,
  };
}

export function number(summary: string, bounds: Bounds, fallback?: number): Parameter<number> {
  return { summary, accepts: bounds.words, fallback: fallback?.toString(), read: (text) => numberOf(text, bounds) };
}

export function numbers(summary: string, bounds: Bounds, fallback?: string): Parameter<number[]> {
  const read = (text: string) => listOf(text).map((item) => numberOf(item, bounds));
  return { summary, accepts: `a list such as 1,2, each entry ${bounds.words}`, fallback, read };
}

/** One number for each class or attribute: a list in order, `name=0.3,*=0.1`, or one number for all. */
export function numberTable(summary: string, bounds: Bounds): Parameter<NumberTable> {
  const read = (text: string): NumberTable => {
    if (text.startsWith("{") || text.includes("=")) {
      return new Map(entriesOf(text, "=").map(([name, value]) => [name, numberOf(value, bounds)]));
    }
    const values = listOf(text).map((item) => numberOf(item, bounds));
    return values.length === 1 && !text.startsWith("[") ? new Map([["*", values[0]]]) : values;
  };
  return { summary, accepts: `${bounds.words}, a list of them in order, or pairs such as a=0.3,*=0.1`, read };
}

export function numberRows(summary: string): Parameter<number[][]> {
  const read = (text: string) => listsOf(text).map((row) => row.map((item) => numberOf(item, SHARE)));
  return { summary, accepts: "rows of numbers from 0 to 1, such as 0.9,0.1/0.2,0.8", read };
}

export function ratio(summary: string): Parameter<[number, number]> {
  const read = (text: string): [number, number] => {
    const [first, second = 1, ...rest] = text.split(/[:/]/).map((item) => numberOf(item, NOT_NEGATIVE));
    demand(rest.length === 0 && first + second > 0);
    return [first, second];
  };
  return { summary, accepts: "a ratio such as 9:1", read };
}

export function flag(summary: string, fallback: boolean): Parameter<boolean> {
  const read = (text: string) => {
    demand(text === "true" || text === "false");
    return text === "true";
  };
  return { summary, accepts: "true or false", fallback: String(fallback), read };
}

export function name(summary: string): Parameter<string> {
  return { summary, accepts: "a name", read: (text) => text };
}

export function names(summary: string): Parameter<string[]> {
  return { summary, accepts: "a list of names, such as a,b", read: listOf };
}

export function nameGroups(summary: string): Parameter<string[][]> {
  return { summary, accepts: "groups of names, such as a,b/c,d", read: listsOf };
}

export function nameMap(summary: string): Parameter<[string, string][]> {
  return { summary, accepts: "pairs of names, such as a:c,c:b", read: (text) => entriesOf(text, ":") };
}

export function optional<Value>(parameter: Parameter<Value>, otherwise: string): Parameter<Value | undefined> {
  return { ...parameter, otherwise };
}

export const LEVEL = number("The share of noise", SHARE);
export const CLASS_LEVELS = numberTable("The share of noise in each class", SHARE);
export const ORDER = optional(names("Every class, first to last"), "by name, or by value if all are numbers");

/** The value of each parameter, from its text or its default. */
export function readParameters<Values>(parameters: Parameters<Values>, texts: ReadonlyMap<string, string>): Values {
  const entries = Object.entries<Parameter<unknown>>(parameters).map(([key, parameter]) => {
    const text = texts.get(key) ?? parameter.fallback;
    if (text === undefined) {
      if (parameter.otherwise) return [key, undefined];
      throw new InputError(`${key} is required. ${parameter.summary}. Give ${parameter.accepts}.`);
    }
    try {
      return [key, parameter.read(text)];
    } catch {
      throw new InputError(`${key} must be ${parameter.accepts}; found ${JSON.stringify(text)}.`);
    }
  });
  return Object.fromEntries(entries);
}

function demand(condition: boolean): void {
  if (!condition) throw new RangeError();
}

function numberOf(text: string, bounds: Bounds): number {
  const digits = text.replace(/%$/, "");
  const value = Number(digits) / (digits === text ? 1 : 100);
  demand(digits.trim() !== "" && Number.isFinite(value) && bounds.holds(value));
  return value;
}

function listOf(text: string): string[] {
  const items: string[] = text.startsWith("[") ? JSON.parse(text).map(String) : text.split(",");
  demand(items.length > 0);
  return items;
}

function listsOf(text: string): string[][] {
  if (text.startsWith("[")) return JSON.parse(text).map((row: unknown[]) => row.map(String));
  return text.split("/").map(listOf);
}

/** Each item is cut at its last separator, so that a name such as `<=50K` needs no quoting. */
function entriesOf(text: string, separator: string): [string, string][] {
  if (text.startsWith("{")) return Object.entries(JSON.parse(text)).map(([key, value]) => [key, String(value)]);
  const entries = text.split(",").map((item): [string, string] => {
    const at = item.lastIndexOf(separator);
    demand(at > 0);
    return [item.slice(0, at), item.slice(at + 1)];
  });
  demand(new Map(entries).size === entries.length);
  return entries;
}
