import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, readdirSync, readFileSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { gunzipSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import { writeFileAtomically } from "../../src/data/atomic-file.js";
import { openTable } from "../../src/data/table.js";
import { createTableWriter } from "../../src/data/writer.js";
import { csvOf, eachRow, encode, files, jsonLinesOf, mixedRows, plain, rewrite, train } from "./support.js";

const { save, fresh, path } = files();
const textOf = async (written) => readFileSync(await written, "utf8");
const FORMATS = ["csv", "tsv", "jsonl", "json", "parquet", "arff", "csv.gz"];

describe.each(FORMATS)("from %s", (from) => {
  const rows = mixedRows().map((row, at) => ({
    ...row,
    key_id: 2n ** 62n + BigInt(at),
    user: { age: at % 9 },
    vector: [at % 4, 0.5],
  }));
  const input = (async () => {
    const out = fresh(from);
    const like = [...Object.keys(mixedRows()[0]), "key_id", "user.age", "vector"];
    const writer = await createTableWriter({ out, like });
    await writer.writeObjects(rows);
    await writer.close();
    return out;
  })();

  test.each(["csv", "jsonl", "parquet", "arff"])(
    "to %s: every value encodes alike, and a 64-bit id is exact",
    async (to) => {
      const { encoding, records } = await train(await input);
      expect(records.levels).toHaveLength(8);
      const out = await rewrite(await input, fresh(to), { sieve_score: (row) => row / 64 });
      expect(await encode(out, encoding)).toEqual(plain(records));
      const written = await eachRow(out);
      expect(written.map((row) => [row.key_id, row.sieve_score])).toEqual(rows.map((row, at) => [row.key_id, at / 64]));
    },
  );

  test("rows can be dropped and cells replaced, and older sieve_ columns give way", async () => {
    const once = await rewrite(await input, fresh(from), { sieve_outcome: () => "old", sieve_changed: () => "kept" });
    const keep = Uint8Array.from(rows, (_, at) => at < 2);
    const replaced = new Map([
      [
        1,
        new Map([
          ["label", "a, b"],
          ["amount", 0.1 + 0.2],
          ["user.age", 77],
        ]),
      ],
    ]);
    const twice = await rewrite(once, fresh(from), { sieve_outcome: () => "new" }, { keep, replaced });
    expect((await openTable(twice)).columns.slice(-3)).toEqual(["vector", "sieve_changed", "sieve_outcome"]);
    const wanted = ["label", "amount", "user.age", "sieve_outcome"];
    expect(await eachRow(twice, (chunk, row) => wanted.map((name) => String(chunk.cell(row, name))))).toEqual([
      [rows[0].label, String(rows[0].amount), "0", "new"],
      ["a, b", "0.30000000000000004", "77", "new"],
    ]);
  });

  test("a table with no row kept is still a table", async () => {
    const out = await rewrite(await input, fresh(from), { sieve_outcome: () => "" }, { keep: new Uint8Array(60) });
    expect(from === "jsonl" ? [...readFileSync(out)] : await eachRow(out)).toEqual([]);
  });
});

test("cells come out as given, in the input's dialect", async () => {
  const csv = ' A ;b\r\n007;"x"\r\n 1,50 ;"say ""hi""\nthere"\r\n';
  expect(await textOf(rewrite(save(csv), fresh(), { s: () => 0.25 }))).toBe(
    ' A ;b;s\r\n007;"x";0,25\r\n 1,50 ;"say ""hi""\nthere";0,25\r\n',
  );
  const json = '{ "id": 12345678901234567890, "v": 1.50, "__proto__": {} }\n{}\n';
  expect(await textOf(rewrite(save(json, "jsonl"), fresh("jsonl"), { s: () => "x" }))).toBe(
    '{ "id": 12345678901234567890, "v": 1.50, "__proto__": {} ,"s":"x"}\n{"s":"x"}\n',
  );
});

test("codes that look like numbers keep their spelling in typed formats", async () => {
  const file = save("zip,section,n\n007,1.1,1\n123,1.10,2\n");
  for (const format of ["jsonl", "parquet"]) {
    expect(await eachRow(await rewrite(file, fresh(format)))).toEqual([
      { zip: "007", section: "1.1", n: 1 },
      { zip: "123", section: "1.10", n: 2 },
    ]);
  }
});

test("a replaced label keeps the type of the one it replaces", async () => {
  const replaced = new Map([
    [
      0,
      new Map([
        ["y", "0"],
        ["z", "false"],
      ]),
    ],
  ]);
  const json = save('{"y":1,"z":true}\n', "jsonl");
  for (const [file, format] of [
    [json, "jsonl"],
    [await rewrite(json, fresh("parquet")), "parquet"],
  ]) {
    expect(await eachRow(await rewrite(file, fresh(format), {}, { replaced }))).toEqual([{ y: 0, z: false }]);
  }
});

test.each(["csv", "parquet", "arff"])("a malformed JSON row keeps its text in %s", async (format) => {
  const out = await rewrite(save('{"a":1}\n{bad\n', "jsonl"), fresh(format));
  expect(Object.values((await eachRow(out))[1])).toContain("{bad");
});

test("an added cell cannot run as a formula, but numbers and signs stay exact", async () => {
  const labels = ["=1+1", "@SUM(A1)", "-2+3", "+cmd|x", "-1", "+1", "+", "-", "-0.5", "<=50K"];
  const out = await rewrite(save(`a,b\n${"=own,1\n".repeat(labels.length)}`), fresh(), { s: (row) => labels[row] });
  expect(await eachRow(out, (chunk, row) => [chunk.cell(row, "a"), chunk.cell(row, "s")])).toEqual(
    labels.map((label, at) => ["=own", at < 4 ? `'${label}` : label]),
  );
});

test(".gz compresses", async () => {
  expect(gunzipSync(readFileSync(await rewrite(save("a,b\n1,2\n"), fresh("jsonl.gz")))).toString()).toBe(
    '{"a":1,"b":2}\n',
  );
});

test("an input is never overwritten, by its own name or through a link", async () => {
  const file = save("a,b\n1,2\n");
  symlinkSync(file, path("link.csv"));
  for (const out of [file, path("link.csv")])
    await expect(rewrite(file, out)).rejects.toThrow(/would overwrite the input/);
  expect(readFileSync(file, "utf8")).toBe("a,b\n1,2\n");
});

test("an older file stays whole until the new one is, and keeps its permissions", async () => {
  const out = fresh();
  writeFileSync(out, "old", { mode: 0o600 });
  const writer = await createTableWriter({ out, like: ["a"] });
  await writer.writeObjects([{ a: 1 }]);
  await expect(writer.writeObjects([{ b: 1 }])).rejects.toThrow(/"b" first appears/);
  await writer.abort();
  expect(readFileSync(out, "utf8")).toBe("old");
  await writeFileAtomically(out, "new");
  expect([readFileSync(out, "utf8"), statSync(out).mode & 0o777]).toEqual(["new", 0o600]);
  await expect(writeFileAtomically(path("absent", "x"), "")).rejects.toThrow(/there is no folder/);
});

describe("in a pipe", () => {
  const built = (name) => JSON.stringify(new URL(`../../dist/data/${name}.js`, import.meta.url).href);
  const program = save(
    `import { openTable } from ${built("table")};
    import { createTableWriter } from ${built("writer")};
    const table = await openTable("-");
    const writer = await createTableWriter({ out: process.argv[2], like: table, inputs: ["-"] });
    for await (const chunk of table.chunks()) {
      await writer.write(chunk);
      if (process.argv[2]) console.log("written");
      if (writer.isClosed) break;
    }
    await writer.close();`,
    "mjs",
  );
  const long = csvOf(mixedRows(20_000));

  test("a table passes through unchanged", async () => {
    for (const input of [long, jsonLinesOf(mixedRows(5000))]) {
      expect(spawnSync(process.execPath, [program], { input, encoding: "utf8", maxBuffer: 1e8 }).stdout).toBe(input);
    }
    const [input, out] = [readFileSync(await rewrite(save(long), fresh("parquet"))), fresh()];
    spawnSync(process.execPath, [program, out], { input });
    expect(readFileSync(out, "utf8")).toBe(long);
  });

  test("a reader that stops early ends the run quietly", () => {
    const script = 'set -o pipefail; "$0" "$1" < "$2" | head -1';
    const run = spawnSync("bash", ["-c", script, process.execPath, program, save(long)], { encoding: "utf8" });
    expect([run.status, run.stderr, run.stdout]).toEqual([0, "", "amount,visits,opened,city,member,label\n"]);
  });

  test("a slow pipe's rows are read before it ends, and an interrupt leaves no file", async () => {
    const child = spawn(process.execPath, [program, path("interrupted.csv")]);
    child.stdin.write("a,b\n1,2\n");
    await once(child.stdout, "data");
    child.kill("SIGINT");
    expect(await once(child, "exit")).toEqual([null, "SIGINT"]);
    expect(existsSync(path("interrupted.csv"))).toBe(false);
    expect(readdirSync(path()).filter((name) => name.endsWith(".tmp"))).toEqual([]);
  });
});
