import { appendFileSync, copyFileSync } from "node:fs";
import { expect, test } from "vitest";
import { Journal } from "../../src/experiment/journal.js";
import { scratch } from "../support/cli.js";

const path = scratch();

test("a journal of format 1 opens, and a line of a later format is passed over", async () => {
  copyFileSync(new URL("../fixtures/experiment/progress-1.jsonl", import.meta.url), path("old.jsonl"));
  const journal = await Journal.open(path("old.jsonl"));
  expect(journal.find(["fold", 0])).toEqual([3, 14]);
  expect(journal.find(["fold", 1])).toBeUndefined();
});

test("a line that was cut short costs only itself", async () => {
  (await Journal.open(path("cut.jsonl"))).record("first", 1);
  appendFileSync(path("cut.jsonl"), '{"format":1,"key":"abc","res');
  (await Journal.open(path("cut.jsonl"))).record("second", 2);
  const journal = await Journal.open(path("cut.jsonl"));
  expect(["first", "second", "third"].map((inputs) => journal.find(inputs))).toEqual([1, 2, undefined]);
  expect(journal.reused).toBe(2);
});
