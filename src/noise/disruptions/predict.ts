import { argmax, sum } from "../../core/arrays.js";
import { createRandom } from "../../core/random.js";
import { type Features, takeFeatures } from "../../data/batch.js";
import { kMeans, nearestCentres, type Points } from "../../learners/k-means.js";
import { sampleReference } from "../../pool/reference.js";
import { statisticsOf } from "../measures/attributes.js";
import { HIDDEN, NETWORK, networkOf, outOfFoldClassifier, rivalOf } from "../measures/beliefs.js";
import { hasGap } from "../measures/measure.js";
import { completeRows } from "../measures/neighbours.js";
import { number, optional, wholeNumber } from "../parameters.js";
import { type DisruptionPart, type Fitting, type LabelDisruption, labelDisruption, type Turn } from "../parts.js";

const CLUSTERING_ROUNDS = 30;

type Relabel = LabelDisruption["relabel"];

export const PREDICTIONS: Record<string, DisruptionPart> = {
  "predict(top)": labelDisruption({
    summary: "The likeliest class by a network that never saw the row",
    reads: "features",
    parameters: { hidden: HIDDEN },
    fit: (fitting, { hidden }) => {
      const classify = outOfFoldClassifier(fitting, hidden);
      return { relabel: ({ rows }, selected) => classify(rows, selected) };
    },
  }),
  "predict(cluster)": labelDisruption({
    summary: "The commonest label in the row's k-means cluster",
    reads: "numbers",
    parameters: { k: optional(number("Clusters", wholeNumber(1, 1000)), "the number of classes") },
    fit: (fitting, { k }) => ({ relabel: byCluster(fitting, k ?? fitting.clean.seenClasses.length) }),
  }),
  "predict(rival)": labelDisruption({
    summary: "The other class that a network, over its training, most believed in",
    reads: "features",
    parameters: NETWORK,
    fit: (fitting, values) => ({
      relabel: byBeliefs(networkOf(fitting, values).averaged, (beliefs, { rows }, row) =>
        rivalOf(beliefs, 0, fitting.clean.seenClasses, rows.y[row]),
      ),
    }),
  }),
  "predict(draw)": labelDisruption({
    summary: "Another class, drawn by a network's probabilities",
    reads: "features",
    parameters: NETWORK,
    fit: (fitting, values) => ({
      relabel: byBeliefs(networkOf(fitting, values).final, (beliefs, { rows, draws }, row) => {
        const others = fitting.clean.seenClasses.filter((label) => label !== rows.y[row]);
        return drawAmong(others, beliefs, draws.uniform(row));
      }),
    }),
  }),
};

/** `choose` is given one row's probabilities. */
function byBeliefs(
  beliefsOf: (features: Features) => Float32Array,
  choose: (beliefs: Float32Array, turn: Turn, row: number) => number,
): Relabel {
  return (turn, selected) => {
    const beliefs = beliefsOf(takeFeatures(turn.rows, selected));
    const width = beliefs.length / selected.length;
    return selected.map((row, at) => choose(beliefs.subarray(at * width, (at + 1) * width), turn, row));
  };
}

/** In proportion to `beliefs`, or uniformly if they are all 0. */
function drawAmong(labels: number[], beliefs: Float32Array, uniform: number): number {
  let left = uniform * sum(labels.map((label) => beliefs[label]));
  const drawn = labels.find((label) => {
    left -= beliefs[label];
    return left < 0;
  });
  return drawn ?? labels[Math.floor(uniform * labels.length)];
}

/** Points are centred, which moves no distance and keeps single precision from losing them far from the origin. */
function byCluster({ clean, seed }: Fitting, count: number): Relabel {
  const means = statisticsOf(clean).map(({ mean }) => mean);
  const pointsOf = ({ x, rows }: Features): Points => ({
    values: x.map((value, at) => value - means[at % means.length] || 0),
    rows,
    width: means.length,
  });
  const learning = sampleReference(completeRows(clean), seed);
  const points = pointsOf(learning);
  const centres = kMeans(points, count, CLUSTERING_ROUNDS, createRandom(seed));
  const votes = Array.from({ length: centres.rows }, () => new Int32Array(learning.classCount));
  for (const [row, cluster] of nearestCentres(points, centres).entries()) votes[cluster][learning.y[row]]++;
  const labels = votes.map((counts) => (sum(counts) > 0 ? argmax(counts) : undefined));
  return ({ rows, skipped }, selected) => {
    const clusters = nearestCentres(pointsOf(takeFeatures(rows, selected)), centres);
    return selected.map((row, at) => {
      if (!hasGap(rows, row)) return labels[clusters[at]] ?? rows.y[row];
      skipped[row] = 1;
      return rows.y[row];
    });
  };
}
