import { writeFileSync } from "node:fs";
import { createRandom } from "../../src/core/random.js";
import { Encoder } from "../../src/data/encoder.js";
import { openTable } from "../../src/data/table.js";
import { readTrainingData } from "../../src/data/training.js";
import { createTableWriter } from "../../src/data/writer.js";
import { scratch } from "../support/cli.js";

/** Call at the top of a test file. `save` writes a new file and returns its path. */
export function files() {
  const path = scratch();
  let count = 0;
  const fresh = (extension = "csv") => path(`${count++}.${extension}`);
  const save = (content, extension = "csv") => {
    const file = fresh(extension);
    writeFileSync(file, content);
    return file;
  };
  return { fresh, save, path };
}

/** Numbers, a date, words, truth values and gaps. */
export function mixedRows(count = 60) {
  const random = createRandom(1);
  return Array.from({ length: count }, (_, row) => ({
    amount: Math.round(random() * 500_000) / 100,
    visits: row % 9 === 4 ? null : Math.floor(random() * 6),
    opened: new Date(Date.UTC(2024, 0, 1 + Math.floor(random() * 300))).toISOString().slice(0, 10),
    city: ["Oslo", "São Paulo", "New York"][Math.floor(random() * 3)],
    member: random() < 0.5,
    label: random() < 0.4 ? "fraud" : "ok",
  }));
}

export function csvOf(rows, { delimiter = ",", newline = "\n", spell = (value, _name) => value ?? "" } = {}) {
  const names = Object.keys(rows[0]);
  const lines = [names, ...rows.map((row) => names.map((name) => spell(row[name], name)))];
  return lines.map((cells) => cells.join(delimiter) + newline).join("");
}

export function jsonLinesOf(rows) {
  return rows.map((row) => `${JSON.stringify(row)}\n`).join("");
}

export async function train(path, options = {}) {
  return readTrainingData(await openTable(path, options), { label: "label", ...options });
}

/** A whole file under a given encoding, as plain arrays. */
export async function encode(path, encoding, options = {}) {
  const table = await openTable(path, options);
  const encoder = new Encoder(encoding);
  await encoder.check(table);
  const batches = [];
  for await (const chunk of table.chunks()) batches.push(encoder.encodeChunk(chunk));
  return plain(...batches);
}

export function plain(...batches) {
  const all = (key) => batches.flatMap((records) => [...records[key]]);
  return { x: all("x"), labels: all("labels"), faults: all("faults") };
}

/** What `take(chunk, row)` gives for every row. */
export async function eachRow(path, take = (chunk, row) => chunk.object(row), options = {}) {
  const taken = [];
  for await (const chunk of (await openTable(path, options)).chunks()) {
    for (let row = 0; row < chunk.rows; row++) taken.push(take(chunk, row));
  }
  return taken;
}

/** Writes a table out again. Each added column is given as a function of the row's number. */
export async function rewrite(path, out, added = {}, changes = {}) {
  const table = await openTable(path);
  const writer = await createTableWriter({ out, like: table, added: Object.keys(added), inputs: [path] });
  for await (const chunk of table.chunks()) {
    const cells = Object.values(added).map((cell) =>
      Array.from({ length: chunk.rows }, (_, row) => cell(chunk.first + row)),
    );
    await writer.write(chunk, cells, changes);
  }
  await writer.close();
  return out;
}
