export function markdownTable(head, rows) {
  const line = (cells) => `| ${cells.map((cell) => cell.replaceAll("|", "\\|")).join(" | ")} |`;
  return [line(head), `|${"---|".repeat(head.length)}`, ...rows.map(line)].join("\n");
}

/** A page with `part` between `<!-- generated: NAME -->` and the next `<!-- end -->`. */
export function withGenerated(page, name, part) {
  const section = new RegExp(`(<!-- generated: ${name} -->\n).*?(<!-- end -->)`, "s");
  if (!section.test(page)) throw new Error(`The page has no generated part named ${name}.`);
  return page.replace(section, (_, start, end) => `${start}\n${part}\n\n${end}`);
}
