import { setImmediate as settled } from "node:timers/promises";
import { lastValueFrom } from "rxjs";
import { expect, test } from "vitest";
import { pull } from "../../src/pipeline/pull.js";
import { originOf, verdictId } from "../../src/pipeline/verdict-id.js";

function endless() {
  const seen = { read: 0, isClosed: false };
  function* items() {
    try {
      for (;;) yield { number: seen.read++ };
    } finally {
      seen.isClosed = true;
    }
  }
  return { seen, items: items() };
}

test("reads no further than its window until an item is acked, and closes its input on unsubscribing", async () => {
  const { seen, items } = endless();
  const received = [];
  const subscription = pull(items, 3).subscribe((item) => received.push(item));
  await settled();
  expect(seen.read).toBe(3);
  received[0].ack();
  await settled();
  expect(received.map(({ number }) => number)).toEqual([0, 1, 2, 3]);
  subscription.unsubscribe();
  await settled();
  expect(seen).toEqual({ read: 4, isClosed: true });
});

test("a failure to read reaches the error channel", async () => {
  function* failing() {
    yield {};
    throw new Error("disk gone");
  }
  await expect(lastValueFrom(pull(failing()))).rejects.toThrow("disk gone");
});

test("a verdict id gives back its origin", () => {
  const origin = { topic: "c:/labels.csv", partition: 12, offset: 2 ** 53 - 1 };
  expect(originOf(verdictId(origin))).toEqual(origin);
  expect(originOf("labels:7")).toBeUndefined();
});

test("an item fills the window by its weight", async () => {
  const received = [];
  const items = [0.25, 0.25, 1, 0.25, 0.25, 1, 1].map((weight) => ({ weight }));
  pull(items, 2).subscribe((item) => received.push(item));
  await settled();
  expect(received).toHaveLength(5);
  received[0].ack();
  await settled();
  expect(received).toHaveLength(6);
  received[1].ack();
  await settled();
  expect(received).toHaveLength(6);
});
