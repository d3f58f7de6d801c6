import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, resolve } from "node:path";
import type { YAMLMap } from "yaml";
import { didYouMean, InputError, messageOf } from "../core/errors.js";
import { describe, fileKeyOf, KEYS, nameOf, VARIABLE_PREFIX, variableOf } from "./names.js";
import type { Key } from "./settings.js";

export type Flags = Record<string, unknown>;
export type Environment = Record<string, string | undefined>;

/** The values that one source gives, each with its place for messages. */
export type Source = Map<Key, { value: unknown; place: string }>;

/** `setting` names the one that points to the file. */
export function readTextFile(path: string, setting: string): string {
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(readFileSync(path));
  } catch (error) {
    const cause = error instanceof TypeError ? "it is not UTF-8 text. Save it as UTF-8" : messageOf(error);
    throw new InputError(`${setting}: cannot read ${JSON.stringify(path)}: ${cause}.`);
  }
}

function refuseSecret(key: Key, place: string): void {
  if (!describe(key).isSecret) return;
  throw new InputError(
    `${nameOf(key)} (${place}) is a secret. Put it in ${variableOf(key)}, or in a file named by ${nameOf(fileKeyOf(key))}.`,
  );
}

export function fromFlags(flags: Flags, keys: Key[]): Source {
  const source: Source = new Map();
  for (const key of keys.filter((key) => flags[key] !== undefined)) {
    refuseSecret(key, "on the command line");
    const value = describe(key).separator ? [flags[key]].flat().map(String) : String(flags[key]);
    source.set(key, { value, place: `--${nameOf(key)}` });
  }
  return source;
}

/** An empty variable counts as unset. */
export function fromEnvironment(environment: Environment): Source {
  refuseMistypedVariables(environment);
  const source: Source = new Map();
  for (const key of KEYS) {
    const text = environment[variableOf(key)];
    if (!text) continue;
    const { separator, isSecret } = describe(key);
    const parts = separator ? text.split(separator).map((part) => part.trim()) : undefined;
    source.set(key, { value: parts?.filter(Boolean) ?? (isSecret ? text : text.trim()), place: variableOf(key) });
  }
  return source;
}

/** Kubernetes adds these to every pod of a namespace that has a Service named labelsieve. */
const SERVICE_LINK = /_(PORT|SERVICE)(_|$)/;

function refuseMistypedVariables(environment: Environment): void {
  const known = KEYS.map((key) => variableOf(key).slice(VARIABLE_PREFIX.length));
  for (const variable of Object.keys(environment)) {
    const name = variable.slice(VARIABLE_PREFIX.length);
    if (!variable.startsWith(VARIABLE_PREFIX) || known.includes(name) || SERVICE_LINK.test(variable)) continue;
    const hint = didYouMean(name, known).replace('"', `"${VARIABLE_PREFIX}`);
    if (hint) throw new InputError(`${variable} is not a setting.${hint}`);
  }
}

const folded = (name: string): string => name.replace(/[-_. ]/g, "").toLowerCase();
const KEY_BY_FOLDED_NAME = new Map(KEYS.map((key) => [folded(key), key]));

/**
 * Every scalar is read as text, so `topic: 007` stays 007. Keys match in any letter case and with any separator, and
 * nested maps join their keys: `sasl: {username: x}` sets sasl-username.
 */
export function fromFile(path: string): Source {
  // Loaded only here, since `--help` and a call with no file have no use for it.
  const { isMap, isNode, LineCounter, parseDocument }: typeof import("yaml") = createRequire(import.meta.url)("yaml");
  const lines = new LineCounter();
  // Pretty errors would quote the file's lines, and a secret may have been put there by mistake.
  const options = { schema: "failsafe", customTags: ["null" as const], lineCounter: lines, prettyErrors: false };
  const text = readTextFile(path, "config");
  const document = parseDocument(text, options);
  const placeOf = (position: number): string => `${path}, line ${lines.linePos(position).line}`;
  const pasted = text.search(/^[^#\n"':]*:?\u00a0/m);
  if (pasted >= 0)
    throw new InputError(`${placeOf(pasted)} has a no-break space, which YAML does not take for a space.`);
  const [problem] = document.errors;
  if (problem) throw new InputError(`${placeOf(problem.pos[0])}: not valid YAML: ${problem.message}.`);

  const source: Source = new Map();
  const readMap = (map: YAMLMap, prefix: string): void => {
    for (const { key: keyNode, value: valueNode } of map.items) {
      const name = prefix + String(keyNode);
      const place = placeOf((isNode(keyNode) && keyNode.range?.[0]) || 0);
      if (isMap(valueNode)) readMap(valueNode, `${name}-`);
      else addEntry(source, keyNamed(name, place), () => isNode(valueNode) && valueNode.toJS(document), place, path);
    }
  };
  if (isMap(document.contents)) readMap(document.contents, "");
  else if (document.toJS() !== null) throw new InputError(`${path} must hold settings as "key: value" lines.`);
  return source;
}

function keyNamed(name: string, place: string): Key {
  const key = KEY_BY_FOLDED_NAME.get(folded(name));
  if (key) return key;
  // With no space after its colon, a value is read as part of its key, and it may be a secret.
  const [typed] = name.split(/[:=]/);
  throw new InputError(`${place}: ${JSON.stringify(typed)} is not a setting.${didYouMean(typed, KEYS.map(nameOf))}`);
}

function addEntry(source: Source, key: Key, read: () => unknown, place: string, path: string): void {
  refuseSecret(key, place);
  const earlier = source.get(key);
  if (earlier) throw new InputError(`${nameOf(key)} is set twice: ${earlier.place} and ${place}.`);
  let value: unknown;
  try {
    value = read();
  } catch (error) {
    throw new InputError(`${place}: not valid YAML: ${messageOf(error)}. Put quotes around a value with * in it.`);
  }
  if (!value) return;
  if ([value].flat().some((part) => typeof part === "string" && /^[“”‘’]/.test(part))) {
    throw new InputError(
      `${nameOf(key)} (${place}) is in curly quotes, which YAML takes as part of the value. Use " or none.`,
    );
  }
  const { separator, isPath } = describe(key);
  if (typeof value === "string") value = isPath ? resolve(dirname(path), value.trim()) : value.trim();
  source.set(key, { value: separator ? [value].flat() : value, place });
}
