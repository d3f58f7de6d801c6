import { DAY } from "../../data/cells/dates.js";
import { POWERS_OF_TEN } from "../../data/cells/numbers.js";
import { Encoder } from "../../data/encoder.js";
import { type Column, type Encoding, widthOf } from "../../data/encoding.js";
import type { Chunk } from "../../data/table.js";
import { shownValue } from "../units.js";

/** Adds to `cells` each column of a row whose features differ, with the value to write. */
export type CellChanges = (row: number, clean: Float32Array, noisy: Float32Array, cells: Map<string, unknown>) => void;

/** Turns changed features back into cells. The untouched entries of a list keep their full precision. */
export function createCellChanges(encoding: Encoding): (chunk: Chunk) => CellChanges {
  const vectors = encoding.columns.filter((column) => column.kind === "vector");
  const vectorReader = new Encoder({ ...encoding, columns: [], carried: vectors });
  const vectorsWidth = widthOf(vectors);
  return (chunk) => {
    const exact = vectors.length > 0 ? vectorReader.encodeChunk(chunk).carried : new Float64Array(0);
    return (row, clean, noisy, cells) => {
      const isKept = (at: number) => clean[at] === noisy[at] || Number.isNaN(clean[at]);
      let [feature, entry] = [0, row * vectorsWidth];
      for (const column of encoding.columns) {
        if (column.kind !== "vector") {
          if (!isKept(feature)) cells.set(column.name, cellOf(noisy[feature], clean[feature], column));
          feature++;
          continue;
        }
        const given = Array.from(exact.subarray(entry, entry + column.length));
        if (!given.every((_, at) => isKept(feature + at))) {
          cells.set(
            column.name,
            given.map((value, at) =>
              isKept(feature + at) ? value : decimalOf(noisy[feature + at], clean[feature + at]),
            ),
          );
        }
        feature += column.length;
        entry += column.length;
      }
    };
  };
}

/**
 * The seven digits that single precision is good for: 5.1, not 5.099999904632568. More only where seven would read
 * back as the `old` value.
 */
export function decimalOf(single: number, old?: number): number {
  if (Number.isInteger(single)) return single;
  const scale = POWERS_OF_TEN[6 - Math.floor(Math.log10(Math.abs(single)))];
  const short = scale ? Math.round(single * scale) / scale : Number(single.toPrecision(7));
  return Math.fround(short) === old ? Number(single.toPrecision(9)) : short;
}

function cellOf(feature: number, old: number, column: Column): string | number {
  if (column.kind === "category") return column.levels[feature];
  if (column.kind === "date") {
    const seconds = Math.round(((column.offset ?? 0) + feature * DAY) / 1000);
    return new Date(seconds * 1000).toISOString().replace(/(T00:00:00\.000Z|\.000(?=Z))/, "");
  }
  const decimal = decimalOf(feature, old);
  const shown = shownValue(decimal, column);
  return shown === decimal || Number.isInteger(shown) ? shown : Number(shown.toPrecision(15));
}
