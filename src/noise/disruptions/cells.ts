import { clamp } from "../../core/arrays.js";
import type { Draws } from "../draws.js";
import { type AttributeStatistics, medianOf, quantileEdges, statisticsOf } from "../measures/attributes.js";
import { flag, LEVEL, number, type Parameters, SHARE, wholeNumber } from "../parameters.js";
import { type Definition, type Disruption, type DisruptionPart, definePart, type Fitting } from "../parts.js";
import { roundToEven } from "../selections/picking.js";
import { featureValue } from "../units.js";
import { countUpTo } from "./matrix.js";

/** The new value of one cell. */
type Change = (value: number, draws: Draws, row: number) => number;
/** How a numeric attribute changes. */
type NumericChange = (statistics: AttributeStatistics, attribute: number) => Change;

const LARGEST_FLOAT = 3.4e38;
const scale = (fallback: number) =>
  number("The size of the noise, as a share of the attribute's range", SHARE, fallback);

/** Equation numbers are those of Sáez (2022). */
export const CELL_DISRUPTIONS: Record<string, DisruptionPart> = {
  "redraw(other)": cells({
    summary: "Any other value of the attribute's range (Eq. 13)",
    parameters: {},
    fit: () => redraw(otherOf),
  }),
  "redraw(any)": cells(
    { summary: "Any value of the attribute's range, its own included", parameters: {}, fit: () => redraw(anyOf) },
    anyOf,
  ),
  "jitter(gauss)": jitter(
    "Plus Gaussian noise of deviation k × range (Eq. 14)",
    { k: scale(0.2) },
    ({ k }, { range }) => k * range,
  ),
  "jitter(scaled)": jitter(
    "Plus Gaussian noise of deviation level × k × range",
    { level: LEVEL, k: scale(0.2) },
    ({ level, k }, { range }) => level * k * range,
  ),
  "jitter(variance)": jitter(
    "Plus Gaussian noise whose variance is level × the attribute's",
    { level: LEVEL },
    ({ level }, { deviation }) => Math.sqrt(level) * deviation,
  ),
  "jitter(flat)": jitter(
    "Plus uniform noise of up to k × range either way (Eq. 15)",
    { k: scale(0.1) },
    ({ k }, { range }) => k * range,
    (draws, row) => 2 * draws.uniform(row) - 1,
  ),
  interval: cells({
    summary: "A value from the equal-frequency bin below or above",
    parameters: { bins: number("Bins", wholeNumber(2, 1000), 10) },
    fit:
      ({ clean }, { bins }) =>
      (_, attribute) =>
        adjacentBin(quantileEdges(clean, attribute, bins)),
  }),
  extreme: cells({
    summary: "Just past the far end of the range: above it for a value below the median, and the reverse",
    parameters: {
      s: number(
        "How far past, as a share of the largest value",
        { words: "a number between 0 and 1", holds: (value) => value > 0 && value < 1 },
        0.2,
      ),
    },
    fit:
      ({ clean }, { s }) =>
      ({ min, max }, attribute) => {
        const median = medianOf(clean, attribute);
        const past = s * Math.abs(max - featureValue(0, clean.columns[attribute]));
        return (value, draws, row) =>
          value < median || (value === median && draws.uniform(row) < 0.5) ? max + past : min - past;
      },
  }),
};

/** A result as its attribute can hold it: whole for an integer attribute, and finite. */
export function storable(value: number, { isInteger }: AttributeStatistics): number {
  return clamp(isInteger ? roundToEven(value) : value, -LARGEST_FLOAT, LARGEST_FLOAT);
}

/** A disruption of single cells. Gaps stay, and a category becomes another, unless `categorical` says otherwise. */
function cells<Values>(definition: Definition<Values, NumericChange>, categorical = otherOf): DisruptionPart {
  return definePart("cell", {
    ...definition,
    reads: "features",
    fit: (fitting: Fitting, values: Values): Disruption => {
      const numeric = definition.fit(fitting, values);
      const { levels } = fitting.clean.data;
      const statistics = statisticsOf(fitting.clean);
      const changes = fitting.clean.columns.map((column, at) =>
        // The level that stands for all the unlisted values is no value to give.
        column.kind === "category"
          ? categorical(0, levels[at] - (column.hasOther ? 2 : 1))
          : numeric(statistics[at], at),
      );
      return {
        unit: "cell",
        disrupt({ draws }, selected, attribute, x) {
          for (const row of selected) {
            const cell = row * levels.length + attribute;
            if (!Number.isNaN(x[cell]))
              x[cell] = storable(changes[attribute](x[cell], draws, row), statistics[attribute]);
          }
        },
      };
    },
  });
}

function anyOf(low: number, high: number): Change {
  return (value, draws, row) => (low === high ? value : low + draws.below(high - low + 1, row));
}

/** A whole number from `low` to `high` other than the value, which may lie outside them. */
function otherOf(low: number, high: number): Change {
  const any = anyOf(low, high);
  return (value, draws, row) => {
    if (low === high || value < low || value > high) return any(value, draws, row);
    const drawn = low + draws.below(high - low, row);
    return drawn < value ? drawn : drawn + 1;
  };
}

function redraw(wholeNumbers: typeof anyOf): NumericChange {
  return ({ min, max, range, isInteger }) =>
    isInteger ? wholeNumbers(min, max) : (value, draws, row) => (range > 0 ? min + range * draws.uniform(row) : value);
}

function jitter<Values>(
  summary: string,
  parameters: Parameters<Values>,
  sizeOf: (values: Values, statistics: AttributeStatistics) => number,
  noise = (draws: Draws, row: number) => draws.normal(row),
): DisruptionPart {
  return cells<Values & { clamp: boolean }>({
    summary,
    parameters: { ...parameters, clamp: flag("Keep results within the attribute's range", false) } as Parameters<
      Values & { clamp: boolean }
    >,
    fit: (_, values) => (statistics) => {
      const size = sizeOf(values, statistics);
      const [low, high] = values.clamp ? [statistics.min, statistics.max] : [-LARGEST_FLOAT, LARGEST_FLOAT];
      return (value, draws, row) => clamp(value + size * noise(draws, row), low, high);
    },
  });
}

/** Bins are [low, high), the last one closed. An end bin has one neighbour, and a lone bin only itself. */
function adjacentBin(edges: Float64Array): Change {
  const last = edges.length - 2;
  return (value, draws, row) => {
    if (last < 0) return value;
    const own = clamp(countUpTo(edges, value) - 1, 0, last);
    const goesUp = own === 0 || (own < last && draws.uniform(row, 1) < 0.5);
    const bin = Math.min(last, goesUp ? own + 1 : own - 1);
    return edges[bin] + (edges[bin + 1] - edges[bin]) * draws.uniform(row);
  };
}
