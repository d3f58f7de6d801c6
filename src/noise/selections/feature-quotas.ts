import { InputError } from "../../core/errors.js";
import { type CleanData, spread } from "../clean-data.js";
import { EDGE_SLACK, informationGains, statisticsOf } from "../measures/attributes.js";
import { ANY, flag, LEVEL, name, names, numberTable, ORDER, optional, SHARE } from "../parameters.js";
import type { SelectionPart, Turn } from "../parts.js";
import { featureValue } from "../units.js";
import { cellQuota, rowQuota } from "./quota.js";

const QUADRANTS = ["low-low", "low-high", "high-low", "high-high"];
const ATTRIBUTE_LEVELS = numberTable("The share of noise in each attribute", SHARE);

/** Quota rules whose strata are regions of the feature space, or attributes. */
export const FEATURE_QUOTAS: Record<string, SelectionPart> = {
  "quota(band)": rowQuota({
    summary: "Of each class, a share of the rows whose attribute lies in that class's band",
    reads: "features",
    parameters: {
      level: LEVEL,
      attribute: name("A numeric attribute"),
      lower: numberTable("Each class's lower bound", ANY),
      upper: numberTable("Each class's upper bound", ANY),
      order: ORDER,
    },
    fit: ({ clean }, values) => {
      const attribute = clean.numericAttribute(values.attribute);
      const [lower, upper] = (["lower", "upper"] as const).map((side) =>
        Float32Array.from(clean.byClass(values[side], side, values.order), (bound) =>
          featureValue(bound, clean.columns[attribute]),
        ),
      );
      const empty = lower.findIndex((bound, label) => bound > upper[label]);
      if (empty >= 0)
        throw new InputError(`lower is above upper for the class ${JSON.stringify(clean.classes[empty])}.`);
      return {
        rates: new Float64Array(lower.length).fill(values.level),
        of: strataBy(attribute, attribute, (label, value) =>
          value >= lower[label] && value <= upper[label] ? label : -1,
        ),
      };
    },
  }),
  "quota(quadrant)": rowQuota({
    summary: "Its own share of each quadrant of two attributes, cut at the middle of their ranges",
    reads: "features",
    parameters: {
      levels: numberTable(`The share of noise in each quadrant: ${QUADRANTS.join(", ")}`, SHARE),
      attributes: optional(names("Two numeric attributes"), "the first two"),
    },
    fit: ({ clean }, { levels, attributes }) => {
      const [across, up] = twoNumericAttributes(clean, attributes);
      const [acrossMiddle, upMiddle] = [across, up].map((attribute) => {
        const { min, range } = statisticsOf(clean)[attribute];
        return min + range * (0.5 + EDGE_SLACK);
      });
      return {
        rates: Float64Array.from(spread(levels, QUADRANTS, "levels", "quadrant")),
        of: strataBy(across, up, (_, first, second) => 2 * Number(first > acrossMiddle) + Number(second > upMiddle)),
      };
    },
  }),
  "quota(cells)": cellQuota({
    summary: "A share of each attribute's cells, drawn independently",
    parameters: { level: LEVEL },
    fit: ({ clean }, { level }) => clean.attributes.map(() => level),
  }),
  "quota(attribute)": cellQuota({
    summary: "Its own share of each attribute's cells",
    parameters: { levels: ATTRIBUTE_LEVELS },
    fit: ({ clean }, { levels }) => spread(levels, clean.attributes, "levels", "attribute"),
  }),
  "quota(gain)": cellQuota({
    summary: "A share of each attribute's cells, with the levels dealt out by information gain",
    parameters: {
      levels: ATTRIBUTE_LEVELS,
      ascending: flag("The most informative attribute gets the lowest level", true),
    },
    fit: ({ clean }, { levels, ascending }) => {
      const sorted = Float64Array.from(spread(levels, clean.attributes, "levels", "attribute")).sort();
      if (!ascending) sorted.reverse();
      const gains = clean.remember("gains", () => informationGains(clean));
      const byGain = [...gains.keys()].sort((first, second) => gains[second] - gains[first]);
      const rates = new Float64Array(gains.length);
      for (const [rank, attribute] of byGain.entries()) rates[attribute] = sorted[rank];
      return rates;
    },
  }),
  "quota(every)": cellQuota({
    summary: "Every numeric cell, and a share of the categorical ones; none at level 0",
    parameters: { level: LEVEL },
    fit: ({ clean }, { level }) => Array.from(clean.data.levels, (levels) => (levels > 0 ? level : Math.ceil(level))),
  }),
  "quota(all)": cellQuota({
    summary: "Every cell; none at level 0",
    parameters: { level: LEVEL },
    fit: ({ clean }, { level }) => clean.attributes.map(() => Math.ceil(level)),
  }),
};

function twoNumericAttributes(clean: CleanData, given?: string[]): number[] {
  const numeric = clean.attributes.filter((_, attribute) => clean.data.levels[attribute] === 0);
  const chosen = given ?? numeric.slice(0, 2);
  if (chosen.length !== 2 || chosen[0] === chosen[1])
    throw new InputError("it needs two different numeric attributes.");
  return chosen.map((attribute) => clean.numericAttribute(attribute));
}

/** Strata from a row's label and two of its attributes. A row with a gap in either is skipped. */
function strataBy(first: number, second: number, stratumOf: (label: number, first: number, second: number) => number) {
  return ({ rows: { x, y, levels }, skipped }: Turn): Int32Array =>
    y.map((label, row) => {
      const start = row * levels.length;
      if (label < 0) return -1;
      if (!Number.isNaN(x[start + first] + x[start + second]))
        return stratumOf(label, x[start + first], x[start + second]);
      skipped[row] = 1;
      return -1;
    });
}
