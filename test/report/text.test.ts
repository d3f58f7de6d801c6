import fc from "fast-check";
import { parseHTML } from "linkedom";
import { expect, test } from "vitest";
import { html } from "../../src/report/html/markup.js";
import { counted, listed, percent, shortened, signedPoints } from "../../src/report/numbers.js";
import { formatTable, safeText } from "../../src/report/terminal.js";

test("figures are spelt plainly", () => {
  expect([percent(0.1234), percent(Number.NaN)]).toEqual(["12.3%", "-"]);
  expect([0.031, -0.031, -0.0001].map(signedPoints)).toEqual(["+3.1", "-3.1", "0.0"]);
  expect([counted(1, "row"), counted(1200, "row")]).toEqual(["1 row", "1,200 rows"]);
  expect(listed(["a", "b", "c"], 2)).toBe("a, b and 1 more");
  expect(shortened("ab😀cd", 4)).toBe("ab…");
});

test("a table sets figures right and text left, and a cell cannot drive the terminal", () => {
  const rows = [
    ["\u001b[2Jx", "1,200"],
    ["two\nlines", "7"],
  ];
  expect(formatTable(["label", "rows"], rows).split("\n")).toEqual([
    "  label            rows",
    "  \\u001b[2Jx      1,200",
    "  two\\u000alines      7",
  ]);
});

test("no text keeps a control character on its way to a terminal", () => {
  fc.assert(
    fc.property(fc.string({ unit: "binary-ascii" }), (text) => !/\p{Cc}/u.test(safeText(text))),
    { seed: 1 },
  );
});

test("any text comes back from a page as the same text", () => {
  const pieces = fc.constantFrom("<", ">", '"', "'", "&", "&amp;", "</p>", "<b>", "$&", "\\", "é", " ");
  fc.assert(
    fc.property(fc.string({ unit: pieces }), (text) => {
      const element = parseHTML(html`<p title="${text}">${[text]}</p>`.text).document.querySelector("p");
      expect([element.textContent, element.getAttribute("title"), element.children.length]).toEqual([text, text, 0]);
    }),
    { seed: 1 },
  );
});
