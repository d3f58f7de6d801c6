import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { range, sum, tally } from "../../src/core/arrays.js";
import { Reason } from "../../src/core/outcomes.js";
import { takeDataset, UNKNOWN } from "../../src/data/batch.js";
import { describeNoise, listNoises, listParts } from "../../src/noise/describe.js";
import { Draws, drawKey } from "../../src/noise/draws.js";
import { parseNoise } from "../../src/noise/spec.js";
import { fitStreamNoise } from "../../src/noise/stream.js";
import { sampleReference } from "../../src/pool/reference.js";
import { blobs, corrupt, offsets, recordsOf, referenceOf, specFor } from "./support.js";

const models = listNoises();
const calibration = { transition: Float64Array.of(0.9, 0.1, 0, 0.05, 0.8, 0.15, 0.1, 0.1, 0.8) };
const small = { ...blobs([30, 20, 14], 3, "small"), calibration };
const takesLevel = ({ parameters }) => parameters.some(({ name }) => name.startsWith("level"));
const flips = (clean, noisy) => [
  ...tally(
    clean.reference.y.filter((_, row) => noisy.changed[row]),
    clean.classCounts.length,
  ),
];

describe.each(models)("$id", (model) => {
  test("marks exactly what it changes, keeps gaps and its input, and repeats for a seed", () => {
    const gaps = fc.uniqueArray(fc.nat(small.reference.x.length - 1), { maxLength: 12 });
    const level = fc.double({ min: 0.01, max: 0.3, noNaN: true });
    const property = (mode, share, seed, cells) => {
      const x = small.reference.x.map((value, cell) => (cells.includes(cell) ? Number.NaN : value));
      const clean = { ...small, reference: { ...small.reference, x } };
      const before = structuredClone(clean.reference);
      const spec = specFor(model, share, { hidden: 2 });
      const noisy = corrupt(mode, spec, clean, seed);
      expect(clean.reference).toEqual(before);
      expect(corrupt(mode, spec, { ...clean, reference: before }, seed)).toEqual(noisy);
      expect([...noisy.changed]).toEqual([...before.y].map((label, row) => Number(label !== noisy.y[row])));
      expect(noisy.y.every((label) => label >= 0 && label < 3)).toBe(true);
      expect([...noisy.x].map(Number.isFinite)).toEqual([...x].map(Number.isFinite));
      const touched = [...range(before.rows)].map((row) =>
        Number([0, 1, 2].some((at) => !Object.is(noisy.x[3 * row + at], x[3 * row + at]))),
      );
      expect([...(noisy.touched ?? new Uint8Array(before.rows))]).toEqual(touched);
      expect(noisy.selected.every((mark, row) => mark >= noisy.changed[row] && mark >= touched[row])).toBe(true);
      if (model.type === "attribute") expect(sum(noisy.changed)).toBe(0);
    };
    for (const mode of ["batch", "stream"]) {
      fc.assert(fc.property(fc.constant(mode), level, fc.nat(), gaps, property), { seed: 1, numRuns: 3 });
    }
  });

  test("gives a stream's records the same noise in any batches and order", () => {
    const noise = fitStreamNoise(specFor(model, 0.3, { hidden: 2 }), small, 5);
    const { reference: data } = blobs([30, 20, 14], 3, "later");
    const identities = offsets(data.rows, 2 ** 40);
    const whole = noise.apply(recordsOf(data), identities, 2).records;
    const property = (rows) => {
      const part = noise.apply(
        recordsOf(takeDataset(data, rows)),
        Float64Array.from(rows, (row) => identities[row]),
        2,
      ).records;
      const expected = takeDataset({ ...data, x: whole.x, y: whole.labels }, rows);
      expect([part.labels, part.x]).toEqual([expected.y, expected.x]);
    };
    fc.assert(fc.property(fc.shuffledSubarray([...range(data.rows)]), property), {
      seed: 2,
      numRuns: 4,
      examples: [[[]]],
    });
  });

  test("passes over rejected records and unknown labels", () => {
    const records = recordsOf({
      ...small.reference,
      y: small.reference.y.map((label, row) => (row % 2 ? UNKNOWN : label)),
    });
    for (let row = 0; row < records.rows; row += 2) records.faults[row] = Reason["no-features"];
    const noisy = fitStreamNoise(specFor(model, 0.3, { hidden: 2 }), small, 1).apply(records, offsets(records.rows), 0);
    expect(noisy.records).toEqual(records);
    expect([sum(noisy.skipped), sum(noisy.selected), sum(noisy.dropped ?? [])]).toEqual([records.rows, 0, 0]);
  });

  if (takesLevel(model)) {
    test("changes nothing at level 0", () => {
      for (const mode of ["batch", "stream"]) {
        const noisy = corrupt(mode, specFor(model, 0, { hidden: 2 }), small, 1);
        expect([noisy.y, noisy.x, sum(noisy.dropped ?? [])]).toEqual([small.reference.y, small.reference.x, 0]);
      }
    });
  }
});

test("any selection composes with any disruption, or says why not", () => {
  const [selections, disruptions] = ["selection", "disruption"].map((role) =>
    listParts().filter((part) => part.role === role),
  );
  const refusals = new Set();
  for (const { name: selection } of selections) {
    for (const { name: disruption } of disruptions) {
      try {
        const spec = specFor(describeNoise(`${selection}+${disruption}`), 0.2, { hidden: 1 });
        const noisy = corrupt((selection + disruption).length % 2 ? "batch" : "stream", spec, small, 1);
        expect(noisy.y.every((label) => label >= 0 && label < 3) && noisy.x.every(Number.isFinite)).toBe(true);
      } catch (error) {
        expect(error.name, `${selection}+${disruption}: ${error.stack}`).toBe("InputError");
        refusals.add(
          /selects single cells|needs matrix\(transition\)|needs a disruption of labels/.exec(error.message)?.[0] ??
            error.message,
        );
      }
    }
  }
  expect([...refusals].sort()).toEqual([
    "needs a disruption of labels",
    "needs matrix(transition)",
    "selects single cells",
  ]);
});

describe("the rate on records that the fit never saw", () => {
  const training = blobs([5000, 2500, 500], 6, "training");
  const pool = { ...training, reference: sampleReference(training.reference, 1) };
  const { reference: later } = blobs([6250, 3125, 625], 6, "later");
  const calibrated = models.filter(({ composition }) => /^(weighted|ranked)/.test(composition));

  test.each(calibrated)("$id", (model) => {
    const level = 0.15;
    const { selected } = fitStreamNoise(specFor(model, level), pool, 1).apply(recordsOf(later), offsets(later.rows), 0);
    // Three standard errors, of the calibration on half the reference and of the stream itself.
    const tolerance = 3 * Math.sqrt(level * (1 - level) * (2 / pool.reference.rows + 1 / later.rows));
    expect(Math.abs(sum(selected) / later.rows - level)).toBeLessThan(tolerance);
  });

  test("a wide table, whose reference an SVM separates perfectly", () => {
    const wide = blobs([200, 200], 300, "wide");
    const { reference: unseen } = blobs([1000, 1000], 300, "wide later");
    const rateOf = (text) =>
      sum(fitStreamNoise(parseNoise(text), wide, 1).apply(recordsOf(unseen), offsets(2000), 0).changed) / 2000;
    expect(Math.abs(rateOf("ranked(near)+matrix(other):0.1") - 0.1)).toBeLessThan(0.065);
    expect(rateOf("ranked(near)+matrix(other):0.1:holdout=0")).toBeGreaterThan(0.2);
  });
});

describe("ncar, nar, nar-ratio and observed", () => {
  const table = blobs([800, 200], 1, "two classes");
  const batchFlips = (text, clean = table) => flips(clean, corrupt("batch", parseNoise(text), clean, 1));

  test("nar-ratio gives the counts of the paper's example", () => {
    expect(["1:1", "9:1", "1:9"].map((ratio) => batchFlips(`nar-ratio:0.1:ratio=${ratio}`))).toEqual([
      [50, 50],
      [10, 90],
      [90, 10],
    ]);
    expect(batchFlips("nar-ratio:0.1:ratio=9:1:minority=a")).toEqual([90, 10]);
  });

  test("nar-ratio refuses more flips than a class has rows", () => {
    for (const mode of ["batch", "stream"]) {
      expect(() => corrupt(mode, parseNoise("nar-ratio:0.3:ratio=9:1"), table, 1)).toThrow(
        '270 flips in the class "b", which has 200 rows',
      );
    }
  });

  test("nar takes rates in order, by name or as a matrix", () => {
    for (const text of ["nar:0.05,0.3", "nar:b=30%,*=5%", "nar:matrix=0.95,0.05/0.3,0.7", "nar:0.3,0.05:order=b,a"]) {
      expect(batchFlips(text), text).toEqual([40, 60]);
    }
  });

  test("observed replays a transition matrix, at its own rate or scaled", () => {
    const observed = { ...table, calibration: { transition: Float64Array.of(0.95, 0.05, 0.3, 0.7) } };
    expect([batchFlips("observed", observed), batchFlips("observed:0.2", observed)]).toEqual([
      [40, 60],
      [80, 120],
    ]);
  });

  test("a stream takes class sizes from the counts, not from the sample", () => {
    const pool = { ...blobs([50, 50], 1, "sample"), classCounts: Int32Array.of(8000, 2000) };
    const { reference: data } = blobs([80_000, 20_000], 1, "stream");
    const noisy = fitStreamNoise(parseNoise("nar-ratio:0.1:ratio=9:1"), pool, 1).apply(
      recordsOf(data),
      offsets(data.rows),
      0,
    );
    const [majority, minority] = flips({ ...pool, reference: data }, noisy);
    expect(Math.abs(majority - 1000)).toBeLessThan(110);
    expect(Math.abs(minority - 9000)).toBeLessThan(250);
  });

  test("exact keeps a stream's count within 1 of its share, across batches", () => {
    const noise = fitStreamNoise(parseNoise("ncar:0.137:exact=true"), table, 1);
    let count = 0;
    for (let first = 0; first < 1000; first += 10) {
      const rows = range(10).map((row) => first + row);
      count += sum(noise.apply(recordsOf(takeDataset(table.reference, rows)), offsets(10, first), 0).changed);
      expect(Math.abs(count - 0.137 * (first + 10))).toBeLessThanOrEqual(1);
    }
  });
});

test("exchange keeps the class sizes", () => {
  const property = (level, seed) => {
    expect(tally(corrupt("batch", parseNoise(`sym_exc_ln:${level}`), small, seed).y, 3)).toEqual(small.classCounts);
  };
  fc.assert(fc.property(fc.double({ min: 0, max: 1, noNaN: true }), fc.nat(), property), { seed: 3 });
});

test("numeric labels are ordered by value, and the ends of a scale need not be neighbours", () => {
  const ratings = referenceOf([[0], [0], [0], [0]], ["1", "2", "9", "10"]);
  const after = (text) =>
    [...corrupt("batch", parseNoise(text), ratings, 1).y].map((label) => ratings.encoding.classes[label]);
  expect(after("sym_nexc_ln:1")).toEqual(["2", "9", "10", "1"]);
  expect(after("sym_adj_ln:1:wrap=false")).toEqual(["2", expect.any(String), expect.any(String), "9"]);
});

test("imported members see attribute noise in the table's own units", () => {
  const columns = [{ kind: "number", name: "year", offset: 2000 }];
  const clean = referenceOf([[1], [2], [3], [4]], ["a", "b", "a", "b"], columns);
  clean.encoding.carried = [
    { kind: "number", name: "vendor_score" },
    { kind: "number", name: "year" },
  ];
  clean.reference.carried = Float64Array.of(0.1, 2001, 0.2, 2002, 0.3, 2003, 0.4, 2004);
  const { records } = corrupt("stream", parseNoise("sym_uni_an:1"), clean, 1);
  expect([...records.carried]).toEqual([0.1, 0.2, 0.3, 0.4].flatMap((score, row) => [score, 2000 + records.x[row]]));
});

test("draws are uniform, and independent across offsets, slots, branches and lanes", () => {
  const count = 40_000;
  const draws = Draws.of(drawKey("1/0"), offsets(count + 1));
  const partners = {
    offset: (row) => draws.uniform(row + 1),
    slot: (row) => draws.uniform(row, 1),
    branch: (
      (other) => (row) =>
        other.uniform(row)
    )(draws.branch(0)),
    lane: (
      (other) => (row) =>
        other.uniform(row)
    )(Draws.of(drawKey("1/1"), offsets(count))),
    highWord: (
      (other) => (row) =>
        other.uniform(row)
    )(Draws.of(drawKey("1/0"), offsets(count, 2 ** 32))),
  };
  for (const [name, partner] of Object.entries(partners)) {
    const cells = tally(
      range(count).map((row) => 10 * draws.below(10, row) + Math.floor(10 * partner(row))),
      100,
    );
    const chiSquare = sum([...cells].map((seen) => (seen - count / 100) ** 2 / (count / 100)));
    // The 0.1% tail of 99 degrees of freedom.
    expect(chiSquare, name).toBeLessThan(148.2);
  }
});

test("a reference is bounded, in proportion, and holds every class", () => {
  const { reference: long } = blobs([18_000, 1_997, 3], 2, "long");
  expect([...tally(sampleReference(long, 1).y, 3)]).toEqual([3600, 399, 2]);
  expect(sampleReference(long, 1)).toEqual(sampleReference(long, 1));
  expect(sampleReference(blobs([200, 200], 2000, "wide").reference, 1).x.byteLength).toBeLessThan(1.1e6);
});
