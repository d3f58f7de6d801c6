import { range } from "../../core/arrays.js";
import { InputError } from "../../core/errors.js";
import { shuffle } from "../../core/random.js";
import { moments } from "../../shapes/standard-maps.js";
import type { Draws } from "../draws.js";
import { statisticsOf } from "../measures/attributes.js";
import { type Disruption, type DisruptionPart, definePart, type Fitting } from "../parts.js";
import { featureValue, shownValue } from "../units.js";
import { storable } from "./cells.js";

/** Meant for images, whose attributes share one scale. */
export const SCRAMBLES: Record<string, DisruptionPart> = {
  "scramble(gauss)": scramble(
    "The whole row becomes Gaussian noise with its own mean and deviation",
    (values, draws, row) => {
      const { mean, deviation } = moments(values);
      return values.map((_, at) => mean + deviation * draws.normal(row, 2 * at));
    },
  ),
  "scramble(shuffle)": scramble("The row's values change places", (values, draws, row) => {
    let slot = 0;
    return shuffle(values, () => draws.uniform(row, slot++));
  }),
};

/** `rearrange` is given the row's values, less its gaps, which stay where they are. */
function scramble(
  summary: string,
  rearrange: (values: number[], draws: Draws, row: number) => number[],
): DisruptionPart {
  return definePart("row", {
    summary,
    reads: "numbers",
    parameters: {},
    fit: ({ clean }: Fitting): Disruption => {
      const statistics = statisticsOf(clean);
      if (statistics.length < 2) throw new InputError("it needs two attributes or more.");
      const attributes = [...range(statistics.length)];
      return {
        unit: "row",
        disrupt({ draws }, selected, x) {
          for (const row of selected) {
            const start = row * attributes.length;
            const present = attributes.filter((attribute) => !Number.isNaN(x[start + attribute]));
            const values = rearrange(
              present.map((attribute) => shownValue(x[start + attribute], clean.columns[attribute])),
              draws,
              row,
            );
            for (const [at, attribute] of present.entries())
              x[start + attribute] = storable(
                featureValue(values[at], clean.columns[attribute]),
                statistics[attribute],
              );
          }
        },
      };
    },
  });
}
