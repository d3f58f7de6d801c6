/**
 * Writes test/fixtures/stream-1: a small pool, a lane's saved state, the records that follow and their verdicts.
 * Once a release has written this format, the fixture must keep passing: give a new format a folder of its own.
 */
import { mkdirSync, writeFileSync } from "node:fs";
import { save, train } from "../src/index.js";
import { fixture, judgeRows, openLane, SAVED_AT } from "../test/pipeline/stream-fixture.js";
import { blobs, csvOf, flipped } from "../test/support/streams.js";

const draw = (rows: number, seed: number) => blobs({ rows, seed, shares: [0.5, 0.3, 0.2], gap: 4, features: 3 });
const pool = await train(draw(90, 1), { label: "label" });
// When the state is saved, a new class is one arrival short and a drift has begun that is not yet detected.
const stream = flipped(draw(SAVED_AT + 300, 2), 0.1).map(({ sieve_changed: _, ...row }, at) => ({
  ...row,
  x0: at >= SAVED_AT - 100 ? "" : row.x0,
  label: at % 240 === 100 ? "fresh" : row.label,
}));
const lane = await openLane(pool);
await judgeRows(lane, stream.slice(0, SAVED_AT), 0);

mkdirSync(fixture(""), { recursive: true });
await save(pool, fixture("small.pool"));
writeFileSync(fixture("lane.state"), lane.save());
writeFileSync(fixture("next.csv"), csvOf(stream.slice(SAVED_AT)));
writeFileSync(
  fixture("expected.json"),
  JSON.stringify(await judgeRows(lane, stream.slice(SAVED_AT), SAVED_AT), null, 1),
);
