import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";
import { GROUPS, listNoises, listParts, TAXONOMY } from "../../src/noise/describe.js";

const PAGE = fileURLToPath(new URL("../../docs/noise-models.md", import.meta.url));
/** The page explains these once. */
const COMMON = ["level", "exact", "order", "holdout"];

const code = (text) => `\`${text}\``;
const table = (head, rows) =>
  [head, head.map(() => "---"), ...rows].map((cells) => `| ${cells.join(" | ")} |`).join("\n");
const settings = ({ parameters, numericOnly }) =>
  parameters
    .filter(({ name, default: fallback }) => !COMMON.includes(name) || (name === "level" && fallback))
    .map((own) => (own.required ? `**${own.name}**` : `${own.name} (${own.default})`))
    .concat(numericOnly ? ["numeric only"] : [])
    .join(", ");
const partsTable = (role) =>
  table(
    [role, "meaning", "parameters"],
    listParts()
      .filter((part) => part.role === role)
      .map((part) => [code(part.name), part.summary, settings(part)]),
  );

const SECTIONS = {
  catalogue: table(
    ["id", "alias", "taxonomy", "groups", "composition", "parameters"],
    listNoises().map((model) => [
      code(model.id),
      model.alias === model.id ? "" : code(model.alias),
      model.taxonomy.join(" "),
      model.groups.join(" "),
      code(model.composition),
      settings(model),
    ]),
  ),
  taxonomy: table(["class", "meaning"], Object.entries(TAXONOMY)),
  groups: `${Object.entries(GROUPS)
    .map((group) => group.join(" "))
    .join(", ")}.`,
  selections: partsTable("selection"),
  disruptions: partsTable("disruption"),
};

test("the page's tables are those of the code (vitest -u rewrites them)", async () => {
  let page = readFileSync(PAGE, "utf8");
  for (const [name, content] of Object.entries(SECTIONS)) {
    const section = new RegExp(`(?<=<!-- generated: ${name} -->\n)[^]*?(?=<!-- end -->)`);
    expect(page).toMatch(section);
    page = page.replace(section, () => `\n${content}\n\n`);
  }
  await expect(page).toMatchFileSnapshot(PAGE);
});
