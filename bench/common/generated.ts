/** Seeded tables of any shape. Each class is a cloud in a few hidden dimensions, which the columns mix. */
import { createRandom, randomBelow, randomNormal } from "../../src/core/random.js";
import type { Row } from "../../src/data/table.js";
import { createTableWriter } from "../../src/data/writer.js";
import type { BenchTable } from "./tables.js";

export interface Shape {
  rows: number;
  features: number;
  classes: number;
}

const HIDDEN = 16;
/** Each column's own noise, as a share of its signal. */
const BLUR = 0.5;
const WRITTEN_CELLS = 100_000;

/** The label column is `class`. Classes are of one size, and overlap a little however many there are. */
function* generateRows({ rows, features, classes }: Shape): Generator<Row> {
  const random = createRandom(`${features} ${classes}`);
  const draw = (scale: number) => Float64Array.from({ length: HIDDEN }, () => scale * randomNormal(random));
  const centres = Array.from({ length: classes }, () => draw(0.7 + 0.17 * Math.log(classes)));
  const columns = Array.from({ length: features }, (_, at) => ({ name: `x${at}`, weights: draw(HIDDEN ** -0.5) }));
  for (let count = 0; count < rows; count++) {
    const label = randomBelow(classes, random);
    const point = centres[label].map((centre) => centre + randomNormal(random));
    const row: Row = {};
    for (const { name, weights } of columns) {
      let value = BLUR * randomNormal(random);
      for (let at = 0; at < HIDDEN; at++) value += weights[at] * point[at];
      row[name] = Math.round(value * 1e4) / 1e4;
    }
    row.class = `c${label}`;
    yield row;
  }
}

export function generateTable(name: string, shape: Shape): BenchTable {
  return { name, label: "class", rows: [...generateRows(shape)] };
}

/** Writes a table with every tenth row's label taken from the row before, in constant memory. Gives the path. */
export async function saveGenerated(path: string, shape: Shape): Promise<string> {
  const [example] = generateRows(shape);
  const writer = await createTableWriter({ out: path, like: Object.keys(example) });
  const waiting: Row[] = [];
  let [count, lastLabel] = [0, example.class];
  for (const row of generateRows(shape)) {
    if (++count % 10 === 0) row.class = lastLabel;
    lastLabel = row.class;
    if (waiting.push(row) * shape.features >= WRITTEN_CELLS) await writer.writeObjects(waiting.splice(0));
  }
  await writer.writeObjects(waiting);
  await writer.close();
  return path;
}
