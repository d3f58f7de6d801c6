import { describe, expect, test } from "vitest";
import { LIMITS } from "../../src/core/limits.js";
import { createRandom, shuffle } from "../../src/core/random.js";

import { tableOfRows } from "../../src/data/table.js";
import { labelledRows, readTrainingData } from "../../src/data/training.js";

/** A table sorted by label, with one ordinary feature and the given columns. */
function rowsWith(columns, count = 200) {
  const random = createRandom(3);
  return Array.from({ length: count }, (_, row) => {
    const label = row < count / 2 ? "cat" : "dog";
    const cells = Object.entries(columns).map(([name, cell]) => [name, cell(row, random, label)]);
    return { size: random(), label, ...Object.fromEntries(cells) };
  });
}

const read = (rows, options = {}) => readTrainingData(tableOfRows(rows), { label: "label", ...options });
const namesOf = ({ encoding }) => encoding.columns.map((column) => column.name);
const shuffled = shuffle([...Array(200).keys()], createRandom(1));

describe("a column is left out with a notice, and --use keeps it", () => {
  test.each([
    ["n", (row) => row + 1, /row number/],
    ["n", (row) => shuffled[row], /row number/],
    ["n", (row) => 3 * row + (row % 2), /row number/],
    ["customerId", (_, random) => Math.floor(random() * 1e9), /an id/],
    ["order_id", (row) => 2n ** 62n + BigInt(row), /an id/],
    ["ticket", (row) => `T-${row}`, /seldom repeats/],
    ["remark", (row) => `the caller asked about order ${row % 80} again`, /free text/],
    ["kind", (_, __, label) => label.toUpperCase(), /copy of the label/],
    ["code", (_, __, label) => (label === "cat" ? 7 : 3), /copy of the label/],
    ["kind", (row, _, label) => (row === 5 ? "dog" : label), /copy of the label/],
    ["annotator", (row) => `a${row % 5}`, /--annotator/],
  ])("%s (%#)", async (name, cell, reason) => {
    const rows = rowsWith({ [name]: cell });
    const training = await read(rows);
    expect(namesOf(training)).toEqual(["size"]);
    expect(training.notices).toEqual([expect.stringMatching(reason)]);
    expect(training.notices[0]).toMatch(new RegExp(`"${name}".*--use`));
    expect(namesOf(await read(rows, { use: [name] }))).toEqual(["size", name]);
  });
});

test("real features stay, however distinct, sorted or strong", async () => {
  const columns = {
    weight: (row) => row * 1.37,
    income: (_, random) => Math.floor(random() * 1e6),
    sortedIncome: (row, random) => row * 500 + Math.floor(random() * 400),
    score: (_, random) => Math.floor(random() * 900),
    store_id: (row) => row % 7,
    barks: (row, _, label) => Number((label === "dog") !== (row === 0)),
    separating: (_, random, label) => random() + (label === "dog" ? 5 : 0),
    breed: (row, _, label) => `${label}${row % 3}`,
    answer: (row) => `I would very much agree with option ${row % 4}`,
    mark: (row) => (row % 3 ? null : "x"),
  };
  const training = await read(rowsWith(columns));
  expect(namesOf(training)).toEqual(["size", ...Object.keys(columns)]);
  expect(training.notices).toEqual([]);
});

test("sieve_ columns, and columns with another part to play, are never features", async () => {
  const cell = (row) => row % 5;
  const rows = rowsWith({
    sieve_votes: cell,
    ref: cell,
    site: cell,
    who: cell,
    a: cell,
    b: cell,
    meta: (row) => ({ c: row % 3 }),
  });
  const training = await read(rows, { id: "REF", group: "site", annotator: "who", ignore: ["a,b", "meta"] });
  expect(namesOf(training)).toEqual(["size"]);
  expect(training.records.annotators.slice(0, 2)).toEqual(["0", "1"]);
  expect(new Set(training.groups).size).toBe(5);
  await expect(read(rows, { use: ["sieve_votes"] })).rejects.toThrow(/cannot be a feature/);
  await expect(read(rows, { ignore: ["sight"] })).rejects.toThrow(/--ignore.*no column "sight"/);
});

test("a stray word does not turn numbers into categories, but a regular one does", async () => {
  const { encoding, notices } = await read(
    rowsWith({
      height: (row, random) => (row === 9 ? "tall" : random()),
      rooms: (row) => [1, "2.0", 2, "3+"][row % 4],
    }),
  );
  expect(encoding.columns[1].kind).toBe("number");
  expect(encoding.columns[2].levels.map(parseFloat)).toEqual([1, 2, 3]);
  expect(notices).toEqual(['Column "height": 1 unreadable cell taken as gaps, such as "tall".']);
});

test("the rarer of very many categories share one level", async () => {
  const { encoding, records } = await read(rowsWith({ town: (row) => `t${row % 2 ? row % 600 : row % 10}` }, 6000));
  expect(encoding.columns[1].levels).toHaveLength(LIMITS.levels);
  expect(encoding.columns[1].levels).toContain("t8");
  expect(records.x.every((value) => value >= 0 && value < LIMITS.levels)).toBe(true);
});

test("huge, tiny and far-off numbers stay distinct in float32", async () => {
  const rows = rowsWith({
    time: (row) => 1.7e12 + 100 * row,
    huge: (row) => (row + 1) * 1e300,
    tiny: (row) => (row + 1) * 1e-300,
    latitude: (row) => 59.9 + row * 1e-7,
  });
  const training = await read(rows);
  for (let feature = 1; feature < 5; feature++) {
    const values = training.records.x.filter((_, at) => at % 5 === feature);
    expect(new Set(values.filter(Number.isFinite)).size).toBe(rows.length);
  }
});

test("carried columns keep double precision, also when they are not features", async () => {
  const rows = rowsWith({ chances: (_, random) => [random(), random()] });
  const training = await read(rows, { carried: ["chances", "size"], ignore: ["chances"] });
  expect(namesOf(training)).toEqual(["size"]);
  expect([...training.records.carried]).toEqual(rows.flatMap((row) => [...row.chances, row.size]));
});

describe("classes", () => {
  const labelled = (labels, options) => read(rowsWith({ label: (row) => labels[row % labels.length] }), options);

  test("labels that differ by case or spaces are one class, with a notice, unless asked otherwise", async () => {
    const labels = ["Spam", "Spam", "spam ", "ham"];
    expect((await labelled(["<=50K", "<=50K.", ">50K"])).encoding.classes).toHaveLength(2);
    const { encoding, notices } = await labelled(labels);
    expect(encoding.classes).toEqual(["ham", "Spam"]);
    expect(notices[0]).toMatch(/"Spam", "spam" differ only by case.*--exact-labels/);
    const exact = await labelled(labels, { exactLabels: true });
    expect([...exact.records.labels.slice(0, 4)]).toEqual([1, 1, 2, 0]);
  });

  test.each([
    [
      [0, 1, "1.0", "1"],
      ["0", "1"],
    ],
    [
      ["+", "-", "None"],
      ["+", "-", "None"],
    ],
    [
      ["a", "b", null, "null", "NA", "?", "NaN"],
      ["a", "b"],
    ],
    [
      ["EU", "AS", "NA"],
      ["AS", "EU", "NA"],
    ],
    [
      ["1.1", "1.10"],
      ["1.1", "1.10"],
    ],
  ])("the labels %j give the classes %j", async (labels, classes) => {
    expect((await labelled(labels)).encoding.classes).toEqual(classes);
  });

  test("rows with no label are rejected by position, and not learnt from", async () => {
    const training = await labelled(["a", "b", "", "a"]);
    expect(training.notices).toEqual(['50 rows are rejected, the first being row 3: "label" is missing or empty.']);
    const { data, rows } = labelledRows(training);
    expect([data.rows, ...rows.slice(0, 4), ...data.y.slice(0, 4)]).toEqual([150, 0, 1, 3, 4, 0, 1, 0, 0]);
  });
});

test.each([
  [rowsWith({}, 4), /Too few rows: 4/],
  [rowsWith({ label: () => "a" }), /only one class, "a"/],
  [rowsWith({ label: () => null }), /empty in every row/],
  [rowsWith({ size: () => 1, colour: () => "red" }), /No column can be a feature.*"size", "colour": constant/],
  [rowsWith({ label: (row) => row }), /200 classes in 200 rows/],
  [rowsWith({ label: (row) => row % 1001 }, 4000), /more than 1000 different values/],
  [rowsWith({ wide: () => new Array(LIMITS.features).fill(1) }, 12), /20001 features are more than the limit/],
  [
    rowsWith({ size: (row) => (row % 2 ? null : row / 7), label: (row) => (row % 2 ? `c${row % 4}` : null) }),
    /Too few rows/,
  ],
])("an unusable table is refused with its cause (%#)", async (rows, message) => {
  await expect(read(rows)).rejects.toThrow(message);
});

test("copies of a row share a group, whatever their ids and labels", async () => {
  const rows = rowsWith({ gap: (row) => (row % 2 ? row % 3 : null) });
  rows.push(...Array.from({ length: 5 }, () => ({ ...rows[0], label: "dog" })));
  const { groups } = await read(rows.map((row, id) => ({ id, ...row })));
  expect([...groups.slice(200)]).toEqual(Array(5).fill(groups[0]));
  expect(new Set(groups).size).toBe(200);
});

test("rows of a few coarse columns are equal by chance, and are not grouped", async () => {
  const { groups } = await read(rowsWith({ size: (row) => row % 2, colour: (row) => "rgb"[row % 3] }));
  expect(new Set(groups).size).toBe(200);
});
