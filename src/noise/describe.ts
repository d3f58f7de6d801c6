import { didYouMean, InputError } from "../core/errors.js";
import { findModel, NOISE_MODELS, type NoiseModel, type NoiseType, partsOf, stagesOf, typeOf } from "./catalogue.js";
import { DISRUPTIONS } from "./disruptions/index.js";
import { GROUPS, TAXONOMY } from "./legends.js";
import type { DisruptionPart, SelectionPart } from "./parts.js";
import { SELECTIONS } from "./selections/index.js";

export interface ParameterDescription {
  name: string;
  summary: string;
  accepts: string;
  required: boolean;
  /** A value, or in words what happens without one. */
  default?: string;
}

export interface PartDescription {
  name: string;
  role: "selection" | "disruption";
  summary: string;
  numericOnly: boolean;
  parameters: ParameterDescription[];
}

export interface NoiseDescription extends Omit<NoiseModel, "defaults"> {
  type: NoiseType;
  numericOnly: boolean;
  parts: Pick<PartDescription, "name" | "role" | "summary">[];
  parameters: ParameterDescription[];
}

/** A model matches if it has every code of `taxonomy`, and any group of `groups`, by code or by name. */
export interface NoiseFilter {
  type?: NoiseType;
  taxonomy?: string[];
  groups?: string[];
}

export function listNoises({ type, taxonomy = [], groups = [] }: NoiseFilter = {}): NoiseDescription[] {
  const classes = taxonomy.flatMap((text) => codesFor(text, TAXONOMY, "taxonomy class", Object.keys(TAXONOMY)));
  const codes = groups.flatMap((text) => codesFor(text, GROUPS, "group", Object.entries(GROUPS).flat()));
  return NOISE_MODELS.map(({ id }) => describeNoise(id)).filter(
    (model) =>
      (type === undefined || model.type === type) &&
      classes.every((code) => model.taxonomy.includes(code)) &&
      (codes.length === 0 || codes.some((code) => model.groups.includes(code))),
  );
}

/** `name` is an id, an alias or a composition. */
export function describeNoise(name: string): NoiseDescription {
  const model = findModel(name);
  const { id, alias, taxonomy, groups, composition, defaults } = model;
  const stages = stagesOf(model);
  const names = composition.split("+");
  const parts = partsOf(stages).map((part, at) => describePart(names[at], part, defaults));
  const parameters = parts.flatMap((part) => part.parameters);
  return {
    id,
    alias,
    type: typeOf(stages),
    taxonomy,
    groups,
    composition,
    numericOnly: parts.some((part) => part.numericOnly),
    parts: parts.map((part) => ({ name: part.name, role: part.role, summary: part.summary })),
    parameters: parameters.filter((own, at) => parameters.findIndex((other) => other.name === own.name) === at),
  };
}

/** Every selection, then every disruption. */
export function listParts(): PartDescription[] {
  return [...SELECTIONS, ...DISRUPTIONS].map(([name, part]) => describePart(name, part));
}

function describePart(
  name: string,
  part: SelectionPart | DisruptionPart,
  defaults: NoiseModel["defaults"] = {},
): PartDescription {
  return {
    name,
    role: SELECTIONS.has(name) ? "selection" : "disruption",
    summary: part.summary,
    numericOnly: part.reads === "numbers",
    parameters: Object.entries(part.parameters).map(([key, { summary, accepts, fallback, otherwise }]) => {
      const fallsBackTo = defaults[key] ?? fallback ?? otherwise;
      return { name: key, summary, accepts, required: fallsBackTo === undefined, default: fallsBackTo };
    }),
  };
}

function codesFor(text: string, meanings: Record<string, string>, kind: string, hints: string[]): string[] {
  const codes = Object.keys(meanings);
  const found = codes.filter((code) => code === text.toUpperCase() || meanings[code] === text.toLowerCase());
  if (found.length > 0) return found;
  throw new InputError(
    `There is no ${kind} ${JSON.stringify(text)}.${didYouMean(text, hints)} There are ${codes.join(", ")}.`,
  );
}
