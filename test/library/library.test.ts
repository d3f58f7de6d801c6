import { spawnSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import {
  asyncScheduler,
  concat,
  firstValueFrom,
  from,
  lastValueFrom,
  NEVER,
  of,
  scheduled,
  throwError,
  toArray,
} from "rxjs";
import { describe, expect, test } from "vitest";
import { audit, filter, InputError, inject, load, save, sieve, train } from "../../src/index.js";
import { scratch } from "../support/cli.js";
import { blobs, f1Of, flipped } from "../support/streams.js";

const path = scratch();
const notices = [];
const history = blobs({ rows: 400 }).map((row) => ({ ...row, constant: 1 }));
const pool = await train(history, { label: "label", threads: 1, onNotice: (text) => notices.push(text) });
const incoming = flipped(blobs({ rows: 5000, seed: 5 }), 0.1);
const all = (records, options) => lastValueFrom(records.pipe(sieve(pool, options), toArray()));
const readLines = (file) =>
  readFileSync(file, "utf8")
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));

test("train tells of a column that it left out, and its pool survives saving", async () => {
  expect(notices.join()).toContain("constant");
  await save(pool, path("saved.pool"));
  expect((await load(path("saved.pool"))).version).toBe(pool.version);
});

describe("the sieve operator", () => {
  test("gives each record its verdict, in order, as filter does", async () => {
    const verdicts = await all(from(incoming));
    expect(verdicts.every(({ record }, at) => record === incoming[at])).toBe(true);
    await filter(incoming, pool, { out: path("judged.jsonl") });
    expect(verdicts.map(({ outcome }) => outcome).join()).toBe(
      readLines(path("judged.jsonl"))
        .map((row) => row.sieve_outcome)
        .join(),
    );
    const isFlagged = verdicts.map(({ outcome }) => outcome === "flagged");
    expect(
      f1Of(
        isFlagged,
        incoming.map((row) => row.sieve_changed),
      ),
    ).toBeGreaterThan(0.85);
  });

  test("gives the same verdicts whether records come at once or one by one", async () => {
    const some = incoming.slice(0, 100);
    let batches = 0;
    expect(await all(scheduled(some, asyncScheduler), { onStatus: () => batches++ })).toEqual(await all(from(some)));
    expect(batches).toBeGreaterThan(10);
  });

  test("does not hold a record back for others to arrive", async () => {
    const verdict = await firstValueFrom(concat(of({ x0: 3, x1: 0, label: "b" }), NEVER).pipe(sieve(pool)));
    expect(verdict).toMatchObject({ outcome: "flagged", given: "b", suggested: "a" });
    expect(Object.keys(verdict.votes)).toEqual(pool.members.map(({ name }) => name));
  });

  test("rejects what is no labelled record, and goes on", async () => {
    const verdicts = await all(of(null, "text", { x0: 1 }, { x0: 3, x1: 0, label: "a" }));
    expect(verdicts.map(({ reason }) => reason)).toEqual(["undecodable", "undecodable", "missing-label", "none"]);
    expect(verdicts[2].detail).toContain("label");
  });

  test("passes on the source's error after the verdicts on its earlier records", async () => {
    const seen = [];
    const failing = concat(
      from(incoming.slice(0, 3)),
      throwError(() => new Error("feed down")),
    );
    await expect(failing.pipe(sieve(pool)).forEach((verdict) => void seen.push(verdict))).rejects.toThrow("feed down");
    expect(seen).toHaveLength(3);
  });

  test("refuses a bad rule before any record comes", async () => {
    expect(() => sieve(pool, { rule: "autto" })).toThrow(InputError);
    await expect(all(NEVER, { rule: "votes:60" })).rejects.toThrow("does not suit this pool");
  });
});

test("audit ranks the rows that inject changed", async () => {
  await inject(history, { label: "label", noise: "ncar:0.1", out: path("noisy.jsonl") });
  const rows = readLines(path("noisy.jsonl"));
  const { summary, flagged, verdictAt } = await audit(path("noisy.jsonl"), { label: "label", threads: 1 });
  expect(flagged).toHaveLength(summary.flagged);
  expect(flagged.slice(0, 15).filter((row) => rows[row].sieve_changed).length).toBeGreaterThanOrEqual(14);
  expect(verdictAt(flagged[0]).score).toBeGreaterThan(verdictAt(flagged.at(-1)).score);
  expect(() => verdictAt(400)).toThrow("no row 400");
});

test("filter does not overwrite its input", async () => {
  writeFileSync(path("in.jsonl"), JSON.stringify(history[0]));
  await expect(filter(path("in.jsonl"), pool, { out: path("in.jsonl") })).rejects.toThrow(InputError);
});

test("importing the library loads no Kafka client and leaves nothing running", () => {
  const program = `
    import { createRequire } from "node:module";
    await import(${JSON.stringify(new URL("../../dist/index.js", import.meta.url))});
    await new Promise(setImmediate);
    const loaded = Object.keys(createRequire(import.meta.url).cache);
    const running = process.getActiveResourcesInfo().filter((kind) => /TCP|UDP|Timeout|Port/.test(kind));
    console.log(JSON.stringify([running, ["rxjs", "kafkajs", "prom-client"].filter((name) => loaded.join().includes(name))]));`;
  const { stdout } = spawnSync(process.execPath, ["--input-type=module", "-e", program], { encoding: "utf8" });
  expect(JSON.parse(stdout)).toEqual([[], ["rxjs"]]);
});

describe("a call from plain JavaScript", () => {
  const out = path("plain.csv");

  test.each([
    [/label is missing/, () => train(history)],
    [/label is missing/, () => audit(history, {})],
    [/out is missing/, () => filter(history, pool, {})],
    [/noise is missing/, () => inject(history, { label: "label", out })],
    [/ignore takes an array/, () => train(history, { label: "label", ignore: "x0" })],
    [/members takes names/, () => train(history, { label: "label", members: ["knn"] })],
    [/keep takes/, () => filter(history, pool, { out, keep: "flagged" })],
    [/not a pool/, () => filter(history, "model.pool", { out })],
    [/not a pool/, () => lastValueFrom(of({}).pipe(sieve(Promise.resolve(pool))))],
    [/no row/, () => audit([], { label: "label" })],
  ])("is refused with %s", async (cause, call) => {
    const error = await call().catch((thrown) => thrown);
    expect(error).toBeInstanceOf(InputError);
    expect(error.message).toMatch(cause);
  });

  test("may give the level apart, as the command does", async () => {
    const settings = { label: "label", out, seed: 1 };
    expect(await inject(history, { ...settings, noise: "nar-ratio:ratio=9:1", level: 0.1 })).toEqual(
      await inject(history, { ...settings, noise: "nar-ratio:0.1:ratio=9:1" }),
    );
  });
});
