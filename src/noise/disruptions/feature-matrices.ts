import { sum } from "../../core/arrays.js";
import type { CleanData } from "../clean-data.js";
import { statisticsOf } from "../measures/attributes.js";
import { confusionOf } from "../measures/confusion.js";
import type { DisruptionPart } from "../parts.js";
import { elsewhere, matrix } from "./matrix.js";

/** Matrices that are learnt from the features. */
export const FEATURE_MATRICES: Record<string, DisruptionPart> = {
  // Eq. 11 of Sáez (2022). Classes with the same centre take all of each other's noise.
  "matrix(centre)": matrix({
    summary: "Another class, likelier the nearer its centre (Eq. 11)",
    reads: "numbers",
    parameters: {},
    fit: ({ clean }) => {
      const centres = classCentres(clean);
      const distances = centres.map((from) =>
        centres.map((to) => Math.sqrt(sum(from.map((value, at) => (value - to[at]) ** 2)))),
      );
      const coincides = distances.map((row, from) => clean.seenClasses.some((to) => to !== from && row[to] === 0));
      return elsewhere((from, to) =>
        coincides[from] ? Number(distances[from][to] === 0) : distances[from][to] ** -0.5,
      );
    },
  }),
  "matrix(confusion)": matrix({
    summary: "Another class, as often as a pruned tree mistakes the two; any other if it never errs",
    reads: "features",
    parameters: {},
    fit: ({ clean }) => {
      const counts = confusionOf(clean);
      const { weight } = elsewhere((from, to) => counts[from * clean.classes.length + to]);
      const errs = clean.classes.map((_, from) => clean.seenClasses.some((to) => weight(from, to) > 0));
      return elsewhere((from, to) => (errs[from] ? weight(from, to) : 1));
    },
  }),
};

/** Each class's mean of each attribute; the overall mean where it has only gaps. */
function classCentres(clean: CleanData): Float64Array[] {
  const { rows, levels, x, y } = clean.data;
  const [totals, counts] = [0, 1].map(() => clean.classes.map(() => new Float64Array(levels.length)));
  for (let row = 0, cell = 0; row < rows; row++) {
    for (let attribute = 0; attribute < levels.length; attribute++, cell++) {
      if (Number.isNaN(x[cell])) continue;
      totals[y[row]][attribute] += x[cell];
      counts[y[row]][attribute]++;
    }
  }
  const statistics = statisticsOf(clean);
  return totals.map((row, label) =>
    row.map((total, at) => (counts[label][at] > 0 ? total / counts[label][at] : statistics[at].mean)),
  );
}
