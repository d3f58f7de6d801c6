import { InputError } from "../../core/errors.js";
import { createRandom, randomNormal } from "../../core/random.js";
import { statisticsOf } from "../measures/attributes.js";
import { CLASS_LEVELS, LEVEL, NOT_NEGATIVE, number, ORDER, optional } from "../parameters.js";
import { type Definition, definePart, type Selection, type SelectionFitting, type SelectionPart } from "../parts.js";
import { pickByChance, pickWhere } from "./picking.js";

/** The smudge's draw; slot 0 decides the selection. */
const SMUDGE_SLOT = 1;

/** Each row on its own, in batch as on a stream. */
export const CHANCES: Record<string, SelectionPart> = {
  // Eq. 6 of Sáez (2022).
  "chance(smudge)": chance({
    summary:
      "Likelier the higher a random attribute, smudge, which is appended; by default the mean rate is 0.317 × level",
    parameters: {
      level: LEVEL,
      s: optional(number("How fast the chance falls with the smudge", NOT_NEGATIVE), "ln(20) ÷ level"),
    },
    fit: (_, { level, s }) => {
      const steepness = s === undefined ? Math.log(20) : level * s;
      return {
        unit: "row",
        select: (turn) =>
          pickByChance(turn, (row) => level * Math.exp(-steepness * (1 - turn.draws.uniform(row, SMUDGE_SLOT)))),
        smudge: ({ rows, draws }) => new Float32Array(rows.rows).map((_, row) => draws.uniform(row, SMUDGE_SLOT)),
      };
    },
  }),
  "chance(sigmoid)": chance({
    summary:
      "The class's level times a random logistic function of the attributes; over seeds the mean rate is half the level",
    reads: "numbers",
    parameters: { levels: CLASS_LEVELS, order: ORDER },
    fit: ({ clean, seed }, values) => {
      const levels = clean.byClass(values.levels, "levels", values.order);
      const statistics = statisticsOf(clean);
      const random = createRandom(seed);
      const planes = clean.classes.map(() => ({
        bias: randomNormal(random),
        slopes: statistics.map(({ deviation }) => deviation && randomNormal(random) / deviation),
      }));
      const chanceOf = (x: Float32Array, start: number, label: number) => {
        const { bias, slopes } = planes[label];
        let height = bias;
        for (let at = 0; at < slopes.length; at++) height += slopes[at] * (x[start + at] - statistics[at].mean);
        return levels[label] / (1 + Math.exp(-height));
      };
      return {
        unit: "row",
        select: (turn) => pickByChance(turn, (row) => chanceOf(turn.rows.x, row * statistics.length, turn.rows.y[row])),
      };
    },
  }),
  "chance(disagree)": chance({
    summary: "Every row whose label the disruption would change; the data set the rate",
    parameters: {},
    fit: ({ disruption }) => {
      if (disruption.unit !== "label") throw new InputError("chance(disagree) needs a disruption of labels.");
      return {
        unit: "row",
        select: (turn) => {
          const all = pickWhere(turn, () => true);
          const labels = disruption.relabel(turn, all);
          return all.filter((row, at) => labels[at] !== turn.rows.y[row]);
        },
      };
    },
  }),
};

function chance<Values>(definition: Definition<Values, Selection, SelectionFitting>): SelectionPart {
  return definePart("row", definition);
}
