import type { DisruptionPart } from "../parts.js";
import { CELL_DISRUPTIONS } from "./cells.js";
import { CLASS_MATRICES } from "./class-matrices.js";
import { EXCHANGE } from "./exchange.js";
import { FEATURE_MATRICES } from "./feature-matrices.js";
import { NEIGHBOURS } from "./neighbour.js";
import { PREDICTIONS } from "./predict.js";
import { SCRAMBLES } from "./scramble.js";

/** The nine kinds of disruption, each in all its variants. */
export const DISRUPTIONS: ReadonlyMap<string, DisruptionPart> = new Map(
  Object.entries({
    ...CLASS_MATRICES,
    ...FEATURE_MATRICES,
    ...NEIGHBOURS,
    ...PREDICTIONS,
    exchange: EXCHANGE,
    ...CELL_DISRUPTIONS,
    ...SCRAMBLES,
  }),
);
