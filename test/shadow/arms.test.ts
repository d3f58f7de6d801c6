import { writeFileSync } from "node:fs";
import fc from "fast-check";
import { beforeAll, describe, expect, test } from "vitest";
import { Outcome } from "../../src/core/outcomes.js";
import { ObjectChunk } from "../../src/data/chunk.js";
import { parseNoise } from "../../src/noise/spec.js";
import { fitStreamNoise } from "../../src/noise/stream.js";
import { createShadow } from "../../src/pipeline/shadow/shadow.js";
import { summariseShadow } from "../../src/pipeline/shadow/summary.js";
import { createSieve } from "../../src/pipeline/sieve.js";
import { savePool } from "../../src/pool/file.js";
import { formatShadow } from "../../src/report/shadow-table.js";
import { createJudge } from "../../src/rules/judge.js";
import { parseRule } from "../../src/rules/rule.js";
import { labelsieve, scratch } from "../support/cli.js";
import { blobs, f1Of, flipped } from "../support/streams.js";
import { poolOf, tallyOf } from "./support.js";

const path = scratch();
const shares = [0.5, 0.3, 0.2];
const history = blobs({ rows: 600, shares });
const truth = blobs({ rows: 8000, shares, seed: 5 });
const stream = flipped(truth, 0.1);
const ARMS = ["auto", "votes:1", "majority", "budget:3%"];
const ATTRIBUTE_NOISE = "symmetric-uniform-attribute:0.3";
const sieve = await createSieve(await poolOf(history), parseRule("auto"));

const armsOf = async (...call) => summariseShadow(await tallyOf(sieve, ...call)).scenarios[0].arms;

describe("shadow arms", () => {
  test("count what each rule would do in production on the injected stream, and estimate its true F1", async () => {
    const encode = (rows) => sieve.encoder.encodeChunk(new ObjectChunk(rows, 0));
    const positions = Float64Array.from(stream.keys());
    const { records, changed } = fitStreamNoise(parseNoise("ncar:0.05"), sieve.pool, 7).apply(
      encode(stream),
      positions,
      "0",
    );
    const { labels } = encode(truth);
    const isWrong = [...records.labels].map((label, row) => label !== labels[row]);
    const verdicts = createJudge(sieve.pool, ARMS.map(parseRule)).judge(records, await sieve.scorer.score(records));
    const arms = await armsOf({ arm: ARMS, noise: ["ncar:0.05"], seed: 7 }, stream);
    expect(arms.map(({ arm }) => arm)).toEqual(ARMS);
    const f1s = verdicts.map(({ outcomes }, arm) => {
      const isFlagged = [...outcomes].map((outcome) => outcome === Outcome.flagged);
      const count = (flag, change) => isFlagged.filter((is, row) => is === flag && changed[row] === change).length;
      const counts = { tp: count(true, 1), fp: count(true, 0), fn: count(false, 1), tn: count(false, 0) };
      expect(arms[arm].fromInjection).toMatchObject(counts);
      expect(arms[arm].classes.reduce((total, { fromInjection }) => total + fromInjection.tp, 0)).toBe(counts.tp);
      return f1Of(isFlagged, isWrong);
    });
    for (const [arm, { estimated, versusProduction }] of [...arms.entries()].slice(1)) {
      expect(Math.abs(estimated.f1 - f1s[arm])).toBeLessThan(0.06);
      expect(versusProduction.low).toBeLessThan(f1s[arm] - f1s[0]);
      expect(versusProduction.high).toBeGreaterThan(f1s[arm] - f1s[0]);
    }
    expect(arms[3].versusProduction.verdict).toBe("worse");
  });

  test("give the same tallies for any batches, with a restart between them", async () => {
    const rows = stream.slice(0, 700);
    const options = {
      arm: [...ARMS, "challenger:auto"],
      noise: ["ncar:0.1", ATTRIBUTE_NOISE],
      challenger: sieve.pool,
      shadowSample: 0.7,
    };
    const whole = await tallyOf(sieve, options, rows);
    const isSame = async (cuts) => {
      const parts = await tallyOf(sieve, options, rows, { cuts: cuts.sort((a, b) => a - b) });
      expect(parts.trials).toEqual(whole.trials);
      for (const [at, value] of parts.anchors.entries()) expect(value).toBeCloseTo(whole.anchors[at], 9);
    };
    await fc.assert(fc.asyncProperty(fc.array(fc.nat(700), { minLength: 1, maxLength: 4 }), isSame), {
      seed: 1,
      numRuns: 8,
    });
    expect((await tallyOf(sieve, options, rows, { lane: "1" })).trials).not.toEqual(whole.trials);
    expect((await tallyOf(sieve, { ...options, seed: 1 }, rows)).trials).not.toEqual(whole.trials);
  });

  test("estimate the same real noise from a stream that is sorted by label", async () => {
    const sorted = stream.toSorted((a, b) => a.label.localeCompare(b.label));
    const { realNoise, records } = summariseShadow(await tallyOf(sieve, { arm: ARMS }, sorted));
    expect(records).toBe(stream.length);
    expect(Math.abs(realNoise.estimate - 0.1)).toBeLessThan(0.015);
  });

  test("evaluate only the sample", async () => {
    const { records } = summariseShadow(await tallyOf(sieve, { arm: ARMS, shadowSample: 0.25 }, stream));
    expect(Math.abs(records - 2000)).toBeLessThan(120);
  });

  test("leave out records that cannot be judged, and those that came while features had drifted", async () => {
    const odd = [{ x0: 1 }, { ...stream[0], label: "stray" }, { label: "a" }, "text"];
    expect(summariseShadow(await tallyOf(sieve, { arm: ARMS }, [...odd, ...stream.slice(0, 50)])).records).toBe(50);
    const drifted = stream.slice(0, 3000).map((row) => ({ ...row, x0: row.x0 * 100 }));
    expect(summariseShadow(await tallyOf(sieve, { arm: ARMS }, drifted)).records).toBeLessThan(1000);
  });

  test("score again under attribute noise, which changes no label", async () => {
    const options = { arm: ["majority"], noise: ["ncar:0", "symmetric-uniform-attribute:0.04"] };
    const [plain, blurred] = summariseShadow(await tallyOf(sieve, options, truth)).scenarios;
    expect(blurred.injected).toBe(0);
    expect(blurred.arms[1].untouchedFlagRate).toBeGreaterThan(plain.arms[1].untouchedFlagRate + 0.005);
  });

  test.each([
    [{ arm: ["votes:99"] }, /votes:99/],
    [{ arm: ["challenger:auto"] }, /--challenger POOL/],
    [{ noise: ["nacr:0.1"] }, /Did you mean/],
    [{ arm: ["auto"], shadowSample: 0 }, /above 0/],
    [{ arm: Array.from({ length: 31 }, (_, at) => `budget:${at + 1}%`) }, /takes 30 arms/],
  ])("refuse %j at once", async (options, message) => {
    await expect(createShadow(sieve, options)).rejects.toMatchObject({
      name: "InputError",
      message: expect.stringMatching(message),
    });
  });
});

describe("a challenger pool", () => {
  test("that is production's twin under other codes sees the same noise", async () => {
    const { encoding } = sieve.pool;
    const twin = { ...sieve.pool, encoding: { ...encoding, annotator: "who" } };
    const tally = await tallyOf(
      sieve,
      { challenger: twin, noise: ["ncar:0.2", ATTRIBUTE_NOISE] },
      stream.slice(0, 1500),
    );
    for (const { arms } of summariseShadow(tally).scenarios) {
      expect(arms[1]).toMatchObject({ arm: "challenger:auto", fromInjection: arms[0].fromInjection });
      expect(arms[1].versusProduction.difference).toBe(0);
    }
  });

  test("with more columns and another class wins, though production's pool judges the anchors", async () => {
    const weak = await createSieve(await poolOf(history, { ignore: ["x1", "x2"] }), parseRule("auto"));
    const extra = blobs({ rows: 60, shares: [0, 0, 0, 1], names: ["", "", "", "0 first"] });
    const challenger = await poolOf([...history, ...extra]);
    const [, arm] = summariseShadow(await tallyOf(weak, { challenger }, stream)).scenarios[0].arms;
    expect(arm.versusProduction.verdict).toBe("better");
  });

  test("of another label column is refused", async () => {
    const challenger = { ...sieve.pool, encoding: { ...sieve.pool.encoding, label: "other" } };
    await expect(createShadow(sieve, { challenger })).rejects.toThrow(/judges the column "other"/);
  });
});

test("a label cannot drive the terminal through the shadow table", async () => {
  const tally = await tallyOf(sieve, { arm: ["majority"] }, stream.slice(0, 100));
  const text = formatShadow(summariseShadow({ ...tally, plan: { ...tally.plan, classes: ["\u001b[2J", "b", "c"] } }));
  expect(text).toContain("\\u001b[2J");
  expect(text).not.toContain("\u001b");
});

describe("filter", () => {
  const filter = (...flags) => labelsieve(["filter", path("in.jsonl"), "--pool", path("a.pool"), ...flags]);

  beforeAll(async () => {
    await savePool(sieve.pool, path("a.pool"));
    writeFileSync(
      path("in.jsonl"),
      stream
        .slice(0, 1500)
        .map((row) => JSON.stringify(row))
        .join("\n"),
    );
  });

  test("writes the same bytes with a shadow test as without, and names each figure's source", () => {
    const shadowed = filter(
      "--arm",
      "majority",
      "--noise",
      "ncar:0.4",
      "--noise",
      ATTRIBUTE_NOISE,
      "--challenger",
      path("a.pool"),
    );
    expect(shadowed.status).toBe(0);
    expect(shadowed.stdout).toBe(filter().stdout);
    expect(shadowed.stderr).toMatch(
      /Under ncar:0.4, from injection[\s\S]*estimated by the model[\s\S]*challenger:auto.*too early/,
    );
  });

  test("names a column that only the challenger reads and the table lacks", async () => {
    await savePool(await poolOf(history.map((row, at) => ({ ...row, depth: Math.sin(at) }))), path("b.pool"));
    expect(filter("--challenger", path("b.pool"))).toMatchObject({
      status: 2,
      stderr: expect.stringContaining('"depth"'),
    });
  });
});
