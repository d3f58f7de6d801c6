import { cellText } from "../cells/text.js";
import type { Chunk, Row } from "../chunk.js";
import { findColumn } from "../columns.js";
import type { ArffChunk, ArffHeader, ArffRow } from "./arff-reader.js";
import { quote } from "./arff-syntax.js";
import type { AddedCell, Changes, RowFormat } from "./row-format.js";
import type { TypedColumns } from "./typed-columns.js";

/** ARFF. With `source`, its header and values are kept as spelt, and `typed` holds only the added columns. */
export class ArffFormat implements RowFormat {
  /** The source's attributes that no added column replaces. */
  private readonly kept: number[];
  private hasHeader = false;

  constructor(
    private readonly typed: TypedColumns,
    private readonly source?: ArffHeader,
  ) {
    this.kept = (source?.columns ?? []).flatMap((name, at) => (typed.names.includes(name) ? [] : at));
  }

  chunk(chunk: Chunk, added: readonly ArrayLike<AddedCell>[], changes: Changes): Uint8Array {
    if (!this.source) {
      this.typed.addChunk(chunk, added, changes);
      return this.flush();
    }
    const rows: (ArffRow & { comment?: string })[] = [];
    for (const [row, parsed] of (chunk as ArffChunk).parsed.entries()) {
      if (changes.keep && !changes.keep[row]) continue;
      const { columns } = this.source;
      const values = [...parsed.values];
      for (const [name, value] of changes.replaced?.get(row) ?? []) {
        values[columns.indexOf(findColumn(name, columns) ?? name)] = spell(value);
      }
      rows.push({ ...parsed, values: this.kept.map((at) => values[at]), comment: chunk.faults.get(row)?.text });
      this.typed.addRow(added.map((column) => column[row]));
    }
    return rows.length ? this.flush(rows) : new Uint8Array();
  }

  objects(rows: readonly Row[]): Uint8Array {
    this.typed.addObjects(rows);
    return this.flush();
  }

  end(): Uint8Array {
    return this.flush();
  }

  /** A malformed row is all gaps, with its text in a comment. */
  private flush(sourceRows: (ArffRow & { comment?: string })[] = []): Uint8Array {
    const count = this.typed.rows;
    const columns = this.typed.take();
    const lines = this.hasHeader ? [] : this.header();
    this.hasHeader = true;
    for (let row = 0; row < count; row++) {
      const { values = [], isSparse, weight, comment } = sourceRows[row] ?? {};
      const all = [...values, ...columns.map((column) => spell(column[row]))];
      const line = (isSparse ? this.sparse(all) : all.join(",")) + (weight ? `,${weight}` : "");
      lines.push(comment === undefined ? line : `${line} % ${comment}`);
    }
    return Buffer.from(lines.map((line) => `${line}\n`).join(""));
  }

  private sparse(values: string[]): string {
    const isZero = (value: string, at: number) => value === this.source?.attributes[this.kept[at]]?.zero;
    return `{${values.flatMap((value, at) => (isZero(value, at) ? [] : `${at} ${value}`)).join(",")}}`;
  }

  private header(): string[] {
    const declared = this.typed.names.map((name) => {
      const isNumeric = ["whole", "long", "number"].includes(this.typed.types.get(name) ?? "");
      return `@attribute ${quote(name)} ${isNumeric ? "numeric" : "string"}`;
    });
    if (!this.source) return ["@relation table", ...declared, "@data"];
    const { lines, attributes } = this.source;
    const replaced = new Set(attributes.filter(({ name }) => this.typed.names.includes(name)).map(({ line }) => line));
    const last = attributes[attributes.length - 1].line;
    return lines.flatMap((line, at) => [...(replaced.has(at) ? [] : [line]), ...(at === last ? declared : [])]);
  }
}

function spell(value: unknown): string {
  return value === null || value === undefined || value === "" || Number.isNaN(value) ? "?" : quote(cellText(value));
}
