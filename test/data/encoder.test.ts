import { expect, test } from "vitest";
import { Reason } from "../../src/core/outcomes.js";
import { UNKNOWN } from "../../src/data/batch.js";
import { Encoder } from "../../src/data/encoder.js";
import { encode, files, plain } from "./support.js";

const { save } = files();
const encodingOf = (columns, classes = ["a", "b"]) => ({ label: "label", classes, columns, carried: [] });
const NUMBER = [{ kind: "number", name: "v" }];

/** Encodes objects both as they are and as JSON, which must agree. */
function encodeObjects(encoding, objects) {
  const encoder = new Encoder(encoding);
  const [direct, parsed] = [encoder.begin(objects.length + 3), encoder.begin(objects.length)];
  for (const object of objects) {
    direct.addObject(object);
    parsed.addJson(Buffer.from(JSON.stringify(object)));
  }
  const records = direct.finish();
  expect(parsed.finish()).toEqual(records);
  return { ...plain(records), records, encoder };
}

test.each([
  [
    ["0", "1"],
    [1, "1", "1.0", " 1 ", true, "01"],
  ],
  [
    ["0.0", "1.0"],
    [1, "1", "1.00"],
  ],
  [
    ["False", "True"],
    [true, "true", "TRUE", 1],
  ],
  [["1.1", "1.10"], ["1.10"]],
  [
    ["0.25", "0.50"],
    [0.5, "0.5"],
  ],
  [["+", "-"], ["-"]],
  [
    ["Mild", "None"],
    ["None", "none"],
  ],
  [["EU", "NA"], ["NA"]],
  [
    ["a", "Big Cat"],
    ["big  cat ", "BIG CAT", "Big Cat.", "Ｂig Cat"],
  ],
  [["a", "é"], ["e\u0301"]],
  [
    ["a", "=b"],
    ["=b", "'=b"],
  ],
  [["a", "__proto__"], ["__proto__"]],
])("among the classes %j, each of %j is the second", (classes, spellings) => {
  const { labels } = encodeObjects(
    encodingOf(NUMBER, classes),
    spellings.map((label) => ({ v: 1, label })),
  );
  expect(labels).toEqual(spellings.map(() => 1));
});

test("a 64-bit label is told from its neighbour", () => {
  const builder = new Encoder(encodingOf(NUMBER, ["9007199254740992", "9007199254740993"])).begin(2);
  builder.addJson(Buffer.from('{"v":1,"label":9007199254740993}'));
  builder.addObject({ v: 1, label: 9007199254740993n });
  expect([...builder.finish().labels]).toEqual([1, 1]);
});

test("an empty or null label is rejected, and an unseen one is kept as given", () => {
  const given = [null, "", " ", "null", "NA", undefined, "Zebra"];
  const { faults, records } = encodeObjects(
    encodingOf(NUMBER),
    given.map((label) => ({ v: 1, label })),
  );
  expect(faults).toEqual([...Array(6).fill(Reason["missing-label"]), 0]);
  expect(records.unknownLabels).toEqual(new Map([[6, "Zebra"]]));
  expect(records.details.get(0)).toBe('"label" is missing or empty');
});

test("gaps are NaN, an unseen category is unknown, and a row of gaps has no features", () => {
  const columns = [...NUMBER, { kind: "category", name: "c", levels: ["false", "true"] }];
  const objects = [
    { v: "Infinity", c: true },
    { v: 2, c: "maybe" },
    { v: "NaN", c: null },
  ];
  const { x, faults } = encodeObjects(
    encodingOf(columns),
    objects.map((row) => ({ ...row, label: "a" })),
  );
  expect(x).toEqual([NaN, 1, 2, UNKNOWN, NaN, NaN]);
  expect(faults).toEqual([0, 0, Reason["no-features"]]);
});

test("a word among numbers is a gap, and is counted", () => {
  const { x, encoder } = encodeObjects(encodingOf(NUMBER), [{ v: "twelve", label: "a" }]);
  expect(x).toEqual([NaN]);
  expect(encoder.notices()).toEqual(['Column "v": 2 unreadable cells taken as gaps, such as "twelve".']);
});

test("numbers are read as spreadsheets show them", () => {
  const given = ["1,234.5", "1 234", "€ 5", "12.5%", "(3)", "−3", "3-", "１２", "+.5", "00202", true, "0x10", "1,23"];
  const { x } = encodeObjects(
    encodingOf(NUMBER),
    given.map((v) => ({ v, label: "a" })),
  );
  expect(x).toEqual([1234.5, 1234, 5, 0.125, -3, -3, -3, 12, 0.5, 202, 1, NaN, NaN]);
});

test("no finite number becomes infinite", () => {
  const { x } = encodeObjects(
    encodingOf(NUMBER),
    [1e308, -1e39].map((v) => ({ v, label: "a" })),
  );
  expect(x).toEqual([Math.fround(1e18), Math.fround(-1e18)]);
});

test("one moment is one number, as text, a Date, a count since 1970 or a spreadsheet's serial number", () => {
  const time = Date.UTC(2024, 2, 5);
  const given = [
    "2024-03-05",
    "5 Mar 2024",
    "Tue, 05 Mar 2024 00:00:00 GMT",
    "3/4/2024 7:00 PM -05:00",
    new Date(time),
  ];
  given.push(20240305, 45356, time / 864e5, time / 1000, time, time * 1000);
  const columns = [{ kind: "date", name: "v", order: "mdy", offset: Date.UTC(2024, 2, 1), scale: 1 / 864e5 }];
  expect(
    encodeObjects(
      encodingOf(columns),
      given.map((v) => ({ v, label: "a" })),
    ).x,
  ).toEqual(given.map(() => 4));
});

test("a dotted name matches a nested field or a flat one, and the exact spelling wins", () => {
  const objects = [{ user: { age: 1 } }, { "user.age": 2 }, { User: { AGE: 3 } }, { user: { age: 4, Age: 0 } }];
  const encoding = encodingOf([{ kind: "number", name: "user.age" }]);
  expect(
    encodeObjects(
      encoding,
      objects.map((row) => ({ ...row, label: "a" })),
    ).x,
  ).toEqual([1, 2, 3, 4]);
});

test("a list of numbers is a vector, also inside a CSV cell; one of another length is rejected", async () => {
  const encoding = encodingOf([{ kind: "vector", name: "v", length: 2 }]);
  const lists = [
    [1, 2.5],
    ["3", null],
    [1, 2, 3],
  ];
  const { x, faults, records } = encodeObjects(
    encoding,
    lists.map((v) => ({ v, label: "a" })),
  );
  expect([x.slice(0, 4), faults]).toEqual([
    [1, 2.5, 3, NaN],
    [0, 0, Reason.undecodable],
  ]);
  expect(records.details.get(2)).toBe('"v" holds 3 numbers, not 2');
  expect((await encode(save('v,label\n"[1, 2.5]",a\n[ 3.  nan],a\n'), encoding)).x).toEqual([1, 2.5, 3, NaN]);
});

test("a cut-off record leaves nothing behind, and the next one decodes", () => {
  const bytes = Buffer.from('{"v":1,"label":"zebra"}{"v":2,"label":"b"}');
  const builder = new Encoder(encodingOf(NUMBER)).begin(2);
  builder.addJson(bytes, 0, 22);
  builder.addJson(bytes, 23, bytes.length);
  expect(plain(builder.finish())).toEqual({ x: [NaN, 2], labels: [UNKNOWN, 1], faults: [Reason.undecodable, 0] });
});

test("records with ever new keys are still read", () => {
  const objects = Array.from({ length: 500 }, (_, v) => ({
    ...Object.fromEntries(Array.from({ length: 100 }, (_, at) => [`key${v}_${at}`, 0])),
    v,
    label: "a",
  }));
  expect(encodeObjects(encodingOf(NUMBER), objects).x).toEqual(objects.map(({ v }) => v));
});
