import { createHash } from "node:crypto";
import { isFigure, shortened, whole } from "../numbers.js";
import { type Content, html, Markup } from "./markup.js";
import { sortOnClick } from "./sorting.js";
import { STYLE } from "./style.js";

const SCRIPT = `addEventListener("click", ${sortOnClick});`;
const NOTICES_SHOWN = 20;
const LONGEST_CELL = 80;

/** A whole document. Its policy lets the browser load nothing and run no script but ours. */
export function page(title: string, lead: string, ...sections: Content[]): string {
  const scriptHash = createHash("sha256").update(SCRIPT).digest("base64");
  const policy = `default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'sha256-${scriptHash}'`;
  return html`<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
<title>${title}</title>
<style>${new Markup(STYLE)}</style>
<main><h1>${title}</h1><p>${lead}</p>${sections}</main>
<script>${new Markup(SCRIPT)}</script>
</html>
`.text;
}

export function section(title: string, lead: string, ...content: Content[]): Markup {
  return html`<section><h2>${title}</h2><p>${lead}</p>${content}</section>\n`;
}

/** Headline figures. The first stands out. */
export function tiles(items: [figure: string, meaning: string][]): Markup {
  const each = items.map(([figure, meaning]) => html`<div class="tile"><b>${figure}</b>${meaning}</div>`);
  return html`<div class="tiles">${each}</div>`;
}

export function notices(texts: readonly string[]): Content {
  const hidden = texts.length - NOTICES_SHOWN;
  const shown = hidden > 0 ? [...texts.slice(0, NOTICES_SHOWN), `And ${whole(hidden)} more.`] : texts;
  return texts.length > 0 && html`<ul class="notices">${shown.map((text) => html`<li>${text}</li>`)}</ul>`;
}

/** Charts side by side, or one under another on a narrow screen. */
export function panels(...figures: Content[]): Markup {
  return html`<div class="panels">${figures}</div>`;
}

export function legend(colours: ReadonlyMap<string, string>): Markup {
  const keys = Array.from(colours, ([name, colour]) => html`<span><i style="background:${colour}"></i>${name}</span>`);
  return html`<div class="legend">${keys}</div>`;
}

export function disclosure(title: string, content: Content, isOpen = false): Markup {
  return html`<details${isOpen && " open"}><summary>${title}</summary>${content}</details>`;
}

/** `order` is what the cell sorts by, if not its text. */
export type TableCell = string | { content: Content; order?: number; tone?: "up" | "down" };

/** A table that scrolls within the page. A line break in a heading is kept. */
export function table(head: readonly string[], rows: readonly TableCell[][], { sortable = true } = {}): Markup {
  const alignments = head.map((_, column) => (rows.every((row) => isFigureCell(row[column])) ? "figure" : ""));
  const headings = head.map(
    (name, column) => html`<th${classes(alignments[column])}>${sortable ? html`<button>${name}</button>` : name}</th>`,
  );
  const lines = rows.map((row) => html`<tr>${row.map((cell, column) => tableCell(cell, alignments[column]))}</tr>\n`);
  return html`<div class="scroll" tabindex="0"><table><thead><tr>${headings}</tr></thead><tbody>${lines}</tbody></table></div>`;
}

function isFigureCell(cell: TableCell): boolean {
  const content = typeof cell === "string" ? cell : cell.content;
  return typeof content === "string" && isFigure(content);
}

function tableCell(cell: TableCell, alignment: string): Markup {
  if (typeof cell === "string") return tableCell({ content: shortened(cell, LONGEST_CELL) }, alignment);
  const { content, order, tone } = cell;
  return html`<td${classes(alignment, tone)}${order !== undefined && html` data-order="${order}"`}>${content}</td>`;
}

function classes(...names: (string | undefined)[]): Content {
  const used = names.filter(Boolean).join(" ");
  return used && html` class="${used}"`;
}
