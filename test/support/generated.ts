import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { expect } from "vitest";
import { withGenerated } from "./markdown.js";

/** Holds a page's `<!-- generated: NAME -->` parts to these texts. `npx vitest run FILE -u` rewrites them. */
export async function expectGenerated(page, parts) {
  const path = fileURLToPath(new URL(`../../docs/${page}`, import.meta.url));
  let text = readFileSync(path, "utf8");
  for (const [name, part] of Object.entries(parts)) text = withGenerated(text, name, part);
  await expect(text).toMatchFileSnapshot(path);
}
