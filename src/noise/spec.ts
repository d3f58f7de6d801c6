import { didYouMean, InputError } from "../core/errors.js";
import { quoted } from "../data/cells/text.js";
import { findModel, type NoiseModel, type NoiseType, partsOf, stagesOf, typeOf } from "./catalogue.js";
import { readParameters } from "./parameters.js";

/** A model with checked parameters. Plain data. What depends on the data, such as class names, is checked at fit. */
export interface NoiseSpec {
  /** The scenario in one canonical string, which `parseNoise` reads back. */
  text: string;
  id: string;
  type: NoiseType;
  /** The parameters that were given, as text. */
  parameters: Record<string, string>;
  /** What the user should know: a level that has no effect. */
  notices: string[];
}

/** `level` stands for whichever of these a model takes. */
const LEVEL_NAMES = ["level", "levels", "levelOdd", "levelEven"];

/**
 * Reads `ID[:LEVEL][:name=value]…`, such as `ncar:0.1`, `nar:fraud=0.3,*=0.05` or `nar-ratio:0.15:ratio=9:1`.
 * Parameters in `more` are added to those of the text.
 */
export function parseNoise(text: string, more: Record<string, unknown> = {}): NoiseSpec {
  const [name, ...rest] = text.split(":");
  const pieces = rest.length === 0 ? [] : rest.join(":").split(/:(?=[A-Za-z]+=)/);
  const known = [...parameterNames(findModel(name)), "level", "matrix"];
  const entries = pieces.map((piece, at): [string, unknown] => {
    const [key, value] = splitParameter(piece);
    const isLevel = at === 0 && (value === undefined || (!known.includes(key) && known.includes("levels")));
    if (isLevel && value === undefined && /^[\d.%]+:/.test(piece)) {
      throw new InputError(`Cannot read ${quoted(text)}. Parameters follow the level as :name=value.`);
    }
    return isLevel ? ["level", piece] : [key, value];
  });
  return specOf(name, [...entries, ...Object.entries(more)]);
}

/** `parameters` holds texts as on the command line, or numbers, booleans, arrays and objects. */
export function noiseSpec(name: string, parameters: Record<string, unknown> = {}): NoiseSpec {
  return specOf(name, Object.entries(parameters));
}

/** Cuts `name=value` at its first equals sign. */
export function splitParameter(text: string): [string, string | undefined] {
  const at = text.indexOf("=");
  return at < 0 ? [text, undefined] : [text.slice(0, at), text.slice(at + 1)];
}

/** The text of each parameter, with the model's own defaults. */
export function textsOf(model: NoiseModel, given: Record<string, string>): Map<string, string> {
  const levels = given.level === undefined ? [] : LEVEL_NAMES.map((key): [string, string] => [key, given.level]);
  return new Map([...Object.entries(model.defaults), ...levels, ...Object.entries(given)]);
}

/** Runs `action`, and names the model in any complaint about the input. */
export function naming<Result>(id: string, action: () => Result): Result {
  try {
    return action();
  } catch (error) {
    throw error instanceof InputError ? new InputError(`Noise ${id}: ${error.message}`) : error;
  }
}

function specOf(name: string, entries: [string, unknown][]): NoiseSpec {
  const given = entries.filter(([, value]) => value !== undefined);
  const model = findModel(name === "nar" && given.some(([key]) => key === "matrix") ? "nar-matrix" : name);
  const stages = stagesOf(model);
  const known = parameterNames(model);
  return naming(model.id, () => {
    const parameters = checkedNames(given, known);
    for (const part of partsOf(stages)) readParameters(part.parameters, textsOf(model, parameters));
    const notices: string[] = [];
    if (parameters.level !== undefined && !known.some((key) => LEVEL_NAMES.includes(key))) {
      notices.push(`Noise ${model.id} takes no level: the data set its rate.`);
      delete parameters.level;
    }
    return { text: canonicalText(model.id, parameters), id: model.id, type: typeOf(stages), parameters, notices };
  });
}

function parameterNames(model: NoiseModel): string[] {
  return [...new Set(partsOf(stagesOf(model)).flatMap((part) => Object.keys(part.parameters)))];
}

function checkedNames(given: [string, unknown][], known: string[]): Record<string, string> {
  const parameters: Record<string, string> = {};
  for (const [key, value] of given) {
    if (key !== "level" && !known.includes(key)) {
      const hint = didYouMean(key, known) || ` It takes ${known.join(", ") || "none"}.`;
      throw new InputError(`there is no parameter ${JSON.stringify(key)}.${hint}`);
    }
    if (key in parameters) throw new InputError(`${key} is given twice.`);
    parameters[key] = typeof value === "string" ? value : JSON.stringify(value);
  }
  if ("level" in parameters && "levels" in parameters)
    throw new InputError("level and levels mean the same; give one.");
  return parameters;
}

function canonicalText(id: string, { level, ...others }: Record<string, string>): string {
  const named = Object.keys(others).sort();
  return [id, ...(level === undefined ? [] : [level]), ...named.map((key) => `${key}=${others[key]}`)].join(":");
}
