import { Draws, drawKey } from "../../noise/draws.js";

/** On a sampled record's message: the share that it was drawn at, so that recall can be measured when that changes. */
export const SHARE_HEADER = "sieve_review_share";

/** Picks a share of records at random. The choice depends only on the seed and a record's place, so a replay repeats it. */
export function createDraw(
  share: number,
  seed: string | number,
  partition: number,
): (positions: ArrayLike<number>) => (row: number) => boolean {
  const key = drawKey(`review:${seed}:${partition}`);
  return (positions) => {
    const draws = Draws.of(key, positions);
    return (row) => draws.uniform(row) < share;
  };
}
