import type { Dataset } from "../../data/batch.js";
import type { Encoding } from "../../data/encoding.js";
import type { Chunk, Table } from "../../data/table.js";
import type { AddedCell, TableWriter } from "../../data/writer.js";
import type { NoisyDataset } from "../batch.js";
import { type CellChanges, createCellChanges, decimalOf } from "./cells.js";
import { givenLabels } from "./given-labels.js";
import { isChanged } from "./summary.js";

export interface NoisyTable {
  table: Table;
  encoding: Encoding;
  /** For each row of the table, its row in `clean` and `noisy`, or −1 if it has no label. */
  places: Int32Array;
  clean: Dataset;
  noisy: NoisyDataset;
}

export const SMUDGE_COLUMN = "smudge";
export const TRUTH_COLUMNS = ["sieve_true_label", "sieve_changed"];

/** Writes the table again, with the changed cells replaced. The writer's added columns are any smudge, then the truth. */
export async function writeNoisyTable(source: NoisyTable, writer: TableWriter): Promise<void> {
  const changesOf = createCellChanges(source.encoding);
  for await (const chunk of source.table.chunks()) {
    const places = source.places.subarray(chunk.first, chunk.first + chunk.rows);
    const { dropped } = source.noisy;
    await writer.write(chunk, addedCells(source, chunk, places), {
      keep: dropped && Uint8Array.from(places, (place) => Number(!dropped[place])),
      replaced: replacedCells(source, places, changesOf(chunk)),
    });
    if (writer.isClosed) return;
  }
}

/** The true label is the cell as given, so that it equals the label of an unchanged row in spelling and in type. */
function addedCells({ encoding, noisy }: NoisyTable, chunk: Chunk, places: Int32Array): AddedCell[][] {
  const column = (cellOf: (place: number, row: number) => AddedCell) => {
    const cells = new Array<AddedCell>(places.length);
    for (let row = 0; row < places.length; row++) cells[row] = cellOf(places[row], row);
    return cells;
  };
  const labels = givenLabels(chunk, encoding.label);
  const truth = [
    column((place, row) => (place < 0 ? null : labels[row])),
    column((place) => place >= 0 && isChanged(noisy, place)),
  ];
  const { smudge } = noisy;
  return smudge ? [column((place) => (place < 0 ? null : decimalOf(smudge[place]))), ...truth] : truth;
}

function replacedCells({ encoding, clean, noisy }: NoisyTable, places: Int32Array, addChanges: CellChanges) {
  const replaced = new Map<number, Map<string, unknown>>();
  const featuresAt = ({ x, levels }: Dataset, place: number) =>
    x.subarray(place * levels.length, (place + 1) * levels.length);
  for (let row = 0; row < places.length; row++) {
    const place = places[row];
    if (place < 0 || !isChanged(noisy, place)) continue;
    const cells = new Map<string, unknown>();
    if (noisy.changed[place]) cells.set(encoding.label, encoding.classes[noisy.data.y[place]]);
    if (noisy.touched?.[place]) addChanges(row, featuresAt(clean, place), featuresAt(noisy.data, place), cells);
    replaced.set(row, cells);
  }
  return replaced;
}
