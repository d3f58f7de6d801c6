import { z } from "zod";
import { InputError } from "../core/errors.js";
import { completeConfig, completeConnection } from "./complete.js";
import type { Setting, ValuesOf } from "./kinds.js";
import { describe, fileKeyOf, nameOf, SECRET_KEYS, variableOf } from "./names.js";
import {
  CONNECTION_SETTINGS,
  type Config,
  type Connection,
  type Key,
  REVIEW_SETTINGS,
  type ReviewConfig,
  SETTINGS,
} from "./settings.js";
import { type Environment, type Flags, fromEnvironment, fromFile, fromFlags, type Source } from "./sources.js";

/** A flag wins over the environment, and that over the file. Reads the file anew at each call, so it serves reloading. */
export function loadConfig(flags: Flags, environment: Environment = process.env): Config {
  return completeConfig(load(SETTINGS, flags, environment));
}

/** Takes the file that `run` takes, and skips what only `run` needs. */
export function loadConnection(flags: Flags, environment: Environment = process.env): Connection {
  return completeConnection(load(CONNECTION_SETTINGS, flags, environment));
}

/** Likewise, with the settings that `review` shares with `run`. */
export function loadReviewConfig(flags: Flags, environment: Environment = process.env): ReviewConfig {
  const given = load(REVIEW_SETTINGS, flags, environment);
  return { ...given, ...completeConnection(given) };
}

function load<Group extends Record<string, Setting>>(
  settings: Group,
  flags: Flags,
  environment: Environment,
): ValuesOf<Group> {
  const path = (flags.config as string | undefined) ?? environment[variableOf("config")];
  const sources = [
    path ? fromFile(path) : new Map(),
    fromEnvironment(environment),
    fromFlags(flags, Object.keys(settings) as Key[]),
  ];
  const given = sources.reduce(override, new Map());
  const schema = z.object(Object.fromEntries(Object.entries(settings).map(([key, { parser }]) => [key, parser(z)])));
  const result = schema.safeParse(Object.fromEntries([...given].map(([key, { value }]) => [key, value])));
  if (result.success) return result.data as ValuesOf<Group>;
  throw new InputError([...new Set(result.error.issues.map((issue) => explain(issue, given)))].join("\n"));
}

/** A secret and its file are one setting: the stronger source replaces both. */
function override(weaker: Source, stronger: Source): Source {
  for (const pair of SECRET_KEYS.map((key) => [key, fileKeyOf(key)])) {
    if (pair.every((key) => stronger.has(key)))
      throw new InputError(`Set ${pair.map(variableOf).join(" or ")}, not both.`);
    if (pair.some((key) => stronger.has(key))) for (const key of pair) weaker.delete(key);
  }
  return new Map([...weaker, ...stronger]);
}

function explain(issue: z.core.$ZodIssue, given: Source): string {
  const key = issue.path[0] as Key;
  const { accepts } = describe(key);
  const name = nameOf(key);
  const entry = given.get(key);
  if (!entry) return `${name} is missing. Give --${name}, ${variableOf(key)} or "${name}:" in --config: ${accepts}.`;
  const value = Array.isArray(entry.value) && entry.value.length === 1 ? entry.value[0] : entry.value;
  const shown = JSON.stringify(value, (_, part) => (typeof part === "string" ? withoutLogin(part) : part));
  const cause = issue.code === "custom" && issue.message ? ` ${issue.message}` : "";
  return `${name} (${entry.place}) is ${shown}. It accepts ${accepts}.${cause}`;
}

/** Hides a user name and password that were written into an address. */
function withoutLogin(text: string): string {
  return text.replace(/^(\w+:\/\/)?.*@/s, "$1***@");
}
