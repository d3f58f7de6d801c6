import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { describe, expect, test } from "vitest";
import { InputError } from "../../src/core/errors.js";
import { openTable } from "../../src/data/table.js";
import { csvOf, eachRow, files, rewrite } from "./support.js";

const { save, fresh } = files();
const fixture = (name) => fileURLToPath(new URL(`../fixtures/tables/${name}.parquet`, import.meta.url));

const ROWS = [
  {
    id: 2n ** 60n + 1n,
    small: -2,
    real: 0.1,
    flag: true,
    word: "é",
    time: "2023-11-14T22:13:20.123456789Z",
    day: "2024-02-29",
    money: "-12345678901234567890.25",
    vector: [0.5, null],
    user: { age: 7, place: { city: "Oslo" } },
    tags: { k: 1 },
    nothing: null,
  },
  {
    id: null,
    small: 3,
    real: null,
    flag: false,
    word: null,
    time: "1969-12-31T23:59:59.999999999Z",
    day: null,
    money: 0.05,
    vector: null,
    user: null,
    tags: {},
    nothing: null,
  },
];

test("reads pyarrow's types and codecs with every digit", async () => {
  expect(await eachRow(fixture("types"))).toEqual(ROWS);
  expect((await openTable(fixture("types"))).columns).toEqual(
    expect.arrayContaining(["user.place.city", "tags.k", "vector"]),
  );
});

test("writes them back with the same values and types", async () => {
  const out = await rewrite(fixture("types"), fresh("parquet"), { note: () => "x" });
  expect(await eachRow(out)).toEqual(ROWS.map((row) => ({ ...row, note: "x" })));
  const typesOf = async (file) =>
    (await openTable(file)).metadata.schema.map((field) => [field.name, field.type, field.converted_type]);
  expect((await typesOf(out)).slice(1, -1)).toEqual((await typesOf(fixture("types"))).slice(1));
});

test("Spark's INT96 times survive", async () => {
  expect(await eachRow(await rewrite(fixture("int96"), fresh("parquet")))).toEqual(ROWS.map(({ time }) => ({ time })));
});

test("a column's type fits its last row too, over several row groups", async () => {
  const filler = Object.fromEntries(Array.from({ length: 200 }, (_, at) => [`c${at}`, 1]));
  const rows = Array.from({ length: 3500 }, (_, row) => ({
    a: row < 3499 ? row : 0.5,
    b: row < 3499 ? "1.0" : "x",
    ...filler,
  }));
  const out = await rewrite(save(csvOf(rows)), fresh("parquet"));
  expect((await openTable(out)).metadata.row_groups.length).toBeGreaterThan(1);
  expect(await eachRow(out, (chunk, row) => [chunk.cell(row, "a"), chunk.cell(row, "b")])).toEqual(
    rows.map(({ a, b }) => [a, b]),
  );
});

describe("a damaged file", () => {
  const damaged = (name, at, byte) => save(readFileSync(fixture(name)).fill(byte, at, at + 1), "parquet");

  test("that would stall the decoder is refused, and the next file is read", { timeout: 120_000 }, async () => {
    const error = await eachRow(damaged("plain-pages", 2518, 255)).catch((thrown) => thrown);
    expect(error).toBeInstanceOf(InputError);
    expect(error.message).toMatch(/may be damaged.*(not decoded after|out of memory)/);
    expect(await eachRow(fixture("plain-pages"))).toHaveLength(200);
  });

  test("that has checksums never gives a wrong value", async () => {
    expect(await eachRow(fixture("checksums"))).toEqual([{ n: 0.5 }, { n: 1.5 }, { n: 2.5 }]);
    const at = readFileSync(fixture("checksums")).indexOf(new Uint8Array(Float64Array.of(1.5).buffer));
    await expect(eachRow(damaged("checksums", at, 1))).rejects.toThrow(/"n" fails its checksum/);
  });

  test("is read or refused as an input error, whichever byte is wrong", { timeout: 120_000 }, async () => {
    let refused = 0;
    for (let at = 4; at < readFileSync(fixture("checksums")).length; at++) {
      for (const byte of [0, 255]) {
        await eachRow(damaged("checksums", at, byte)).catch((error) => {
          expect(error, `byte ${at}`).toBeInstanceOf(InputError);
          refused++;
        });
      }
    }
    expect(refused).toBeGreaterThan(100);
  });
});
