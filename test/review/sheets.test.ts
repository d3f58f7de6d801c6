import { readFileSync, writeFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { openTable, tableOfRows } from "../../src/data/table.js";
import { labelledRows, readTrainingData } from "../../src/data/training.js";
import { withReviewedLabels } from "../../src/pipeline/review/reviewed-labels.js";
import { reviewTables } from "../../src/pipeline/review/tables.js";
import { labelsieve, scratch } from "../support/cli.js";
import { blobs, flipped } from "../support/streams.js";

const path = scratch();

function saved(name, lines) {
  writeFileSync(path(name), lines.join("\n"));
  return path(name);
}

const review = async (files, label = "label") =>
  reviewTables(await Promise.all(files.map((file) => openTable(file))), { label });

const HEAD = "x,label,sieve_outcome,sieve_suggested,sieve_answer,sieve_wrong";

describe("answers in a file", () => {
  test("take NA as a class only where one has that name, and not where it fills both columns", async () => {
    const rows = ["1,EU,flagged,AS,NA,", "2,EU,flagged,AS,EU,", "3,EU,flagged,AS,NA,NA"];
    const withClass = await review([saved("regions.csv", [HEAD, ...rows, "4,NA,passed,,,"])]);
    expect(withClass.flagged).toMatchObject({ reviewed: 2, wrong: 1 });
    expect((await review([saved("gaps.csv", [HEAD, ...rows])])).flagged).toMatchObject({ reviewed: 1, wrong: 0 });
  });

  test("tell apart classes that differ only by case", async () => {
    const file = saved("genes.csv", [HEAD, "1,Aa,flagged,aa,aa,", "2,Aa,flagged,aa,Aa,", "3,aa,flagged,AA,Aa,"]);
    expect((await review([file])).flagged).toMatchObject({ reviewed: 3, wrong: 2 });
  });

  test("are read as people write them", async () => {
    const file = saved("written.csv", [
      `\ufeff${HEAD.toUpperCase().replaceAll(",", ";")}\r`,
      "1,5;cat;flagged;dog; Dog ;\r",
      "2;cat;flagged;dog;CAT;\r",
      "3;1;flagged;-1;1.0;\r",
      "4;1;flagged;-1;'-1;\r",
      "5;cat;flagged;dog;;Yes\r",
      "6;cat;flagged;dog;?;\r",
      "7;cat;flagged;dog;ferret;x\r",
      "8;cat;Passed;;dog;\r",
      "9;cat;passed;;;FALSE\r",
      "10;cat;unjudged;;dog;\r",
    ]);
    expect(await review([file])).toMatchObject({
      flagged: { records: 7, reviewed: 6, wrong: 4 },
      passed: { records: 2, reviewed: 2, wrong: 1 },
      answers: { recorded: 8, unmatched: 1 },
    });
  });

  test("come back by verdict id from other files, and the first stands", async () => {
    const verdicts = saved("out.csv", [
      "x,label,sieve_outcome,sieve_suggested",
      "1,a,flagged,b",
      "2,a,flagged,b",
      "3,b,passed,",
    ]);
    const answers = saved("answers.csv", [
      "sieve_id,sieve_answer",
      "out.csv:0:1,b",
      "out.csv:0:1,B",
      "out.csv:0:1,a",
      "out.csv:0:9,a",
      "junk,a",
    ]);
    expect(await review([answers, verdicts])).toMatchObject({
      flagged: { records: 2, reviewed: 1, wrong: 1 },
      answers: { recorded: 1, repeated: 1, conflicting: 1, unmatched: 2 },
    });
  });

  test("keep their sample's share when a spreadsheet saves it with a decimal comma or as a percentage", async () => {
    const file = saved("shares.csv", [
      "label;sieve_id;sieve_outcome;sieve_review_share;sieve_wrong",
      "a;t:0:1;passed;0,1;no",
      "a;t:0:2;passed;2,5%;no",
    ]);
    expect((await review([file])).passed.records).toBe(50);
  });

  test.each([
    [[HEAD, "1,cat,flagged,dog,dgo,"], /row 1: sieve_answer is "dgo".*Did you mean "dog"/],
    [[HEAD, "1,cat,flagged,dog,,", "2,cat,flagged,dog,correct,"], /row 2: .* no label of these records/],
    [[HEAD, "1,cat,flagged,dog,,maybe"], /row 1: sieve_wrong is "maybe"/],
    [[HEAD, "1,cat,flagged,dog,dog,no"], /contradicts/],
    [[HEAD, "1,cat,constructor,dog,dog,"], /not an outcome/],
    [["x,label,sieve_outcome", "1,cat,flagged"], /Add a column sieve_answer/],
    [["sieve_id,sieve_answer", "t:0:1,cat"], /table of verdicts too/],
    [["sieve_id,sieve_outcome,sieve_given,sieve_answer", "t:0:1,passed,cat,cat"], /needs sieve_review_share/],
  ])("are refused with the cause: %j", async (lines, message) => {
    await expect(review([saved("bad.csv", lines)])).rejects.toMatchObject({
      name: "InputError",
      message: expect.stringMatching(message),
    });
  });
});

test("filter, a sheet, reviewers, then the measured figures and a new pool, by command", () => {
  const jsonLines = (rows) => rows.map((row) => JSON.stringify(row));
  const read = (name) =>
    readFileSync(path(name), "utf8")
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line));
  const run = (...call) => {
    const result = labelsieve(call, { cwd: path() });
    expect(result.status, result.stderr).toBe(0);
    return result;
  };
  const truth = blobs({ rows: 3000, gap: 2 }).map((row) => ({ ...row, sieve_truth: row.label }));
  saved("history.jsonl", jsonLines(blobs({ rows: 300, gap: 2, seed: 3 })));
  saved("in.jsonl", jsonLines(flipped(truth, 0.15)));
  const quick = ["--label", "label", "--members", "linear"];
  run("train", "history.jsonl", ...quick, "--out", "a.pool");
  run("filter", "in.jsonl", "--pool", "a.pool", "--out", "judged.jsonl");
  run("review", "judged.jsonl", "--draw", "20%", "--out", "sheet.jsonl");
  const sheet = read("sheet.jsonl");
  saved("sheet.jsonl", jsonLines(sheet.map((row) => ({ ...row, sieve_answer: row.sieve_truth }))));

  const judged = read("judged.jsonl");
  const flags = judged.filter((row) => row.sieve_outcome === "flagged");
  const caught = flags.filter((row) => row.sieve_changed).length;
  const { precision, recall, passed } = JSON.parse(run("review", "sheet.jsonl", "--label", "label", "--json").stdout);
  expect(precision.estimate).toBe(caught / flags.length);
  expect(Math.abs(passed.reviewed / (judged.length - flags.length) - 0.2)).toBeLessThan(0.03);
  expect(recall.low).toBeLessThan(caught / judged.filter((row) => row.sieve_changed).length);
  expect(recall.high).toBeGreaterThan(caught / judged.filter((row) => row.sieve_changed).length);
  expect(recall.high - recall.low).toBeLessThan(0.2);

  expect(labelsieve(["review", path("sheet.jsonl")])).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("--label"),
  });
  const { stderr } = run("train", "in.jsonl", ...quick, "--reviewed", "sheet.jsonl", "--out", "b.pool");
  expect(stderr).toContain(`${sheet.filter((row) => row.sieve_changed).length} relabelled, 0 added`);
});

test("training takes reviewed labels: relabelled once each, added if absent, left out if only known to be wrong", async () => {
  const row = (x, label, more) => ({ x: x + 0.5, colour: x % 2 ? "red" : "blue", label, ...more });
  const table = [row(1, "a"), row(1, "a"), row(2, "a"), row(3, "b"), row(4, "b"), row(7, "a"), row(6, "b")];
  table.push(row(10, "a"), row(11, "b"), row(12, "a"));
  const training = await readTrainingData(tableOfRows(table), { label: "label", use: ["x", "colour"] });
  const reviewed = [
    row(1, "a", { sieve_id: "t:0:1", sieve_answer: "B" }),
    row(1, "a", { sieve_id: "t:0:1", sieve_answer: "B" }),
    row(2, "a", { sieve_id: "t:0:2", sieve_wrong: true }),
    row(3, "b", { sieve_id: "t:0:3", sieve_wrong: false }),
    row(4, "a", { sieve_id: "t:0:4", sieve_answer: "b" }),
    row(8, "stray", { sieve_id: "t:0:5", sieve_answer: "a", colour: "green" }),
    row(9, "a", { sieve_id: "t:0:6", sieve_answer: "c" }),
    row(7, "a", { sieve_id: "t:0:7" }),
  ];
  const result = await withReviewedLabels(training, [tableOfRows(reviewed)]);
  const { data, rows } = labelledRows(result);
  expect([...rows]).toEqual([0, 1, 3, 4, 5, 6, 7, 8, 9, 10, 11]);
  expect([...data.y]).toEqual([1, 0, 1, 1, 0, 1, 0, 1, 0, 1, 0]);
  expect([...data.x.slice(-2)]).toEqual([8.5, Number.NaN]);
  expect(result.groups[10]).toBe(result.groups[4]);
  expect(new Set(result.groups).size).toBe(new Set(training.groups).size + 1);
  expect(result.notices.at(-1)).toMatch(/6 reviewed records: 1 confirmed, 1 relabelled, 2 added, 2 left out.*"c"/);
  expect([...training.records.labels]).toEqual([0, 0, 0, 1, 1, 0, 1, 0, 1, 0]);
});
