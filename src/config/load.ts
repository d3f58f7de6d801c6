import { type Command, Option } from "commander";
import type { z } from "zod";
import { InputError } from "../core/errors.js";
import { completeConfig, completeConnection } from "./complete.js";
import { describe, fileKeyOf, nameOf, SECRET_KEYS, variableOf } from "./names.js";
import {
  CONNECTION_SECTIONS,
  type Config,
  type Connection,
  configSchema,
  connectionSchema,
  type Key,
  type ReviewConfig,
  reviewing,
  reviewSchema,
  SERVICE_SECTIONS,
} from "./settings.js";
import { type Environment, type Flags, fromEnvironment, fromFile, fromFlags, type Source } from "./sources.js";

/** The flags of `run`. */
export function addConfigOptions(command: Command): Command {
  return addOptions(command, { ...CONNECTION_SECTIONS, ...SERVICE_SECTIONS });
}

/** The flags of the other commands that talk to Kafka. */
export function addConnectionOptions(command: Command): Command {
  return addOptions(command, CONNECTION_SECTIONS);
}

export function addReviewOptions(command: Command): Command {
  return addOptions(command, { ...CONNECTION_SECTIONS, "Shared with run": reviewing });
}

/** A flag wins over the environment, and that over the file. Reads the file anew at each call, so it serves reloading. */
export function loadConfig(flags: Flags, environment: Environment = process.env): Config {
  return completeConfig(load(configSchema, flags, environment));
}

/** Takes the file that `run` takes, and skips what only `run` needs. */
export function loadConnection(flags: Flags, environment: Environment = process.env): Connection {
  return completeConnection(load(connectionSchema, flags, environment));
}

/** Likewise, with the settings that `review` shares with `run`. */
export function loadReviewConfig(flags: Flags, environment: Environment = process.env): ReviewConfig {
  const given = load(reviewSchema, flags, environment);
  return { ...given, ...completeConnection(given) };
}

function addOptions(command: Command, sections: Record<string, object>): Command {
  command.option(
    "--config <file>",
    "A YAML file of settings. Each flag is also a key there, and a LABELSIEVE_ variable",
  );
  for (const [title, section] of Object.entries(sections)) {
    for (const key of Object.keys(section) as Key[]) {
      command.addOption(optionFor(key).helpGroup(`${title}:`));
      const isSwitch = describe(key).placeholder === undefined;
      if (isSwitch) command.addOption(new Option(`--no-${nameOf(key)}`, "The opposite").helpGroup(`${title}:`));
    }
  }
  return command;
}

/** Defaults stay out of commander, or they would win over the other sources. */
function optionFor(key: Key): Option {
  const { help, placeholder, accepts, fallback, separator, isSecret } = describe(key);
  const notes = [placeholder === "choice" && accepts, fallback && `default: ${fallback}`];
  const said = notes.some(Boolean) ? `${help} (${notes.filter(Boolean).join("; ")})` : help;
  const option = new Option(placeholder ? `--${nameOf(key)} <${placeholder}>` : `--${nameOf(key)}`, said);
  if (separator) option.argParser((value, earlier: string[] = []) => [...earlier, value]);
  // A secret has a hidden flag so that we refuse it: commander's "unknown option" would print the value.
  return option.hideHelp(isSecret === true);
}

function load<Schema extends z.ZodObject>(schema: Schema, flags: Flags, environment: Environment): z.output<Schema> {
  const path = (flags.config as string | undefined) ?? environment[variableOf("config")];
  const sources = [
    path ? fromFile(path) : new Map(),
    fromEnvironment(environment),
    fromFlags(flags, Object.keys(schema.shape) as Key[]),
  ];
  const given = sources.reduce(override, new Map());
  const result = schema.safeParse(Object.fromEntries([...given].map(([key, { value }]) => [key, value])));
  if (result.success) return result.data;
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
