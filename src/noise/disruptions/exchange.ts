import { createRandom, shuffle } from "../../core/random.js";
import { type DisruptionPart, labelDisruption, type Turn } from "../parts.js";
import { pickWhere, roundToEven } from "../selections/picking.js";
import { matrixRelabeller } from "./matrix.js";

/** Class sizes are kept: exactly in batch mode, and in expectation on a stream, where records cannot be paired. */
export const EXCHANGE: DisruptionPart = labelDisruption({
  summary: "The label of another selected row, which gets this one's; on a stream, a label drawn by class size",
  parameters: {},
  fit: ({ clean, mode, seed }) => {
    if (mode === "stream") return { relabel: matrixRelabeller(clean, (_, to) => clean.classCounts[to]) };
    return {
      adjust: makeEven,
      relabel: ({ rows }, selected) => {
        const order = shuffle([...selected.keys()], createRandom(seed));
        const labels = new Int32Array(selected.length);
        for (const [at, position] of order.entries()) labels[position] = rows.y[selected[order[at ^ 1] ?? position]];
        return labels;
      },
    };
  },
});

/** Adds or removes one random row, to reach 2 · round(count ÷ 2) if there are that many. */
function makeEven(turn: Turn, selected: Int32Array): Int32Array {
  if (selected.length % 2 === 0) return selected;
  const isSelected = new Uint8Array(turn.rows.rows);
  for (const row of selected) isSelected[row] = 1;
  const others = pickWhere(turn, (row) => !isSelected[row]);
  const grows = 2 * roundToEven(selected.length / 2) > selected.length && others.length > 0;
  const candidates = grows ? others : selected;
  isSelected[candidates[turn.draws.below(candidates.length, 0)]] ^= 1;
  return pickWhere(turn, (row) => isSelected[row] === 1);
}
