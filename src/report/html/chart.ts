import { type PlotOptions, plot } from "@observablehq/plot";
import { parseHTML } from "linkedom";

import { html, Markup } from "./markup.js";

const { document } = parseHTML("<html></html>");

/** About one phone screen wide, so that lettering keeps its size in every layout. */
const WIDTH = 350;

/** A titled chart, drawn now as SVG: the page needs no plotting code, and its size does not follow the data's. */
export function chart(title: string, note: string, options: PlotOptions): Markup {
  const drawing = plot({
    document,
    width: WIDTH,
    height: 230,
    marginTop: 24,
    marginBottom: 36,
    ariaLabel: title,
    ...options,
  });
  drawing.setAttribute("role", "img");
  return html`<figure><figcaption>${title}<small>${note}</small></figcaption>${new Markup(drawing.toString())}</figure>`;
}

/** A name cut to fit beside an axis. Its middle goes, because long names often differ only at their end. */
export function axisName(name: string): string {
  const letters = [...name];
  return letters.length > 16 ? [...letters.slice(0, 8), "…", ...letters.slice(-7)].join("") : name;
}

/** The margin that the longest of these names needs. */
export function marginFor(names: readonly string[]): number {
  return 14 + 6.8 * Math.max(3, ...names.map((name) => axisName(name).length));
}
