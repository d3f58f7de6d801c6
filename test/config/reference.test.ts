import { readFileSync, writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { loadConfig } from "../../src/config/load.js";
import { describe, KEYS, nameOf, variableOf } from "../../src/config/names.js";
import { CONNECTION_SECTIONS, SERVICE_SECTIONS } from "../../src/config/settings.js";
import { scratch } from "../support/cli.js";
import { expectGenerated } from "../support/generated.js";
import { markdownTable } from "../support/markdown.js";

const path = scratch();

function settingRow(key) {
  const { help, accepts, fallback, isSecret, isRequired, separator } = describe(key);
  return [
    `\`${isSecret ? variableOf(key) : nameOf(key)}\``,
    `${help}.${separator === ";" ? " Repeatable." : ""}`,
    accepts.replaceAll("*", "\\*"),
    isRequired ? "**required**" : (fallback ?? ""),
  ];
}

test("the configuration page lists every setting as the schema has it", async () => {
  const sections = Object.entries({ ...CONNECTION_SECTIONS, ...SERVICE_SECTIONS });
  expect(sections.flatMap(([, section]) => Object.keys(section))).toEqual(KEYS);
  const tables = sections.map(
    ([title, section]) =>
      `### ${title}\n\n${markdownTable(["Setting", "Meaning", "Accepts", "Default"], Object.keys(section).map(settingRow))}`,
  );
  await expectGenerated("configuration.md", { settings: tables.join("\n\n") });
});

test("the page's example file loads", () => {
  const page = readFileSync(new URL("../../docs/configuration.md", import.meta.url), "utf8");
  writeFileSync(path("example.yaml"), /```yaml\n(.*?)```/s.exec(page)[1]);
  const config = loadConfig({ config: path("example.yaml") }, { LABELSIEVE_SASL_PASSWORD: "secret" });
  expect(config).toMatchObject({ tls: true, saslUsername: "labelsieve", arm: ["majority", "precision:0.9"] });
});
