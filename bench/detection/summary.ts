import { mean } from "../../src/experiment/grades.js";
import type { Case } from "./trials.js";

/** The mean of the figures that exist. */
export function meanOf<Item>(items: Item[], figure: (item: Item) => number): number {
  return mean(items.map(figure).filter(Number.isFinite));
}

const NAMES = {
  suite: ({ suite }: Case) => `suite: ${suite}`,
  noise: ({ noise }: Case) => `noise: ${noise}`,
  table: ({ trial }: Case) => `table: ${trial.table.name}`,
  all: () => "all",
};

/** One row for each suite, noise or table among the results, as `by` asks: its name, then its cells. */
export function rowsBy<Result extends Case>(
  by: (keyof typeof NAMES)[],
  results: Result[],
  cells: (group: Result[]) => string[],
): string[][] {
  return by.flatMap((kind) =>
    [...new Set(results.map(NAMES[kind]))].map((name) => [
      name,
      ...cells(results.filter((result) => NAMES[kind](result) === name)),
    ]),
  );
}
