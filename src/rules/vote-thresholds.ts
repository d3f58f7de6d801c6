import { didYouMean, InputError } from "../core/errors.js";
import type { Quorum, VoteRule } from "./rule.js";

/** As much of a pool as is known before it is trained. */
interface PoolOutline {
  encoding: { classes: readonly string[] };
  members: readonly unknown[];
}

/**
 * For each given class, how many members must disagree for a flag: the threshold L of an ensemble filter.
 * Majority and consensus are from Brodley and Friedl, "Identifying mislabeled training data", JAIR 11, 1999.
 */
export function voteThresholds(rule: VoteRule, { encoding: { classes }, members }: PoolOutline): Uint8Array {
  const refuse = (cause: string): never => {
    throw new InputError(`The rule ${JSON.stringify(rule.text)} does not suit this pool: ${cause}`);
  };
  for (const label of rule.byLabel.keys()) {
    if (!classes.includes(label)) refuse(`it has no class ${JSON.stringify(label)}.${didYouMean(label, classes)}`);
  }
  return Uint8Array.from(classes, (label) => {
    const votes = votesOf(rule.byLabel.get(label) ?? rule.quorum, members.length);
    return votes <= members.length ? votes : refuse(`it has ${members.length} members, fewer than ${votes}.`);
  });
}

/** The fewest votes that are more than half. */
export function majorityOf(members: number): number {
  return Math.floor(members / 2) + 1;
}

function votesOf(quorum: Quorum, members: number): number {
  if (quorum === "majority") return majorityOf(members);
  // The margin keeps 70% of 10 at 7, whichever way the product rounds.
  return "members" in quorum ? quorum.members : Math.ceil(quorum.share * members - 1e-9);
}
