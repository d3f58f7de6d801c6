import { sum, takeRows } from "../../src/core/arrays.js";
import { createRandom, randomBelow, randomNormal } from "../../src/core/random.js";
import { takeFeatures } from "../../src/data/batch.js";

/** Rows of Gaussian classes. Class c is centred `gap` along feature c, so features past the classes are noise. */
export function blobs({ rows, shares = [0.5, 0.5], names = ["a", "b", "c", "d"], gap = 3, features = 4, seed = 1 }) {
  const random = createRandom(seed);
  return Array.from({ length: rows }, () => {
    const draw = random();
    const label = Math.max(
      0,
      shares.findIndex((_, at) => draw < sum(shares.slice(0, at + 1))),
    );
    const cells = Array.from({ length: features }, (_, at) => [
      `x${at}`,
      +(randomNormal(random) + gap * +(at === label)).toFixed(3),
    ]);
    return { ...Object.fromEntries(cells), label: names[label] };
  });
}

/** Flips each label with chance `rate`, and marks it in `sieve_changed`. */
export function flipped(rows, rate, seed = 2, column = "label") {
  const random = createRandom(seed);
  const names = [...new Set(rows.map((row) => row[column]))];
  return rows.map((row) => {
    if (random() >= rate) return { ...row, sieve_changed: false };
    const others = names.filter((name) => name !== row[column]);
    return { ...row, [column]: others[randomBelow(others.length, random)], sieve_changed: true };
  });
}

export function f1Of(isFlagged, isWrong) {
  const count = (marks) => marks.filter(Boolean).length;
  return (2 * count(isFlagged.map((flag, at) => flag && isWrong[at]))) / (count(isFlagged) + count(isWrong));
}

/** Records `from` to `to` of an encoded and scored stream. */
export function part({ records, scores }, from, to) {
  const rows = Int32Array.from({ length: to - from }, (_, at) => from + at);
  const within = (byRow) =>
    new Map([...byRow].filter(([row]) => row >= from && row < to).map(([row, text]) => [row - from, text]));
  return [
    {
      ...takeFeatures(records, rows),
      labels: records.labels.slice(from, to),
      faults: records.faults.slice(from, to),
      unknownLabels: within(records.unknownLabels),
      details: within(records.details),
    },
    {
      rows: rows.length,
      votes: takeRows(scores.votes, scores.votes.length / scores.rows, rows),
      posterior: takeRows(scores.posterior, scores.posterior.length / scores.rows, rows),
    },
  ];
}

/** For rows whose cells need no quotes. */
export function csvOf(rows) {
  const columns = Object.keys(rows[0]);
  return `${[columns, ...rows.map((row) => columns.map((name) => row[name]))].map((cells) => cells.join()).join("\n")}\n`;
}

export function rowsOfCsv(text) {
  const [columns, ...rows] = text
    .trimEnd()
    .split("\n")
    .map((line) => line.split(","));
  return rows.map((cells) => Object.fromEntries(columns.map((name, at) => [name, cells[at]])));
}
