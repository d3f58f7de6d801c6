/** Feeds damaged files to every reader and writer. Run by `properties.test.ts` in a process with a small heap. */
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { InputError } from "../../dist/core/errors.js";
import { createRandom, randomBelow } from "../../dist/core/random.js";
import { openTable } from "../../dist/data/table.js";
import { readTrainingData } from "../../dist/data/training.js";
import { createTableWriter } from "../../dist/data/writer.js";

const [folder, runs, seed] = process.argv.slice(2);
const random = createRandom(seed);
const pick = (items) => items[randomBelow(items.length, random)];
const times = (line) => Array.from({ length: 30 }, (_, row) => line(row, "ab"[row % 2])).join("");

const SAMPLES = [
  `n,when,note,label\n${times((row, label) => `${row % 7}.5,${row + 1}/1/2024,"x, ""${row % 3}""\ny",${label}\n`)}`,
  `Title\r\nn;v;label\r\n${times((row, label) => `1.00${row % 7},5;[1 ${row}];${label}\r\n`)}`,
  times((row, label) => `{"n":${row % 7}e1,"u":{"v":[1,${row}],"s":"\\u00e9${row % 3}"},"label":"${label}"}\n`),
  `[${times((row, label) => `{\n "n": -${row % 7},\n "id": 1234567890123456789, "label": "${label}"},`)}{}]`,
  `@relation r\n@attribute n real\n@attribute label {a,b}\n@data\n${times((row, label) => (row % 3 ? `${row % 7},'${label}'\n` : `{0 2,1 ${label}}\n`))}`,
];
const PIECES = [..."\"',;\t\n\r{}[]:\\%?.-e0 \0é", "__proto__", "1e999", "NaN", "\ufeff", "9".repeat(20), "@data\n"];

function damage(sample) {
  let bytes = Buffer.from(sample);
  for (let edits = 1 + randomBelow(4, random); edits > 0; edits--) {
    const at = randomBelow(random() < 0.3 ? 60 : bytes.length, random);
    const inserted = Buffer.from(pick(PIECES).repeat(pick([0, 1, 1, 1, 1, 2, 3, 20_000])));
    bytes = Buffer.concat([bytes.subarray(0, at), inserted, bytes.subarray(at + pick([0, 0, 1, 1, 9, 1e6]))]);
    if (random() < 0.05) bytes[at] = randomBelow(256, random);
  }
  return bytes;
}

/** Only an InputError may come of it, and whatever is read must be written. */
async function exercise(file) {
  const table = await openTable(file);
  const out = join(folder, `out.${pick(["csv", "jsonl", "json", "parquet", "arff"])}`);
  const writer = await createTableWriter({ out, like: table, added: ["sieve_n"] });
  try {
    for await (const chunk of table.chunks()) await writer.write(chunk, [new Array(chunk.rows).fill(1)]);
  } finally {
    await writer.abort();
  }
  const { records } = await readTrainingData(table, { label: "label" });
  if (records.x.some((value) => Math.abs(value) === Infinity)) throw new Error("an infinite feature");
}

let read = 0;
for (let run = 0; run < Number(runs); run++) {
  const file = join(folder, "damaged");
  writeFileSync(file, damage(pick(SAMPLES)));
  try {
    await exercise(file);
    read++;
  } catch (error) {
    if (!(error instanceof InputError)) throw new Error(`Run ${run} of seed ${seed}`, { cause: error });
  }
}
console.log(read);
