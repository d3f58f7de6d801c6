import { spawnSync } from "node:child_process";
import { fileURLToPath } from "node:url";
import fc from "fast-check";
import Papa from "papaparse";
import { expect, test } from "vitest";
import { parseDate } from "../../src/data/cells/dates.js";
import { isDecimal, parseDecimal } from "../../src/data/cells/numbers.js";
import { Encoder } from "../../src/data/encoder.js";
import { Fields, isNested } from "../../src/data/fields.js";
import { quote, tokensOf, unquote } from "../../src/data/formats/arff-syntax.js";
import { jsonScanner } from "../../src/data/formats/json-scanner.js";
import { ByteBuilder } from "../../src/data/formats/row-format.js";
import { parseJson, stringifyJson } from "../../src/data/json.js";
import { eachRow, files, plain, rewrite } from "./support.js";

const { save, fresh, path } = files();
const holds = (property, numRuns = 2000) => fc.assert(property, { seed: 1, numRuns });
const textOf = (characters, maxLength = 8) => fc.string({ unit: fc.constantFrom(...characters), maxLength });

test("a decimal read from bytes equals Number's", () => {
  const spelling = fc.oneof(fc.double().map(String), textOf("0123456789.", 24), textOf("01.-+eE x"));
  holds(
    fc.property(spelling, (text) => {
      const value = parseDecimal(Buffer.from(`7${text}7`), 1, text.length + 1, true);
      expect(value).toBe(isDecimal(text) ? Number(text) : NaN);
    }),
  );
});

test("a number is written as String writes it", () => {
  const score = fc.integer({ min: 0, max: 11e6 }).map((millionths) => millionths / 1e6);
  holds(
    fc.property(fc.oneof(fc.double(), score, fc.nat(12)), (value) => {
      const out = new ByteBuilder(1);
      out.number(value, ".");
      expect(out.bytes().toString()).toBe(String(value));
    }),
  );
});

test("an ISO time is read as Date reads it", () => {
  const dates = fc.date({ min: new Date("1000-01-01"), max: new Date("9999-01-01"), noInvalidDate: true });
  holds(fc.property(dates, (date) => parseDate(date.toISOString()) === date.getTime()));
});

test("the JSON scanner accepts exactly the objects that JSON.parse accepts", () => {
  const record = fc
    .dictionary(fc.string(), fc.jsonValue({ maxDepth: 2 }), { maxKeys: 3 })
    .map((value) => JSON.stringify(value));
  holds(
    fc.property(record, fc.nat(), fc.nat(2), textOf('{}[]",:\\u01.-e \n\x01t', 2), (json, place, cut, inserted) => {
      const at = place % json.length;
      const bytes = Buffer.from(json.slice(0, at) + inserted + json.slice(at + cut));
      let isRecord = false;
      try {
        isRecord = isNested(JSON.parse(bytes.toString()));
      } catch {}
      expect(jsonScanner.scan(Buffer.concat([bytes, Buffer.from('"]}')]), 0, bytes.length)).toBe(isRecord);
    }),
    5000,
  );
});

test("a record encodes alike as an object and as JSON, whatever came before it", () => {
  const columns = [
    { kind: "number", name: "a" },
    { kind: "category", name: "b.a", levels: ["1", "true", "é"] },
    { kind: "vector", name: "c", length: 2 },
  ];
  const encoder = new Encoder({ label: "y", classes: ["1", "é"], columns, carried: [columns[0]] });
  const number = fc.oneof(
    fc.double({ noNaN: true, noDefaultInfinity: true }),
    fc.nat(2),
    fc.integer().map((whole) => whole / 100),
  );
  const cell = fc.oneof(number, fc.boolean(), fc.constant(null), textOf('1.é" '), fc.array(fc.nat(), { maxLength: 3 }));
  const key = fc.constantFrom("a", "A", "b", "b.a", "c", "y", "__proto__");
  holds(
    fc.property(fc.dictionary(key, fc.oneof(cell, fc.dictionary(key, cell))), fc.nat(1), (object, indent) => {
      const [direct, parsed] = [encoder.begin(1), encoder.begin(1)];
      direct.addObject(object);
      parsed.addJson(Buffer.from(JSON.stringify(object, null, indent)));
      const [first, second] = [direct.finish(), parsed.finish()];
      expect([plain(second), second.carried[0] + 0]).toEqual([plain(first), first.carried[0] + 0]);
    }),
  );
});

test("a record that follows many of one layout is read, or refused, as if it came first", () => {
  const values = fc.constantFrom(
    ...["0", "-0", "7", "-12.50", "123456789012345", "0.1234567890123", "0.30000000000000004", "1e5", "-2.5E-3"],
    ...['""', '"null"', '"a b"', "null", "true", "false"],
  );
  const odd = fc.constantFrom(
    ...["01", "1.", ".5", "-", "1e", "1e+", "+1", "1.2.3", "nul", "fals", "talse", "NaN", "-Infinity", "", " 1", "1 "],
    ...['"é"', '"a\\n"', '"a\\"', '"a\tb"', '"', "[1]", "{}", '{"x":1}', '1,"z":2', "1}"],
  );
  const layouts = fc.constantFrom(
    '{"a":#,"b":#,"c":#}',
    '{ "a": #, "A": #,\n "a": # }\n',
    '{"a key of over thirty-two bytes, è":#,"nested":{"exactly16b":#,"none":{}},"c":#}',
  );
  const damage = fc.option(fc.tuple(fc.nat(), fc.constantFrom(0, 0x20, 0x22, 0x31, 0x7d, 0xff, "cut")), { freq: 2 });
  const three = (value) => fc.array(value, { minLength: 3, maxLength: 3 });
  const recorder = () => {
    const calls = [];
    const fields = new Fields([], (name) => ({
      text: (_, bytes, start, end) => calls.push([name, "text", bytes.toString("utf8", start, end)]),
      value: (_, value) => calls.push([name, "value", value]),
      number: (_, value) => calls.push([name, "number", value]),
    }));
    const scan = (record) => {
      calls.length = 0;
      // The bytes around a record are none of its own.
      const bytes = Buffer.concat([Buffer.from("123"), record, Buffer.from('1"}}')]);
      return [jsonScanner.scan(bytes, 3, 3 + record.length, fields), [...calls]];
    };
    return { fields, scan };
  };
  let laidOut = 0;
  const next = three(fc.oneof({ arbitrary: values, weight: 6 }, odd));
  holds(
    fc.property(layouts, three(values), next, damage, (layout, usual, given, harm) => {
      const [earlier, whole] = [usual, given].map((cells) => {
        const left = [...cells];
        return Buffer.from(layout.replaceAll("#", () => left.shift()));
      });
      const at = harm && harm[0] % whole.length;
      const record = !harm ? whole : harm[1] === "cut" ? whole.subarray(0, at) : whole.fill(harm[1], at, at + 1);
      const [fresh, used] = [recorder(), recorder()];
      for (let count = 0; count < 64; count++) used.scan(earlier);
      const scanned = used.fields.record;
      const result = used.scan(record);
      laidOut += Number(result[0] && used.fields.record === scanned);
      // Both come to know the columns in one order. The layout is of no use to another caller's columns.
      fresh.fields.feedObject(0, JSON.parse(earlier));
      expect(result).toEqual(fresh.scan(record));
    }),
  );
  expect(laidOut).toBeGreaterThan(400);
});

test("whole numbers of any size pass through JSON", () => {
  holds(
    fc.property(fc.bigInt(), (id) => stringifyJson(parseJson(`{"id":${id}}`)) === `{"id":${id}}`),
    300,
  );
});

test("any text survives ARFF's quoting", () => {
  holds(
    fc.property(textOf("a'\"\\n\n\r\t %?{},"), (text) => {
      expect(tokensOf(quote(text)).map(unquote)).toEqual([text]);
    }),
  );
});

test("any cells that Papa Parse writes are read back, and written back, unchanged", async () => {
  const row = fc.tuple(textOf('a,;"\n\r é1'), fc.constant("x"), textOf('a,;"\n\r é1'));
  const dialect = fc.record({
    delimiter: fc.constantFrom(",", ";", "\t"),
    newline: fc.constantFrom("\n", "\r\n"),
    quotes: fc.boolean(),
  });
  const cellsOf = (file) => eachRow(file, (chunk, at) => [...chunk.cells(at).values()], { decimal: "." });
  await holds(
    fc.asyncProperty(fc.array(row, { minLength: 1 }), dialect, async (rows, options) => {
      const file = save(Papa.unparse([["p", "q", "r"], ...rows], options));
      expect(await cellsOf(file)).toEqual(rows);
      expect(await cellsOf(await rewrite(file, fresh("tsv")))).toEqual(rows);
    }),
    200,
  );
});

test("damaged files are read or refused, within a small heap and a time limit", () => {
  const script = fileURLToPath(new URL("fuzz.mjs", import.meta.url));
  const run = spawnSync(process.execPath, ["--max-old-space-size=160", script, path(), "300", "1"], {
    encoding: "utf8",
    timeout: 100_000,
  });
  expect(run.stderr).toBe("");
  expect(Number(run.stdout)).toBeGreaterThan(100);
});
