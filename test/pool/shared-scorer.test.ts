import { setTimeout as pause } from "node:timers/promises";
import { expect, test } from "vitest";
import { train } from "../../src/index.js";
import { createScorer } from "../../src/pool/scorer.js";
import { SharedScorer } from "../../src/pool/shared-scorer.js";
import { blobs } from "../support/streams.js";

test("a helper thread takes two batches, gives the same scores, and leaves the rest to this one", async () => {
  const pool = await train(blobs({ rows: 200 }), { label: "label", threads: 1 });
  const scorer = await createScorer(pool);
  const expected = await scorer.score(pool.reference);
  let scoredHere = 0;
  const local = {
    score(features) {
      scoredHere++;
      return scorer.score(features);
    },
  };
  const shared = new SharedScorer(pool, local, 1, 0);
  try {
    do {
      await pause(20);
      scoredHere = 0;
      await shared.score(pool.reference);
    } while (scoredHere > 0);
    const results = await Promise.all([1, 2, 3].map(() => shared.score(pool.reference)));
    expect(results).toEqual([expected, expected, expected]);
    expect(scoredHere).toBe(1);
  } finally {
    await shared.close();
  }
});
