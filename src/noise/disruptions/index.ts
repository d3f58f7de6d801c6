import type { DisruptionPart } from "../parts.js";
import { CLASS_MATRICES } from "./class-matrices.js";

export const DISRUPTIONS: ReadonlyMap<string, DisruptionPart> = new Map(Object.entries({ ...CLASS_MATRICES }));
