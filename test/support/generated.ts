import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { expect } from "vitest";

export function markdownTable(head, rows) {
  const line = (cells) => `| ${cells.map((cell) => cell.replaceAll("|", "\\|")).join(" | ")} |`;
  return [line(head), `|${"---|".repeat(head.length)}`, ...rows.map(line)].join("\n");
}

/** Holds a page's `<!-- generated: NAME -->` parts to these texts. `npx vitest run FILE -u` rewrites them. */
export async function expectGenerated(page, parts) {
  const path = fileURLToPath(new URL(`../../docs/${page}`, import.meta.url));
  let text = readFileSync(path, "utf8");
  for (const [name, part] of Object.entries(parts)) {
    const section = new RegExp(`(<!-- generated: ${name} -->\n).*?(<!-- end -->)`, "s");
    expect(text).toMatch(section);
    text = text.replace(section, (_, start, end) => `${start}\n${part}\n\n${end}`);
  }
  await expect(text).toMatchFileSnapshot(path);
}
