import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { loadPool } from "../../src/pool/file.js";
import { rowsOfCsv } from "../support/streams.js";
import { fixture, judgeRows, openLane, SAVED_AT } from "./stream-fixture.js";

const pool = await loadPool(fixture("small.pool"));
const rows = rowsOfCsv(readFileSync(fixture("next.csv"), "utf8"));
const expected = JSON.parse(readFileSync(fixture("expected.json"), "utf8"));

test("a pool and a stream state of format 1 open, and give the verdicts that they gave when saved", async () => {
  const lane = await openLane(pool, readFileSync(fixture("lane.state")));
  expect(await judgeRows(lane, rows, SAVED_AT)).toEqual(expected);
  expect(expected.verdicts.join()).toMatch(/new-class[\s\S]*drift|drift[\s\S]*new-class/);
});

test("without the state, the same records get other verdicts", async () => {
  const { verdicts } = await judgeRows(await openLane(pool), rows, SAVED_AT);
  expect(verdicts).not.toEqual(expected.verdicts);
  expect(verdicts.join()).not.toContain("new-class");
});
