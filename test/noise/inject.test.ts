import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { describe, expect, test } from "vitest";
import { createRandom } from "../../src/core/random.js";
import { openTable } from "../../src/data/table.js";
import { injectTable } from "../../src/noise/table/inject.js";
import { labelsieve, scratch } from "../support/cli.js";
import { fixture } from "./support.js";

const path = scratch();
const IRIS = fileURLToPath(fixture("iris.csv"));
const linesOf = (file) => readFileSync(file, "utf8").trimEnd().split(/\r?\n/);
const jsonLines = (rows) => rows.map((row) => JSON.stringify(row)).join("\n");
const forty = (rowOf) => Array.from({ length: 40 }, (_, row) => rowOf(row));

/** Injects into a file with this content, and gives the summary and the output's lines. */
async function inject(name, content, noise, options = {}) {
  writeFileSync(path(name), content);
  const out = path(`noisy-${name}`);
  const summary = await injectTable(await openTable(path(name)), { label: "class", noise, out, ...options });
  return { summary, lines: linesOf(out) };
}

describe("injectTable", () => {
  test("keeps every other cell as given, in a table with no usable feature", async () => {
    const rows = forty((row) => [`00${row}`, `"a note; with ""quotes"" ${row}"`, "1,50", row % 2 ? "spam" : "ham"]);
    const text = ["id;note;price;class", ...rows.map((cells) => cells.join(";"))].join("\r\n");
    const { summary, lines } = await inject("notes.csv", text, "ncar:0.25");
    expect(lines[0]).toBe("id;note;price;class;sieve_true_label;sieve_changed");
    const isChanged = lines.slice(1).map((line) => line.endsWith(";true"));
    const other = { spam: "ham", ham: "spam" };
    expect(lines.slice(1)).toEqual(
      rows.map((cells, row) =>
        [...cells.with(3, isChanged[row] ? other[cells[3]] : cells[3]), cells[3], isChanged[row]].join(";"),
      ),
    );
    expect([isChanged.filter(Boolean).length, summary.changed, summary.rate]).toEqual([10, 10, 0.25]);
  });

  test("keeps JSON labels' types, nesting and 64-bit ids", async () => {
    const text = forty((row) => `{"id":9007199254740993,"meta":{"class":${row % 2}}}`).join("\n");
    const { lines } = await inject("typed.jsonl", text, "ncar:1", { label: "meta.class" });
    expect(lines[0]).toBe('{"id":9007199254740993,"meta":{"class":1},"sieve_true_label":0,"sieve_changed":true}');
  });

  test("gives the true label in each row's own spelling, beside a malformed row", async () => {
    const spellings = ["yes", "Yes", "no", " no"];
    const text = jsonLines(forty((row) => ({ class: spellings[row % 4] })));
    const { lines } = await inject("spelt.jsonl", `${text}\n{"class":"yes",bad\n${text}`, "ncar:0.5");
    const given = forty((row) => spellings[row % 4]);
    expect(lines.map((line) => JSON.parse(line).sieve_true_label)).toEqual([...given, null, ...given]);
  });

  test("copies rows with no label, and gives noise to rows with no features", async () => {
    const text = ["x,class", ...forty((row) => `${row % 7},${row % 2 ? "a" : "b"}`), "3,", ",a"].join("\n");
    const { summary, lines } = await inject("gaps.csv", text, "sym_cuni_cn:1");
    expect(summary).toMatchObject({ rows: 42, unlabelled: 1, selected: 41 });
    expect(lines[41]).toBe("3,,,false");
    expect(lines[42]).toMatch(/^,[ab],a,/);
  });

  test("counts the rows that a gap keeps from a neighbour model", async () => {
    const text = [
      "x,z,class",
      ...forty((row) => `${row < 10 ? "" : (row % 9) / 2},${row % 7},${row % 2 ? "a" : "b"}`),
    ].join("\n");
    const { summary, lines } = await inject("skipped.csv", text, "nei_bor_ln:0.2");
    expect(summary).toMatchObject({ skipped: 10, changed: 6 });
    expect(lines.slice(1, 11).every((line) => line.endsWith("false"))).toBe(true);
  });

  test("writes attribute noise in each column's own kind and units", async () => {
    const random = createRandom("kinds");
    const rows = forty((row) => ({
      stamp: 1_700_000_000_000 + Math.floor(random() * 1e6),
      day: `2024-03-${10 + (row % 17)}`,
      size: ["S", "M", "L"][row % 3],
      embedding: [random(), random()],
      class: row % 2 ? "a" : "b",
    }));
    const { summary, lines } = await inject("kinds.jsonl", jsonLines(rows), "sym_uni_an:0.5");
    const noisy = lines.map((line) => JSON.parse(line));
    const cellsOf = ({ stamp, day, size, embedding }) => [stamp, day, size, ...embedding];
    const differing = rows.map((row, at) => cellsOf(row).map((cell, column) => cell !== cellsOf(noisy[at])[column]));
    expect(cellsOf(rows[0]).map((_, column) => differing.filter((row) => row[column]).length)).toEqual([
      20, 20, 20, 20, 20,
    ]);
    expect(summary.attributes.map(({ changed }) => changed)).toEqual([20, 20, 20, 20, 20]);
    expect(noisy.map((row) => row.sieve_changed)).toEqual(differing.map((row) => row.includes(true)));
    for (const { stamp, day, size } of noisy) {
      expect(Number.isInteger(stamp) && stamp >= 1.7e12 && stamp <= 1.7e12 + 1e6).toBe(true);
      expect(`${day} ${size}`).toMatch(/^2024-03-[12]\d [SML]$/);
    }
  });

  test("reads a band in the table's units", async () => {
    const text = ["stamp,class", ...forty((row) => `${1e9 + row + 0.5},${row % 2 ? "a" : "b"}`)].join("\n");
    const { lines } = await inject(
      "band.csv",
      text,
      "oned_uni_ln:1:attribute=stamp:lower=1000000002.5:upper=1000000004.5",
    );
    expect(lines.filter((line) => line.endsWith("true")).map(Number.parseFloat)).toEqual([
      1e9 + 2.5,
      1e9 + 3.5,
      1e9 + 4.5,
    ]);
  });

  test("drops the unselected rows of open classes, and appends a smudge", async () => {
    const iris = readFileSync(IRIS);
    const open = await inject("open.csv", iris, "opes_idu_ln:0.4");
    expect([open.summary.dropped, open.summary.changed, open.lines.length]).toEqual([30, 20, 121]);
    expect(open.lines.some((line) => line.split(",")[4] === "setosa")).toBe(false);
    const { lines } = await inject("smudge.csv", iris, "smu_cuni_ln:0.2");
    expect(lines[0]).toMatch(/,class,smudge,sieve_true_label,sieve_changed$/);
    expect(lines.filter((line) => line.split(",")[5] === "1")).toHaveLength(30);
    await expect(inject("again.csv", lines.join("\n"), "smu_cuni_ln:0.2")).rejects.toThrow("already has");
  });

  test("says so when it replaces an earlier injection's truth", async () => {
    const first = await inject("first.csv", readFileSync(IRIS), "ncar:0.1");
    const second = await inject("second.csv", first.lines.join("\n"), "ncar:0.1");
    expect(second.lines[0]).toBe(first.lines[0]);
    expect(second.summary.notices).toEqual([expect.stringContaining("already has sieve_true_label")]);
  });

  test("takes observed noise from a pool, matching classes by name", async () => {
    const transition = Float64Array.of(1, 0, 0, 0, 0.8, 0.2, 0, 0.5, 0.5);
    const pool = { encoding: { classes: ["0", "a", "b"] }, calibration: { transition } };
    const text = (second) => ["class", ...forty((row) => (row % 2 ? "a" : second))].join("\n");
    expect((await inject("pooled.csv", text("b"), "observed", { pool })).summary.counts).toEqual([
      [16, 4],
      [10, 10],
    ]);
    await expect(inject("stranger.csv", text("z"), "observed", { pool })).rejects.toThrow('class "z"');
  });

  test("estimates observed noise from the table's own wrong labels", async () => {
    const random = createRandom("observed");
    const rows = Array.from({ length: 3000 }, (_, row) => {
      const truth = row % 2;
      return `${(4 * truth + random()).toFixed(3)},${random().toFixed(3)},${truth && row % 10 !== 1 ? "b" : "a"}`;
    });
    const { summary } = await inject("estimated.csv", ["x,z,class", ...rows].join("\n"), "observed");
    expect(summary.transition[0][1]).toBeLessThan(0.05);
    expect(Math.abs(summary.transition[1][0] - 0.2)).toBeLessThan(0.06);
  });
});

describe("the commands", () => {
  const run = (...args) => labelsieve(["inject", IRIS, "--label", "class", ...args]);

  test("inject reports what it wrote, and a seed repeats from a pipe", () => {
    const noise = ["--noise", "mulc_udir_ln", "--level", 0.2, "--param", "map=setosa:virginica", "--seed", 7];
    const summary = JSON.parse(run(...noise, "--out", path("out.csv"), "--json").stdout);
    expect(summary).toMatchObject({
      rows: 150,
      changed: 10,
      transition: [
        [0.8, 0, 0.2],
        [0, 1, 0],
        [0, 0, 1],
      ],
    });
    expect(linesOf(path("out.csv")).filter((line) => line.endsWith(",virginica,setosa,true"))).toHaveLength(10);
    const piped = labelsieve(["inject", "-", "--label", "class", ...noise], { input: readFileSync(IRIS) });
    expect(piped.stdout).toBe(readFileSync(path("out.csv"), "utf8"));
    expect(piped.stderr).toMatch(/changed 10 of 150 rows \(6\.7%\)[\s\S]*setosa +80\.0% +0\.0% +20\.0%/);
    expect(run(...noise, "--seed", 8).stdout).not.toBe(piped.stdout);
  });

  test("inject refuses a mistake with exit 2, and writes nothing", () => {
    for (const [args, message] of [
      [["--noise", "nar", "--level", "0.1,0.2"], "levels needs 3 entries"],
      [["--noise", "ncar:0.1", "--param", "exact"], "NAME=VALUE"],
    ]) {
      expect(run(...args, "--out", path("never.csv"))).toMatchObject({
        status: 2,
        stderr: expect.stringContaining(message),
      });
    }
    expect(existsSync(path("never.csv"))).toBe(false);
  });

  test("inject never overwrites its input", () => {
    writeFileSync(path("input.csv"), readFileSync(IRIS));
    const { status } = labelsieve([
      "inject",
      path("input.csv"),
      "--label",
      "class",
      "--noise",
      "ncar:0.1",
      "--out",
      path("input.csv"),
    ]);
    expect([status, linesOf(path("input.csv"))]).toEqual([2, linesOf(IRIS)]);
  });

  test("noises lists, filters and explains", () => {
    const listed = (...args) => JSON.parse(labelsieve(["noises", "--json", ...args]).stdout);
    const survey = listed().filter(({ id, alias }) => id !== alias);
    expect(["label", "attribute", "combined"].map((kind) => survey.filter(({ type }) => type === kind).length)).toEqual(
      [54, 16, 2],
    );
    expect(listed("--taxonomy", "nar,dcar", "--group", "defaults,L7").map(({ alias }) => alias)).toEqual([
      "asy_def_ln",
      "opes_idu_ln",
    ]);
    expect(labelsieve(["noises", "boud_gau_an"]).stdout).toMatch(/ranked\(near\)[\s\S]*pool \(default: 0\.1\)/);
    expect(labelsieve(["noises", "--group", "bordeline"])).toMatchObject({
      status: 2,
      stderr: expect.stringContaining('"borderline"'),
    });
  });
});
