import type { SelectionPart } from "../parts.js";
import { CHANCES } from "./chance.js";
import { CLASS_QUOTAS } from "./class-quotas.js";
import { FEATURE_QUOTAS } from "./feature-quotas.js";
import { RANKED } from "./ranked.js";
import { WEIGHTED } from "./weights.js";

/** The four kinds of selection, each in all its variants. */
export const SELECTIONS: ReadonlyMap<string, SelectionPart> = new Map(
  Object.entries({ ...CLASS_QUOTAS, ...FEATURE_QUOTAS, ...WEIGHTED, ...RANKED, ...CHANCES }),
);
