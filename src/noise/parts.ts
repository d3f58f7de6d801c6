import type { Features } from "../data/batch.js";
import type { CleanData } from "./clean-data.js";
import type { Draws } from "./draws.js";
import type { Memo } from "./memo.js";
import { type Parameter, type Parameters, readParameters } from "./parameters.js";

/** Rows to corrupt. A label below 0 marks a row that noise must leave alone. */
export interface LabelledRows extends Features {
  y: Int32Array;
}

export interface Fitting {
  clean: CleanData;
  /** In batch mode the rows to corrupt are `clean.data` itself. */
  mode: "batch" | "stream";
  /** For the choices that are made once, at fit. */
  seed: string;
  /** For what a stage's selection and disruption share, and that depends on the seed. */
  memo: Memo;
}

/** What a fitted part is given for one batch. `rows` always holds the clean values. */
export interface Turn {
  rows: LabelledRows;
  draws: Draws;
  /** A part sets 1 for a row that it passes over for lack of a value. */
  skipped: Uint8Array;
  /** Names the partition. */
  lane: string;
}

/** Decides where the noise goes. Rows are listed in rising order. */
export type Selection =
  | {
      unit: "row";
      select(turn: Turn): Int32Array;
      /** The attribute that the smudge models append. */
      smudge?(turn: Turn, selected: Int32Array): Float32Array;
    }
  | { unit: "cell"; select(turn: Turn, attribute: number): Int32Array };

export interface LabelDisruption {
  unit: "label";
  /** The new label of each selected row, which may be the old one. */
  relabel(turn: Turn, selected: Int32Array): Int32Array;
  /** Amends the selection first, where the disruption cannot take it as it is. */
  adjust?(turn: Turn, selected: Int32Array): Int32Array;
  /** The only classes that it moves, if it does not move all. */
  moves?: number[];
  /** True if the unselected rows of `moves` are dropped. */
  dropsRest?: boolean;
  /** For each class, the share of rows that its transition matrix takes away. */
  leaving?: Float64Array;
}

/** Decides what the noise is. Attribute disruptions write into `x`, a copy of the features. */
export type Disruption =
  | LabelDisruption
  | { unit: "cell"; disrupt(turn: Turn, selected: Int32Array, attribute: number, x: Float32Array): void }
  | { unit: "row"; disrupt(turn: Turn, selected: Int32Array, x: Float32Array): void };

/** What a part needs of the features: nothing, any kind, or numbers only. */
export type Reads = "labels" | "features" | "numbers";

/** A selection or a disruption, before it has seen parameters or data. */
export interface Part<Fitted extends { unit: string }, Context> {
  summary: string;
  unit: Fitted["unit"];
  reads: Reads;
  parameters: Record<string, Parameter<unknown>>;
  fit(context: Context, texts: ReadonlyMap<string, string>): Fitted;
}

export type SelectionFitting = Fitting & { disruption: Disruption };
export type SelectionPart = Part<Selection, SelectionFitting>;
export type DisruptionPart = Part<Disruption, Fitting>;

/** The description that every kind of part starts from. `fit` gives what is particular to it. */
export interface Definition<Values, Result, Context = Fitting> {
  summary: string;
  reads?: Reads;
  parameters: Parameters<Values>;
  fit(context: Context, values: Values): Result;
}

export function definePart<Values, Fitted extends { unit: string }, Context>(
  unit: Fitted["unit"],
  definition: Definition<Values, Fitted, Context>,
): Part<Fitted, Context> {
  const { summary, reads = "labels", parameters } = definition;
  return {
    summary,
    unit,
    reads,
    parameters,
    fit: (context, texts) => definition.fit(context, readParameters(parameters, texts)),
  };
}

export function labelDisruption<Values>(definition: Definition<Values, Omit<LabelDisruption, "unit">>): DisruptionPart {
  return definePart("label", {
    ...definition,
    fit: (fitting: Fitting, values: Values): Disruption => ({ unit: "label", ...definition.fit(fitting, values) }),
  });
}
