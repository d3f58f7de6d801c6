import type { Table } from "./chunk.js";
import { Encoder } from "./encoder.js";
import { type TrainingData, widthOf } from "./encoding.js";

/**
 * `records.x` again, with each number as the table gives it: in double precision, with no offset or scale. Dates are
 * in milliseconds since 1970, and categories keep their codes.
 */
export async function readExactFeatures(table: Table, { encoding, records }: TrainingData): Promise<Float64Array> {
  const carried = encoding.columns.filter((column) => column.kind !== "category");
  const encoder = new Encoder({ ...encoding, columns: [], carried });
  const width = records.levels.length;
  const numeric = [...records.levels.keys()].filter((feature) => records.levels[feature] === 0);
  const carriedWidth = widthOf(carried);
  const exact = Float64Array.from(records.x);
  for await (const chunk of table.chunks()) {
    const values = encoder.encodeChunk(chunk).carried;
    for (let row = 0; row < chunk.rows; row++) {
      for (let at = 0; at < carriedWidth; at++) {
        exact[(chunk.first + row) * width + numeric[at]] = values[row * carriedWidth + at];
      }
    }
  }
  return exact;
}
