import { argmax, sum } from "../../core/arrays.js";
import { InputError } from "../../core/errors.js";
import { moments } from "../../shapes/standard-maps.js";
import type { CleanData } from "../clean-data.js";
import { statisticsOf } from "../measures/attributes.js";
import { NETWORK, networkOf, rivalOf } from "../measures/beliefs.js";
import { marginMeasure } from "../measures/margins.js";
import { HOLDOUT, type Measure, measure, perCompleteRow } from "../measures/measure.js";
import { hubness } from "../measures/neighbours.js";
import { ANY, LEVEL, NOT_NEGATIVE, number, numbers, type Parameters, POSITIVE, wholeNumber } from "../parameters.js";
import type { Definition, LabelledRows, SelectionPart } from "../parts.js";
import { type Weights, weighted, weightedPerClass, weightsFrom } from "./weighted.js";

const SMALLEST_MARGIN = 1e-12;
/** Points from −5 to 5 that stand for the standard normal distribution. */
const NORMAL_GRID = new Float64Array(201).map((_, at) => (at - 100) / 20);

const GAUSS = byMargin(
  "a Gaussian (Eq. 3)",
  { mean: number("The likeliest margin", ANY, 0), sd: number("The spread of margins", POSITIVE, 1) },
  ({ mean, sd }) =>
    (margin) =>
      -(((margin - mean) / sd) ** 2) / 2,
);
const LAPLACE = byMargin(
  "a Laplace density",
  { location: number("The likeliest margin", ANY, 0), scale: number("The spread of margins", POSITIVE, 1) },
  ({ location, scale }) =>
    (margin) =>
      -Math.abs(margin - location) / scale,
);

/** Equation numbers are those of Sáez (2022). Each function gives the logarithm of a weight. */
export const WEIGHTED: Record<string, SelectionPart> = {
  "weighted(exp)": weighted(
    byMargin(
      "an exponential",
      { rate: number("How fast the weight falls", POSITIVE, 1) },
      ({ rate }) =>
        (margin) =>
          -rate * margin,
    ),
  ),
  "weighted(gamma)": weighted(
    byMargin(
      "a gamma density",
      { shape: number("The gamma's shape", POSITIVE, 1), rate: number("The gamma's rate", POSITIVE, 0.5) },
      ({ shape, rate }) =>
        (margin) =>
          (shape - 1) * Math.log(Math.max(margin, SMALLEST_MARGIN)) - rate * margin,
    ),
  ),
  "weighted(gauss)": weighted(GAUSS),
  "weighted(gauss-per-class)": weightedPerClass(GAUSS),
  "weighted(mixture)": weighted(
    byMargin(
      "a Gaussian mixture",
      {
        means: numbers("Each component's mean", ANY, "0,2"),
        sds: numbers("Each component's spread", POSITIVE, "0.70710678,0.70710678"),
        weights: numbers("Each component's weight", NOT_NEGATIVE, "0.5,0.5"),
      },
      ({ means, sds, weights }) => {
        if (means.length !== sds.length || means.length !== weights.length) {
          throw new InputError("means, sds and weights need the same number of entries.");
        }
        const density = (margin: number, at: number) =>
          Math.exp(-(((margin - means[at]) / sds[at]) ** 2) / 2) / sds[at];
        return (margin) => Math.log(sum(weights.map((weight, at) => weight * density(margin, at))));
      },
    ),
  ),
  "weighted(laplace)": weighted(LAPLACE),
  "weighted(laplace-per-class)": weightedPerClass(LAPLACE),
  "weighted(central)": weighted({
    summary: "Rows drawn by their nearness to the mean of all rows",
    reads: "numbers",
    parameters: {},
    fit: (fitting) => {
      const distances = distanceToMean(fitting.clean);
      const { deviation } = moments(distances.of(distances.unseen).filter(Number.isFinite));
      return weightsFrom(fitting, distances, (distance) => -((distance / (deviation || 1)) ** 2) / 2);
    },
  }),
  "weighted(hub)": weighted({
    summary: "Rows drawn by how many others count them among their nearest (Eq. 5)",
    reads: "numbers",
    parameters: {
      k: number("Neighbours of each row", wholeNumber(1, 100), 3),
      smooth: number("Added to every count", NOT_NEGATIVE, 0),
    },
    fit: (fitting, { k, smooth }) =>
      weightsFrom(fitting, hubness(fitting.clean, k), (count) => Math.log(count + smooth)),
  }),
  "weighted(doubt)": weighted({
    summary: "Rows drawn by how close a network's two likeliest classes are",
    reads: "features",
    parameters: NETWORK,
    fit: (fitting, values) => {
      const { final, unseen } = networkOf(fitting, values);
      const leads = measure(unseen, (rows) => leadsOf(final(rows), fitting.clean));
      return weightsFrom(fitting, leads, (lead) => Math.log(Math.max(0, 1 - lead ** 2) / 2));
    },
  }),
  "weighted(random)": weighted({
    summary: "Rows drawn by a fresh Gaussian weight around the level",
    parameters: { level: LEVEL, sd: number("The spread of the weights", NOT_NEGATIVE, 0.01) },
    fit: (_, { level, sd }) => {
      const logWeight = (normal: number) => Math.log(Math.max(0, level + sd * normal));
      return {
        of: ({ rows, draws }) => new Float64Array(rows.rows).map((_, row) => logWeight(draws.normal(row, 1))),
        expected: () => ({
          logWeights: NORMAL_GRID.map(logWeight),
          masses: NORMAL_GRID.map((normal) => Math.exp(-(normal ** 2) / 2)),
        }),
      };
    },
  }),
};

function byMargin<Values>(
  density: string,
  parameters: Parameters<Values>,
  logWeightFor: (values: Values) => (margin: number) => number,
): Definition<Values & { holdout: number }, Weights> {
  return {
    summary: `Rows drawn by ${density} of their linear SVM margin`,
    reads: "features",
    parameters: { ...parameters, holdout: HOLDOUT } as Parameters<Values & { holdout: number }>,
    fit: (fitting, values) => {
      const logWeight = logWeightFor(values);
      return weightsFrom(
        fitting,
        marginMeasure(fitting, "linear", values.holdout, (margin) => margin),
        logWeight,
      );
    },
  };
}

function distanceToMean(clean: CleanData): Measure {
  const means = statisticsOf(clean).map(({ mean }) => mean);
  const distanceOf = ({ x }: LabelledRows, row: number) =>
    Math.sqrt(means.reduce((total, mean, attribute) => total + (x[row * means.length + attribute] - mean) ** 2, 0));
  return measure(clean.data, (rows) => perCompleteRow(rows, (row) => distanceOf(rows, row)));
}

/** By how much each row's likeliest class leads the next. */
function leadsOf(beliefs: Float32Array, { classes, seenClasses }: CleanData): Float64Array {
  return new Float64Array(beliefs.length / classes.length).map((_, row) => {
    const start = row * classes.length;
    const top = argmax(beliefs, start, classes.length);
    return beliefs[start + top] - beliefs[start + rivalOf(beliefs, start, seenClasses, top)];
  });
}
