import { argmax, tally } from "../core/arrays.js";
import type { Dataset } from "../data/batch.js";
import type { Profile, Scores } from "./types.js";

/** With fewer distinct examples than this, the pool cannot tell a class's wrong labels from its own ignorance. */
const FEWEST_EXAMPLES = 6;

export function countClasses(data: Dataset): Pick<Profile, "classCounts" | "rareClasses"> {
  const examples = Array.from({ length: data.classCount }, () => new Set<number>());
  for (let row = 0; row < data.rows; row++) {
    if (examples[data.y[row]].size < FEWEST_EXAMPLES) examples[data.y[row]].add(data.groups[row]);
  }
  return {
    classCounts: tally(data.y, data.classCount),
    rareClasses: Uint8Array.from(examples, (groups) => Number(groups.size < FEWEST_EXAMPLES)),
  };
}

/** The share of the listed rows on which the likeliest class is the given one. */
export function agreement(probabilities: Float32Array, data: Dataset, rows: Int32Array): number {
  const { classCount, y } = data;
  return rows.filter((row) => argmax(probabilities, row * classCount, classCount) === y[row]).length / rows.length;
}

/** `Profile.voteCounts`. */
export function countVotes({ votes, rows }: Scores, { y, classCount }: Dataset): Int32Array {
  const members = votes.length / rows;
  const counts = new Int32Array(classCount * (members + 1));
  for (let row = 0; row < rows; row++) {
    counts[y[row] * (members + 1) + votesAgainst(y[row], votes, row * members, members)]++;
  }
  return counts;
}

/** Counted on sign bits, since members disagree unpredictably. All are against an `UNKNOWN` label. */
export function votesAgainst(label: number, votes: Scores["votes"], start: number, members: number): number {
  let against = 0;
  for (let at = start, end = start + members; at < end; at++) against += (0 - (votes[at] ^ (label & 0xffff))) >>> 31;
  return against;
}
