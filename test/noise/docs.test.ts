import { test } from "vitest";
import { listNoises, listParts } from "../../src/noise/describe.js";
import { GROUPS, TAXONOMY } from "../../src/noise/legends.js";
import { expectGenerated } from "../support/generated.js";
import { markdownTable } from "../support/markdown.js";

/** The page explains these once. */
const COMMON = ["level", "exact", "order", "holdout"];

const code = (text) => `\`${text}\``;
const settings = ({ parameters, numericOnly }) =>
  parameters
    .filter(({ name, default: fallback }) => !COMMON.includes(name) || (name === "level" && fallback))
    .map((own) => (own.required ? `**${own.name}**` : `${own.name} (${own.default})`))
    .concat(numericOnly ? ["numeric only"] : [])
    .join(", ");
const partsTable = (role) =>
  markdownTable(
    [role, "meaning", "parameters"],
    listParts()
      .filter((part) => part.role === role)
      .map((part) => [code(part.name), part.summary, settings(part)]),
  );

const SECTIONS = {
  catalogue: markdownTable(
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
  taxonomy: markdownTable(["class", "meaning"], Object.entries(TAXONOMY)),
  groups: `${Object.entries(GROUPS)
    .map((group) => group.join(" "))
    .join(", ")}.`,
  selections: partsTable("selection"),
  disruptions: partsTable("disruption"),
};

test("the page's tables are those of the code", () => expectGenerated("noise-models.md", SECTIONS));
