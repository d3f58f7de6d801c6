import { Reason } from "../core/outcomes.js";
import { type Records, UNKNOWN } from "../data/batch.js";

/** Adds to `cells`, for each categorical feature in order, the records whose category the pool never saw. */
export function countUnknownCategories({ rows, levels, x, faults }: Records, cells: Float64Array): void {
  for (let feature = 0, column = 0; feature < levels.length; feature++) {
    if (levels[feature] === 0) continue;
    for (let row = 0; row < rows; row++) {
      if (x[row * levels.length + feature] === UNKNOWN && faults[row] === Reason.none) cells[column]++;
    }
    column++;
  }
}
