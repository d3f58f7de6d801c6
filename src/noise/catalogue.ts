import { didYouMean, InputError } from "../core/errors.js";
import { DISRUPTIONS } from "./disruptions/index.js";
import type { DisruptionPart, SelectionPart } from "./parts.js";
import { SELECTIONS } from "./selections/index.js";
import { SURVEY, type SurveyRow } from "./survey.js";

export type NoiseType = "label" | "attribute" | "combined";

export interface NoiseModel {
  id: string;
  alias: string;
  /** The selection's class, then the disruption's. Empty for a user's own composition. */
  taxonomy: string[];
  groups: string[];
  /** Selections and disruptions in turn, joined by `+`. */
  composition: string;
  /** Parameter texts that replace the parts' own defaults. */
  defaults: Record<string, string>;
}

export interface Stage {
  selection: SelectionPart;
  disruption: DisruptionPart;
}

const BASIC: SurveyRow[] = [
  ["ncar", "ncar", "NCAR DAR", "L1", "quota(rows)+matrix(other)"],
  ["nar", "nar", "NAR DAR", "L12", "quota(class)+matrix(other)"],
  ["nar-matrix", "nar-matrix", "NAR DAR", "L11 L12", "quota(diagonal)+matrix(transition)"],
  ["nar-ratio", "nar-ratio", "NAR DAR", "L8", "quota(ratio)+matrix(minority)"],
  ["observed", "observed", "NAR DAR", "L11 L12", "quota(diagonal)+matrix(observed)"],
];

export const NOISE_MODELS: readonly NoiseModel[] = [...BASIC, ...SURVEY].map(
  ([id, alias, taxonomy, groups, composition, defaults = {}]) => ({
    id,
    alias,
    taxonomy: taxonomy.split(" "),
    groups: groups.split(" "),
    composition,
    defaults,
  }),
);

/** By id or alias, or a user's own `selection+disruption`. */
export function findModel(name: string): NoiseModel {
  if (name.includes("+")) {
    const composition = name.replaceAll(" ", "");
    return { id: composition, alias: composition, taxonomy: [], groups: [], composition, defaults: {} };
  }
  const model = NOISE_MODELS.find(({ id, alias }) => name === id || name === alias);
  if (model) return model;
  const known = NOISE_MODELS.flatMap(({ id, alias }) => [id, alias]);
  throw new InputError(
    `There is no noise model ${JSON.stringify(name)}.${didYouMean(name, known)} "labelsieve noises" lists them.`,
  );
}

/** One stage, or one for attributes and one for labels. */
export function stagesOf({ composition }: NoiseModel): Stage[] {
  const names = composition.split("+");
  const stages: Stage[] = [];
  for (let at = 0; at < names.length; at += 2) {
    const selection = partNamed(names[at], SELECTIONS, "selection");
    if (at + 1 === names.length) throw new InputError(`${names[at]} needs a disruption after it.`);
    const disruption = partNamed(names[at + 1], DISRUPTIONS, "disruption");
    if (selection.unit === "cell" && disruption.unit !== "cell") {
      throw new InputError(`${names[at]} selects single cells, but ${names[at + 1]} changes a ${disruption.unit}.`);
    }
    stages.push({ selection, disruption });
  }
  if (stages.length > new Set(stages.map(changesLabels)).size) {
    throw new InputError("A composition has at most one stage for attributes and one for labels.");
  }
  return stages;
}

export function typeOf(stages: Stage[]): NoiseType {
  if (stages.length > 1) return "combined";
  return changesLabels(stages[0]) ? "label" : "attribute";
}

export function partsOf(stages: Stage[]): (SelectionPart | DisruptionPart)[] {
  return stages.flatMap(({ selection, disruption }) => [selection, disruption]);
}

function changesLabels({ disruption }: Stage): boolean {
  return disruption.unit === "label";
}

function partNamed<Found>(name: string, parts: ReadonlyMap<string, Found>, kind: string): Found {
  const part = parts.get(name);
  if (part) return part;
  const hint = didYouMean(name, [...parts.keys()]);
  throw new InputError(`There is no ${kind} ${JSON.stringify(name)}.${hint} "labelsieve noises --parts" lists them.`);
}
