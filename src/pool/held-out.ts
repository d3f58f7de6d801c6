import { putRows, range, takeRows } from "../core/arrays.js";
import { InputError } from "../core/errors.js";
import type { Dataset } from "../data/batch.js";
import { calibrate } from "./calibrate.js";
import { agreement, countVotes } from "./profile.js";
import { combine } from "./scorer.js";
import type { Profile, Scores } from "./types.js";

/** A member's probabilities for the training rows. */
export interface Opinion {
  name: string;
  heldOut: Float32Array;
  /** 1 for a row that a pretrained member learnt from. Its opinion of such a row is worth nothing. */
  seen?: Uint8Array;
}

export type Weighing = Pick<Profile, "members" | "calibration" | "accuracy" | "hasSkill" | "voteCounts"> & {
  scores: Scores;
};

const FEWEST_UNSEEN_ROWS = 30;

/** Calibrates the stack, grades the members and scores the training rows, each on opinions that are truly held out. */
export function weigh(opinions: readonly Opinion[], data: Dataset): Weighing {
  const unseenBy = (members: readonly Opinion[]) =>
    range(data.rows).filter((row) => !members.some(({ seen }) => seen?.[row]));
  const unseen = unseenBy(opinions);
  if (unseen.length < Math.min(FEWEST_UNSEEN_ROWS, data.rows)) {
    const names = opinions.filter(({ seen }) => seen?.includes(1)).map(({ name }) => name);
    throw new InputError(
      `Only ${unseen.length} of the ${data.rows} rows are new to ${names.join(" and ")}. A pretrained member is weighed on ` +
        `rows that it never saw: give a table with at least ${FEWEST_UNSEEN_ROWS} of those.`,
    );
  }
  const rowsOf = (matrix: Float32Array) =>
    unseen.length < data.rows ? takeRows(matrix, data.classCount, unseen) : matrix;
  const { calibration, hasSkill } = calibrate(
    opinions.map(({ heldOut }) => rowsOf(heldOut)),
    takeRows(data.y, 1, unseen),
    data.classCount,
  );
  const scores = combine(
    unseen.length < data.rows ? withoutSeenRows(opinions, data) : opinions.map(({ heldOut }) => heldOut),
    calibration,
  );
  return {
    members: opinions.map((opinion) => ({
      name: opinion.name,
      accuracy: agreement(opinion.heldOut, data, unseenBy([opinion])),
    })),
    calibration,
    hasSkill,
    accuracy: agreement(scores.posterior, data, range(data.rows)),
    voteCounts: countVotes(scores, data),
    scores,
  };
}

/** On a row that a member has seen, the stack of the members that saw none answers in its place. */
function withoutSeenRows(opinions: readonly Opinion[], data: Dataset): Float32Array[] {
  const { classCount } = data;
  const others = opinions.filter(({ seen }) => !seen?.includes(1)).map(({ heldOut }) => heldOut);
  const standIn =
    others.length > 0
      ? combine(others, calibrate(others, data.y, classCount).calibration).posterior
      : new Float32Array(data.rows * classCount).fill(1 / classCount);
  return opinions.map(({ heldOut, seen }) => {
    const rows = range(data.rows).filter((row) => seen?.[row]);
    const mended = heldOut.slice();
    putRows(mended, classCount, rows, takeRows(standIn, classCount, rows));
    return mended;
  });
}
