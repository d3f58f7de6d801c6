import { argmax, range } from "../../core/arrays.js";
import { InputError } from "../../core/errors.js";
import { createRandom, shuffle } from "../../core/random.js";
import { type Dataset, takeDataset } from "../../data/batch.js";
import type { Table } from "../../data/chunk.js";
import { Encoder } from "../../data/encoder.js";
import type { TrainingData } from "../../data/encoding.js";
import { firstEqualRows } from "../../data/inference/groups.js";
import { randomForest } from "../../learners/paper/random-forest.js";
import { gatherInputs } from "./model.js";

const CHECKED_ROWS = 3000;
/** A label is surprising if the forest gives it less than this much of its favourite's vote. */
const SURPRISING = 0.3;
const FEWEST_SURPRISES = 10;
const MOST_AGREEMENT = 0.9;

/** The values of `sources` in each row of another table, a matrix for each chunk. */
export async function readRows(table: Table, sources: Int32Array, { encoding }: TrainingData): Promise<Float64Array[]> {
  const encoder = new Encoder(encoding);
  const parts: Float64Array[] = [];
  for await (const chunk of table.chunks()) parts.push(gatherInputs(sources, encoder.encodeChunk(chunk)));
  return parts;
}

/**
 * 1 for each row of the table that equals a known row in `sources`, whatever its label, and for the rest of its group. Numbers
 * are compared in single precision, as many exports keep them. If the known rows have no gaps they may have been filled in,
 * so a row with a gap cannot be cleared and counts as seen.
 */
export function markSeenRows(
  known: Float64Array[],
  sources: Int32Array,
  { records, groups }: TrainingData,
): Uint8Array {
  const width = sources.length;
  const parts = [...known, gatherInputs(sources, records)];
  const x = new Float32Array(parts.reduce((length, part) => length + part.length, 0));
  let filled = 0;
  // Adding 0 turns −0 into 0.
  for (const part of parts) for (let at = 0; at < part.length; at++) x[filled++] = part[at] + 0;
  const knownRows = x.length / width - records.rows;
  const firstEqual = firstEqualRows({
    rows: x.length / width,
    x,
    levels: new Int32Array(width),
    carried: new Float64Array(0),
  });
  const hasGap = (from: number, to: number) => x.subarray(from * width, to * width).some(Number.isNaN);
  const mayBeFilled = !hasGap(0, knownRows);
  const seenGroups = new Set<number>();
  for (let row = 0, at = knownRows; row < records.rows; row++, at++) {
    if (firstEqual[at] < knownRows || (mayBeFilled && hasGap(at, at + 1))) seenGroups.add(groups[row]);
  }
  return Uint8Array.from(groups, (group) => +seenGroups.has(group));
}

/**
 * Refuses a member that knows labels which it is said never to have seen. Where a forest that did not see a row firmly expects
 * another class, the label is mostly wrong or unlucky, and only a model that has learnt it by heart keeps agreeing with it.
 */
export async function refuseMemoriser(
  unseen: Dataset,
  predict: (data: Dataset) => Promise<Float32Array>,
): Promise<void> {
  const { classCount } = unseen;
  if (unseen.rows < FEWEST_SURPRISES) return;
  const data = takeDataset(unseen, shuffle(range(unseen.rows), createRandom("memorised")).subarray(0, CHECKED_ROWS));
  const expected = randomForest.fit(data, "memorised").heldOut as Float32Array;
  const own = await predict(data);
  const favourite = (chances: Float32Array, row: number) => argmax(chances, row * classCount, classCount);
  const surprising = range(data.rows).filter(
    (row) =>
      expected[row * classCount + data.y[row]] < SURPRISING * expected[row * classCount + favourite(expected, row)],
  );
  const agreed = surprising.filter((row) => favourite(own, row) === data.y[row]).length;
  if (surprising.length < FEWEST_SURPRISES || agreed < MOST_AGREEMENT * surprising.length) return;
  throw new InputError(
    `it seems to know this table's labels by heart: it repeats ${agreed} of the ${surprising.length} that the features speak ` +
      "most against, so it would vouch for wrong ones. Name its training rows with --trained-on, or add --trust-model if it " +
      "really is that good",
  );
}
