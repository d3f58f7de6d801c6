import { Spellings } from "../../data/cells/spellings.js";
import { Fields } from "../../data/fields.js";
import type { Chunk } from "../../data/table.js";
import type { AddedCell } from "../../data/writer.js";

/**
 * Each row's label cell as given, in spelling and in type. Asking the chunk for a cell can mean parsing its whole row,
 * so only the first row of each spelling is asked.
 */
export function givenLabels(chunk: Chunk, label: string): AddedCell[] {
  const firstAlike = new Int32Array(chunk.rows).fill(-1);
  let current = 0;
  const spellings = new Spellings(() => current);
  const values = new Map<unknown, number>();
  const reader = {
    text(row: number, bytes: Buffer, start: number, end: number) {
      current = row;
      firstAlike[row] = spellings.get(bytes, start, end);
    },
    value(row: number, value: unknown) {
      firstAlike[row] = values.get(value) ?? row;
      values.set(value, firstAlike[row]);
    },
  };
  chunk.feed(new Fields([[label, reader]]), 0);
  const cells = new Array<AddedCell>(chunk.rows).fill(null);
  for (let row = 0; row < chunk.rows; row++) {
    const first = firstAlike[row];
    if (first < 0 || chunk.faults.has(row)) continue;
    cells[row] = first < row && cells[first] !== null ? cells[first] : (chunk.cell(row, label) as AddedCell);
  }
  return cells;
}
