import { range, tally } from "../../core/arrays.js";
import { createRandom, shuffle } from "../../core/random.js";
import { takeFeatures } from "../../data/batch.js";
import { applyInputMap, mappedWidth } from "../../shapes/input-map.js";
import type { NeighboursModel } from "../../shapes/models.js";
import { votesOutsideGroups } from "../../shapes/neighbours.js";
import { onPrincipalAxes } from "../default/axes.js";
import type { Learner } from "../learner.js";
import { toShares } from "./class-shares.js";
import { encodeInputs, ONE_HOT } from "./encoded-inputs.js";

/** A search among many wide rows is quicker with their principal axes. */
const AXES = { count: 16, leastWidth: 129, leastRows: 500, sampleRows: 1000 };

/**
 * The nearest neighbour, as R's `class::knn` finds it: Euclidean distance, and all equally near rows vote. Cover and Hart,
 * "Nearest neighbor pattern classification" (1967). Numbers are standardised and categories one-hot, which the package
 * leaves to its caller. A drawn vote goes to the first class, not to a random one.
 */
export const knn: Learner = {
  name: "knn",
  holdsOut: true,
  fit(data) {
    const input = encodeInputs(data, ONE_HOT);
    const points = applyInputMap(input, data);
    const model: NeighboursModel = { shape: "neighbours", input, points, labels: data.y.slice() };
    if (data.classCount === 2) model.hasMargins = true;
    if (mappedWidth(input) >= AXES.leastWidth && data.rows >= AXES.leastRows) {
      const random = createRandom("axes");
      const sample = takeFeatures(data, shuffle(range(data.rows), random).subarray(0, AXES.sampleRows));
      model.axes = onPrincipalAxes(input, sample, AXES.count, random).projection?.weights;
    }
    const votes = votesOutsideGroups(model, data.groups, data.classCount);
    return { model, heldOut: toShares(votes, tally(data.y, data.classCount)) };
  },
};
