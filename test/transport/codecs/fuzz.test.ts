import { execFile } from "node:child_process";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { sum } from "../../../src/core/arrays.js";
import { scratch } from "../../support/cli.js";
import { confluent, schemaFile } from "./support.js";

const path = scratch();
const MUTANTS_EACH = 34_000;

test("over 100,000 seeded mutations of JSON and Avro records cause no crash, hang or lost record", async () => {
  // Without its map the schema is flat, which takes the path that builds no object.
  const schema = JSON.parse(confluent.schema);
  const flat = schemaFile(path("flat.avsc"), {
    ...schema,
    fields: schema.fields.filter(({ name }) => name !== "extra"),
  });
  const args = [
    "--max-old-space-size=96",
    fileURLToPath(new URL("mutate.mjs", import.meta.url)),
    flat,
    String(MUTANTS_EACH),
  ];
  const { stdout } = await promisify(execFile)(process.execPath, args, { timeout: 280_000 });
  const { results, peakMegabytes } = JSON.parse(stdout);
  expect(peakMegabytes).toBeLessThan(400);
  expect(Object.keys(results)).toEqual(["json", "bare", "framed"]);
  for (const reasons of Object.values(results)) {
    expect(sum(Object.values(reasons))).toBe(MUTANTS_EACH);
    for (const reason of ["none", "undecodable", "over-limit"]) expect(reasons[reason]).toBeGreaterThan(0);
  }
}, 300_000);
