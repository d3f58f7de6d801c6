import Table from "cli-table3";
import { isFigure, shortened } from "./numbers.js";

const LONGEST_CELL = 60;

/** Controls, line breaks and the marks that reorder text: all that can drive a terminal or disguise a line. */
const UNSAFE = /[\p{Cc}\p{Zl}\p{Zp}\p{Bidi_Control}]/gu;

/** Users' text on one line, with each unsafe character spelt out as `\u001b` is, cut to `limit` characters. */
export function safeText(text: string, limit = Number.POSITIVE_INFINITY): string {
  return shortened(text, limit).replace(
    UNSAFE,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}

const LINES =
  "top top-mid top-left top-right bottom bottom-mid bottom-left bottom-right left-mid mid mid-mid right right-mid";
const NO_LINES = Object.fromEntries(LINES.split(" ").map((name) => [name, ""]));

/** An indented table with no lines or colours. Cells are made safe; columns of figures are set to the right. */
export function formatTable(head: readonly string[], rows: readonly (readonly (string | number)[])[]): string {
  const cells = rows.map((row) => row.map((cell) => safeText(String(cell), LONGEST_CELL)));
  const table = new Table({
    head: head.map((name) => safeText(name, LONGEST_CELL)),
    chars: { ...NO_LINES, left: "  ", middle: "  " },
    style: { head: [], border: [], compact: true, "padding-left": 0, "padding-right": 0 },
    colAligns: head.map((_, column) => (cells.every((row) => isFigure(row[column])) ? "right" : "left")),
  });
  table.push(...cells);
  return table.toString().replace(/ +$/gm, "");
}

/** A table under its title, or nothing if it has no rows. */
export function titledTable(title: string, ...[head, rows]: Parameters<typeof formatTable>): string {
  return rows.length > 0 ? `${safeText(title)}\n${formatTable(head, rows)}` : "";
}

/** Joins blocks with blank lines, leaving out the empty ones. */
export function paragraphs(...blocks: string[]): string {
  return blocks.filter(Boolean).join("\n\n");
}

/** Tells the user something on standard error. */
export function notice(text: string): void {
  console.error(`notice: ${safeText(text)}`);
}

export function printJson(value: unknown): void {
  console.log(JSON.stringify(value, null, 2));
}
