import type { SelectionPart } from "../parts.js";
import { CLASS_QUOTAS } from "./class-quotas.js";

export const SELECTIONS: ReadonlyMap<string, SelectionPart> = new Map(Object.entries({ ...CLASS_QUOTAS }));
