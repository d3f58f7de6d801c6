import { didYouMean, InputError } from "../core/errors.js";
import { DEFAULT_LEARNERS } from "./default/index.js";
import type { Learner } from "./learner.js";
import { MLJS_LEARNERS } from "./mljs/index.js";
import { PAPER_LEARNERS } from "./paper/index.js";

const POOLS = new Map<string, readonly Learner[]>([
  ["default", DEFAULT_LEARNERS],
  ["paper", PAPER_LEARNERS],
  ["mljs", MLJS_LEARNERS],
  ["none", []],
]);

export const ALL_LEARNERS: readonly Learner[] = [...new Set([...POOLS.values()].flat())];

/** Reads a comma-separated list of pools and members. A member named twice joins once. */
export function learnersNamed(list: string): Learner[] {
  const chosen = list.split(",").flatMap((typed) => {
    const name = typed.trim().toLowerCase();
    const found = POOLS.get(name) ?? ALL_LEARNERS.find((learner) => learner.name === name);
    if (found) return found;
    const known = [...POOLS.keys(), ...ALL_LEARNERS.map((learner) => learner.name)];
    throw new InputError(
      `There is no member ${JSON.stringify(typed)}.${didYouMean(name, known)} Choose from: ${known.join(", ")}.`,
    );
  });
  return [...new Set(chosen)];
}
