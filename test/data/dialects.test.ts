import { readFileSync } from "node:fs";
import { gzipSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import { InputError } from "../../src/core/errors.js";
import { LIMITS } from "../../src/core/limits.js";
import { Reason } from "../../src/core/outcomes.js";
import { openTable } from "../../src/data/table.js";
import { csvOf, eachRow, encode, files, jsonLinesOf, mixedRows, plain, rewrite, train } from "./support.js";

const { save, fresh, path } = files();
const rows = mixedRows();
const clean = csvOf(rows);
const lines = jsonLinesOf(rows);
const reference = await train(save(clean));
const expected = plain(reference.records);

const respelt = (column, spell, options = {}) =>
  csvOf(rows, { ...options, spell: (value, name) => (name === column ? spell(value) : (value ?? "")) });
const dated = (format) => respelt("opened", (day) => format(...day.split("-")));
const localised = (day, options) => new Date(day).toLocaleDateString("en-US", { timeZone: "UTC", ...options });

const WAYS_TO_SAVE = {
  semicolons: csvOf(rows, { delimiter: ";" }),
  tabs: csvOf(rows, { delimiter: "\t" }),
  bars: csvOf(rows, { delimiter: "|" }),
  "decimal commas": respelt("amount", (amount) => String(amount).replace(".", ","), { delimiter: ";" }),
  "decimal commas and thousands": respelt("amount", (amount) => amount.toLocaleString("de"), { delimiter: ";" }),
  "quoted decimal commas": respelt("amount", (amount) => `"${String(amount).replace(".", ",")}"`),
  "money with thousands": respelt("amount", (amount) => `"$${amount.toLocaleString("en-US")}"`),
  exponents: respelt("amount", (amount) => amount.toExponential().toUpperCase()),
  "whole numbers as 1.0": respelt("visits", (visits) => visits?.toFixed(1) ?? ""),
  "a byte-order mark": `\ufeff${clean}`,
  CRLF: csvOf(rows, { newline: "\r\n" }),
  CR: csvOf(rows, { newline: "\r" }),
  "no last line end": clean.trimEnd(),
  "every cell quoted": csvOf(rows, { spell: (value) => `"${value ?? ""}"`, newline: "\r\n" }),
  "quoted line breaks": respelt("city", (city) => `"${city.replace(" ", "\r\n")}"`),
  "blank rows": `\n${clean.replaceAll("ok\n", "ok\n\n  \n")},,,,,\n\n"","", ,,,\r\n,,,,,`,
  "a title": `Accounts, 2024\nExported on Monday\n\n${clean}`,
  "a title with a comma, and decimal commas": `Accounts, 2024\n${respelt("amount", (amount) => amount.toFixed(2).replace(".", ","), { delimiter: ";" })}`,
  "other delimiters inside cells": csvOf(rows.map((row) => ({ ...row, tags: "a|b|c|d|e|f|g|h;i" }))),
  "a padded title": `Accounts;;;;;\n;;;;;\n${csvOf(rows, { delimiter: ";" })}`,
  "Excel's sep line": `sep=;\r\n${csvOf(rows, { delimiter: ";", newline: "\r\n" })}`,
  "spaces around cells": csvOf(rows, { delimiter: " , " }),
  "spaces before quotes": csvOf(rows, { delimiter: ", ", spell: (value) => `"${value ?? ""}"` }),
  "a delimiter after each row": csvOf(rows, { newline: ",\n" }),
  "names in capitals": clean.replace(/.*/, (header) => header.toUpperCase()),
  "cells in capitals": csvOf(rows, { spell: (value) => String(value ?? "").toUpperCase() }),
  "NA for a gap": respelt("visits", (visits) => visits ?? "NA"),
  "? for a gap": respelt("visits", (visits) => visits ?? "?"),
  "null for a gap": respelt("visits", (visits) => visits ?? "null"),
  "a dash for a gap": respelt("visits", (visits) => visits ?? "-"),
  "day-first dates": dated((year, month, day) => `${day}.${month}.${year}`),
  "month-first dates": dated((year, month, day) => `${+month}/${+day}/${year.slice(2)}`),
  "dates with a time and zone": dated((year, month, day) => `${year}-${month}-${day}T02:00:00+02:00`),
  "dates in words": respelt("opened", (day) => `"${localised(day, { dateStyle: "long" })}"`),
  "pandas' index column": clean.replace(/^(?=.)/gm, (_, at) =>
    at ? `${clean.slice(0, at).split("\n").length - 2},` : ",",
  ),
  "R's row names": clean.replace(/\n(?=.)/g, (_, at) => `\n"${clean.slice(0, at).split("\n").length}",`),
  gzip: gzipSync(clean),
  "JSON Lines": lines,
  "JSON Lines with a mark, CRLF and blank lines": `\ufeff${lines.replaceAll("\n", "\r\n\r\n")}`,
  "JSON Lines, zipped": gzipSync(lines),
  "JSON with escapes": lines.replaceAll("ã", "\\u00e3").replaceAll('"city"', '"c\\u0069ty"'),
  "JSON with Python's NaN": lines.replaceAll("null", "NaN"),
  "JSON with numbers as strings": lines.replace(/:([\d.]+)/g, ':"$1"'),
  "JSON without its nulls": jsonLinesOf(rows.map((row) => ({ ...row, visits: row.visits ?? undefined }))),
  "JSON with day-first dates": lines.replace(/(\d{4})-(\d\d)-(\d\d)/g, "$3/$2/$1"),
  "a JSON array": JSON.stringify(rows),
  "an indented JSON array": JSON.stringify(rows, null, 2),
  "indented records, as from jq": rows.map((row) => JSON.stringify(row, null, 2)).join("\n"),
};

describe.each(Object.entries(WAYS_TO_SAVE))("a table saved with %s", (_, content) => {
  test("encodes as the clean file does, whether judged or learnt from", async () => {
    const file = save(content, "txt");
    expect(await encode(file, reference.encoding)).toEqual(expected);
    expect(plain((await train(file)).records)).toEqual(expected);
  });

  test("still does after it is written out with a column added", async () => {
    const out = await rewrite(save(content, "txt"), fresh("txt"), { sieve_score: () => 0.5 });
    expect(await encode(out, reference.encoding)).toEqual(expected);
    expect(await eachRow(out, (chunk, row) => chunk.object(row).sieve_score)).toEqual(rows.map(() => 0.5));
  });
});

test("the mixed table gets the types that a person would give it", () => {
  expect(reference.encoding.columns.map((column) => column.kind)).toEqual([
    "number",
    "number",
    "date",
    "category",
    "category",
  ]);
  expect(reference.notices).toEqual([]);
});

test("a row of empty cells above a filled one keeps its place, as in JSON, and is rejected", async () => {
  const empty = Object.fromEntries(Object.keys(rows[0]).map((name) => [name, null]));
  // The long run crosses a block of the reader.
  const spaced = [empty, ...rows.slice(0, 9), empty, empty, ...rows.slice(9), ...Array(60_000).fill(empty), rows[0]];
  const file = save(csvOf([...spaced, empty]));
  const encoded = await encode(file, reference.encoding);
  expect(encoded.faults.map(Boolean).join()).toBe(spaced.map((row) => row === empty).join());
  expect(encoded.labels.join()).toBe((await encode(save(jsonLinesOf(spaced)), reference.encoding)).labels.join());
  expect(readFileSync(await rewrite(file, fresh()), "utf8")).toBe(csvOf(spaced));
});

test("columns match by name, in any order and beside others", async () => {
  const reordered = rows.map(({ amount, ...rest }) => ({ sieve_score: 1, extra: "x", ...rest, amount }));
  expect(await encode(save(csvOf(reordered)), reference.encoding)).toEqual(expected);
});

describe("an ambiguous or unreadable file is refused with its cause", () => {
  const early = rows.map((row, at) => ({ ...row, opened: `0${1 + (at % 9)}/10/2024` }));

  test("dates that may be day first or month first", async () => {
    const file = save(csvOf(early));
    await expect(train(file)).rejects.toThrow(/"opened".*"01\/10\/2024".*--dates dmy/);
    await expect(encode(file, reference.encoding)).rejects.toThrow(/--dates dmy/);
    const dayOf = async (dates) => (await encode(file, reference.encoding, { dates })).x[2];
    expect([await dayOf("dmy"), await dayOf("mdy")]).toEqual([274, 9]);
  });

  test("1,234 between semicolons", async () => {
    const file = save("a;b\n1,234;x\n");
    await expect(openTable(file)).rejects.toThrow(/"1,234".*--decimal/);
    expect(await eachRow(file, undefined, { decimal: "," })).toEqual([{ a: 1.234, b: "x" }]);
  });

  test.each([
    ["latin1", "windows-1252"],
    ["utf16le", "utf-16le"],
  ])("text in %s", async (name, encoding) => {
    const file = save(Buffer.from(clean, name));
    await expect(train(file)).rejects.toThrow(/is not UTF-8.*--encoding/);
    expect(await encode(file, reference.encoding, { encoding })).toEqual(expected);
  });

  test.each([
    ["", /is empty/],
    ["a,label\n", /has no rows/],
    ["5.1,3.5,1.4,2.2,setosa\n4.9,3.0,1.4,0.2,setosa\n", /no header/],
    ["PK\x03\x04", /workbook/],
    ["PAR1\0\0\0\0", /Parquet.*cut short/],
    [gzipSync(clean).subarray(0, 200), /unexpected end of file/],
    [JSON.stringify(rows).slice(0, 900), /cut short/],
    ["{bad\n", /does not hold JSON records/],
    [`${"a,".repeat(LIMITS.columns)}label\n`, /columns, the limit/],
  ])("file %#", async (content, message) => {
    const error = await train(save(content)).catch((thrown) => thrown);
    expect(error).toBeInstanceOf(InputError);
    expect(error.message).toMatch(message);
  });

  test("a missing file, a folder, a mistyped label and a missing feature", async () => {
    await expect(openTable(path("absent.csv"))).rejects.toThrow(/no file .*absent.csv/);
    await expect(openTable(path())).rejects.toThrow(/is a folder/);
    await expect(train(save(clean), { label: "lable" })).rejects.toThrow('Did you mean "label"?');
    for (const content of [clean, lines]) {
      await expect(encode(save(content.replaceAll("visits", "vists")), reference.encoding)).rejects.toThrow(
        /lacks the pool's feature column "visits". Did you mean "vists"/,
      );
    }
  });
});

describe("a malformed row is rejected by itself, and stays in the output", () => {
  const header = "amount,visits,opened,city,member,label\n";
  const good = "1,2,2024-01-01,Oslo,true,ok\n";

  test.each([
    ["1,2,2024-01-01", /line 3 has 3 cells, but the header has 6/],
    ["1,2,2024-01-01,Oslo,Norway,true,ok", /line 3 has 7 cells/],
    ['1,2,2024-01-01,"Oslo,true,ok', /line 3 has a quotation mark out of place/],
    ['1,2,2024-01-01,"Os"lo,true,ok', /line 3 has a quotation mark out of place/],
  ])("%s", async (bad, detail) => {
    const file = save(`${header}${good}${bad}\n${good}${good.replace("Oslo", '"Oslo"')}`);
    expect((await encode(file, reference.encoding)).faults).toEqual([0, Reason.undecodable, 0, 0]);
    expect((await eachRow(file, (chunk, row) => chunk.faults.get(row)))[1].detail).toMatch(detail);
    const written = await eachRow(await rewrite(file, fresh(), { n: (row) => row }), (chunk, row) => [
      ...chunk.cells(row).values(),
    ]);
    expect(written.map((cells) => cells[6])).toEqual(["0", "1", "2", "3"]);
    expect(written[1].slice(0, 6).join(",").replace(/,+$/, "")).toBe(bad);
  });

  test("JSON Lines", async () => {
    const [first, second] = lines.split("\n");
    const file = save([first, "{bad", "[1]", `{"a":${"[".repeat(99)}${"]".repeat(99)}}`, second].join("\n"), "jsonl");
    const { undecodable } = Reason;
    expect((await encode(file, reference.encoding)).faults).toEqual([
      0,
      undecodable,
      undecodable,
      Reason["over-limit"],
      0,
    ]);
    expect((await eachRow(await rewrite(file, fresh("jsonl"), { n: (row) => row })))[1]).toEqual({
      sieve_raw: "{bad",
      n: 1,
    });
  });

  test("a row over the size limit", async () => {
    const file = save(`${header}${good.repeat(5)}${good.replace("Oslo", "x".repeat(LIMITS.recordBytes))}${good}`);
    expect((await encode(file, reference.encoding)).faults).toEqual([0, 0, 0, 0, 0, Reason["over-limit"], 0]);
  });
});

test("rows that straddle the reader's blocks come out whole", async () => {
  const notes = Array.from({ length: 3000 }, (_, row) => ({ n: row, note: `é"${"line\n".repeat(row % 90)}, end` }));
  const spell = (value) => (typeof value === "string" ? `"${value.replaceAll('"', '""')}"` : value);
  for (const content of [csvOf(notes, { spell }), jsonLinesOf(notes), JSON.stringify(notes, null, 1)]) {
    expect(content.length).toBeGreaterThan(600_000);
    expect(await eachRow(save(content, "txt"))).toEqual(notes);
  }
});

test("a JSON field that first appears far down the file is found", async () => {
  const padded = mixedRows(4000).map((row, at) => (at < 3900 ? row : { ...row, late: at % 7 }));
  const file = save(jsonLinesOf(padded), "jsonl");
  expect((await openTable(file)).columns).not.toContain("late");
  const { encoding } = await train(file);
  expect(encoding.columns.at(-1).name).toBe("late");
  expect((await encode(file, encoding)).x.at(-1)).toBe(3999 % 7);
  expect((await eachRow(await rewrite(file, fresh("csv")))).at(-1).late).toBe(3999 % 7);
});
