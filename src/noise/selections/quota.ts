import { tally } from "../../core/arrays.js";
import { limitsOf } from "../draws.js";
import { flag } from "../parameters.js";
import {
  type Definition,
  definePart,
  type Fitting,
  type Selection,
  type SelectionFitting,
  type SelectionPart,
  type Turn,
} from "../parts.js";
import { pickWhere, roundToEven } from "./picking.js";

/** Splits rows into strata, each with its own rate. */
export interface Strata {
  rates: Float64Array;
  /** Each row's stratum, or −1 for none. Without it a row's stratum is its class. */
  of?(turn: Turn): Int32Array;
  smudge?(turn: Turn, selected: Int32Array): Float32Array;
}

export type QuotaFitting = SelectionFitting & { isExact: boolean };

type Picker = (turn: Turn, strata: Int32Array) => Int32Array;

const EXACT = flag(
  "On a stream, keep each count within 1 of its share; the noise then depends on arrival order",
  false,
);

/** A fixed share of each stratum of rows. */
export function rowQuota<Values>(rule: Definition<Values, Strata, QuotaFitting>): SelectionPart {
  return quotaPart("row", rule, ({ rates, of, smudge }, pickerFor) => {
    const pick = pickerFor(rates);
    return { unit: "row", smudge, select: (turn) => pick(turn, of ? of(turn) : turn.rows.y) };
  });
}

/** A fixed share of each attribute's cells, gaps left out. The rule gives a rate for each attribute. */
export function cellQuota<Values>(rule: Definition<Values, ArrayLike<number>, QuotaFitting>): SelectionPart {
  return quotaPart("cell", { reads: "features", ...rule }, (rates, pickerFor) => {
    const pickers = Array.from(rates, (rate) => pickerFor(Float64Array.of(rate)));
    const select = (turn: Turn, attribute: number) => {
      const { x, y } = turn.rows;
      const strata = y.map((label, row) => (label < 0 || Number.isNaN(x[row * rates.length + attribute]) ? -1 : 0));
      return pickers[attribute](turn, strata);
    };
    return { unit: "cell", select };
  });
}

function quotaPart<Values, Rule>(
  unit: Selection["unit"],
  rule: Definition<Values, Rule, QuotaFitting>,
  build: (fitted: Rule, pickerFor: (rates: Float64Array) => Picker) => Selection,
): SelectionPart {
  return definePart(unit, {
    ...rule,
    parameters: { ...rule.parameters, exact: EXACT },
    fit: (fitting, values) =>
      build(rule.fit({ ...fitting, isExact: values.exact }, values), (rates) =>
        picker(fitting.mode, values.exact, rates),
      ),
  } as Definition<Values & { exact: boolean }, Selection, SelectionFitting>);
}

function picker(mode: Fitting["mode"], exact: boolean, rates: Float64Array): Picker {
  if (mode === "batch") return (turn, strata) => pickCounts(turn, strata, rates);
  if (exact) return pickerWithCredit(rates);
  const limits = limitsOf(rates);
  return ({ draws }, strata) => draws.rowsBelow(strata, limits);
}

/** Selection sampling (Knuth's algorithm S): a row is taken with chance still wanted ÷ still to come. */
function pickCounts(turn: Turn, strata: Int32Array, rates: Float64Array): Int32Array {
  const toCome = tally(strata, rates.length);
  const wanted = toCome.map((size, stratum) => roundToEven(rates[stratum] * size));
  return pickWhere(turn, (row) => {
    const stratum = strata[row];
    if (stratum < 0 || turn.draws.uniform(row) * toCome[stratum]-- >= wanted[stratum]) return false;
    wanted[stratum]--;
    return true;
  });
}

/** Each lane keeps a credit for each stratum: the noise that is due and not yet given. */
function pickerWithCredit(rates: Float64Array): Picker {
  const lanes = new Map<string, Float64Array>();
  return (turn, strata) => {
    const credits = lanes.get(turn.lane) ?? new Float64Array(rates.length);
    lanes.set(turn.lane, credits);
    return pickWhere(turn, (row) => {
      const stratum = strata[row];
      if (stratum < 0) return false;
      credits[stratum] += rates[stratum];
      if (turn.draws.uniform(row) >= credits[stratum]) return false;
      credits[stratum]--;
      return true;
    });
  };
}
