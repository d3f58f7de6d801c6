import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { openTable } from "../../src/data/table.js";
import { eachRow, files, rewrite, train } from "./support.js";

const { save, fresh } = files();

const HEADER = `% A comment
@RELATION pets
@ATTRIBUTE 'body weight'\tREAL
@attribute name string
@attribute born date "yyyy-MM-dd"
@attribute label{ 'big cat' , dog } % the class
@data
`;

test("reads quotes, escapes, comments, gaps, weights and sparse rows", async () => {
  const body = `1.5, 'O\\'Hara, 5%', 2024-01-02, 'big cat' % one\n\n?\t"b"\t?\tdog, {2}\n{1 c, 3 dog}\n{}\n`;
  expect(await eachRow(save((HEADER + body).replaceAll("\n", "\r\n"), "arff"))).toEqual([
    { "body weight": 1.5, name: "O'Hara, 5%", born: "2024-01-02", label: "big cat" },
    { "body weight": null, name: "b", born: null, label: "dog" },
    { "body weight": 0, name: "c", born: null, label: "dog" },
    { "body weight": 0, name: null, born: null, label: "big cat" },
  ]);
});

test("reads KEEL, and takes declared categories as categories", async () => {
  const rows = Array.from({ length: 12 }, (_, row) => `${row === 0 ? "<null>" : row / 4}, ${row % 3}, ${row % 2}\n`);
  const header = "@relation r\n@attribute a real[0.0, 3.0]\n@attribute b {0, 1, 2}\n@attribute label {0, 1, 9}\n";
  const { encoding, records } = await train(
    save(`\n${header}@inputs a, b\n@outputs label\n@data\n${rows.join("")}`, "dat"),
  );
  expect(encoding.columns.map((column) => column.kind)).toEqual(["number", "category"]);
  expect([encoding.classes, [...records.x.slice(0, 4)]]).toEqual([
    ["0", "1"],
    [NaN, 0, 0.25, 1],
  ]);
});

test("writes the header and the values as spelt, and keeps a malformed row in a comment", async () => {
  const file = save(`${HEADER}1.50,"a",?,dog,{2}\n1,'open,?,dog\n{0 2}\n{9 2}\n`, "arff");
  const out = await rewrite(file, fresh("arff"), { n: (row) => row + 1 });
  expect(readFileSync(out, "utf8")).toBe(
    `${HEADER.replace("@data", "@attribute n numeric\n@data")}1.50,"a",?,dog,1,{2}\n?,?,?,?,2 % 1,'open,?,dog\n` +
      "{0 2,4 3}\n?,?,?,?,4 % {9 2}\n",
  );
});

test.each([
  ["@relation r\n@attribute a real\n", /no @data line/],
  ["@relation r\n@attribute bag relational\n@data\n", /Line 2 .* is no numeric, nominal/],
  ["@relation r\n@attribute a real\n@attribute a real\n@data\n", /Line 3 .* "a" a second time/],
])("refuses a bad header (%#)", async (content, message) => {
  await expect(openTable(save(content, "arff"))).rejects.toThrow(message);
});
