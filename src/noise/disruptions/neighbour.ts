import { argmax, tally } from "../../core/arrays.js";
import type { CleanData } from "../clean-data.js";
import { hasGap } from "../measures/measure.js";
import { Neighbours } from "../measures/neighbours.js";
import { number, ORDER, wholeNumber } from "../parameters.js";
import { type DisruptionPart, type LabelDisruption, labelDisruption } from "../parts.js";
import { OPEN, openClasses } from "./class-matrices.js";

export const NEIGHBOURS: Record<string, DisruptionPart> = {
  "neighbour(vote)": labelDisruption({
    summary: "The commonest label among the k nearest rows of other classes",
    reads: "numbers",
    parameters: { k: number("Neighbours that vote", wholeNumber(1, 100), 1) },
    fit: ({ clean }, { k }) => ({ relabel: byNeighbours(clean, k) }),
  }),
  "neighbour(nearest)": labelDisruption({
    summary: "The label of the nearest row of another class",
    reads: "numbers",
    parameters: {},
    fit: ({ clean }) => ({ relabel: byNeighbours(clean, 1) }),
  }),
  "neighbour(closed)": labelDisruption({
    summary: "The label of the nearest row whose class is not open; the other rows of open classes are dropped",
    reads: "numbers",
    parameters: { open: OPEN, order: ORDER },
    fit: ({ clean }, { open, order }) => {
      const moves = openClasses(clean, open, order);
      return { relabel: byNeighbours(clean, 1, moves), moves, dropsRest: true };
    },
  }),
};

/** A row with a gap, or with no neighbour to ask, keeps its label and is skipped. */
function byNeighbours(clean: CleanData, k: number, barred: number[] = []): LabelDisruption["relabel"] {
  const search = Neighbours.of(clean);
  const { y, classCount } = search.stored;
  const isBarred = tally(barred, classCount);
  return ({ rows, skipped }, selected) =>
    selected.map((row) => {
      const label = rows.y[row];
      if (!hasGap(rows, row)) {
        search.distances(rows, row);
        const votes = search.nearest(k, (at) => y[at] !== label && !isBarred[y[at]]).map((at) => y[at]);
        if (votes.length > 0) return votes.length === 1 ? votes[0] : argmax(tally(votes, classCount));
      }
      skipped[row] = 1;
      return label;
    });
}
