import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { decodeReviewed, encodeReviewed } from "../../src/service/review/messages.js";

const stored = readFileSync(new URL("../fixtures/reviewed-1.json", import.meta.url));

test("a reviewed record of format 1 opens, and is written again byte for byte", () => {
  const [id, entry] = decodeReviewed(stored, "here");
  const review = { label: "b", isWrong: true, origin: "t.answers:0:7" };
  expect([id, entry]).toEqual(["t:2:41", { outcome: "passed", given: "a", share: 0.02, review }]);
  const verdict = {
    id,
    outcome: "passed",
    given: "a",
    suggested: "b",
    score: 0.125,
    rule: "auto",
    pool: "0123456789ab",
  };
  expect(encodeReviewed({ x: 9007199254740993n, label: "a" }, verdict, entry, review)).toBe(String(stored).trim());
});

test("one of a later format is refused", () => {
  const later = Buffer.from(String(stored).replace('"sieve_version":1', '"sieve_version":2'));
  expect(() => decodeReviewed(later, "t.reviewed:0:3")).toThrow(/t.reviewed:0:3 is not a reviewed record of version 1/);
});
