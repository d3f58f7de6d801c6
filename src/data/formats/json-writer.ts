import type { Chunk, Row } from "../chunk.js";
import { stringifyJson } from "../json.js";
import { changedRow } from "./changed-row.js";
import { CsvChunk } from "./csv-chunk.js";
import { JsonChunk } from "./json-reader.js";
import { type AddedCell, ByteBuilder, type Changes, type RowFormat, remembering } from "./row-format.js";

/** JSON Lines, or one array. A JSON record that does not change is copied byte for byte. */
export class JsonFormat implements RowFormat {
  private readonly keys: Buffer[];
  private readonly members: ((cell: AddedCell) => Buffer)[];
  private hasRows = false;

  constructor(
    private readonly added: string[],
    private readonly isArray: boolean,
  ) {
    this.keys = added.map((name) => Buffer.from(`,${JSON.stringify(name)}:`));
    this.members = this.keys.map((key) => remembering((cell) => key + JSON.stringify(cell ?? null)));
  }

  chunk(chunk: Chunk, added: readonly ArrayLike<AddedCell>[], { keep, replaced }: Changes): Uint8Array {
    const source = chunk instanceof JsonChunk && this.canCopy(chunk) ? chunk : undefined;
    const out = new ByteBuilder((source?.bytes.length ?? 0) + 160 * chunk.rows);
    const grid = chunk instanceof CsvChunk ? csvMemberWriter(chunk, this.added) : undefined;
    const { faults } = chunk;
    for (let row = 0; row < chunk.rows; row++) {
      if (keep && !keep[row]) continue;
      const changed = replaced?.get(row);
      if (source && !changed && !faults.has(row) && opensWithKey(source, row)) {
        this.beginRow(out);
        out.copy(source.bytes, source.spans[2 * row], source.spans[2 * row + 1] - 1);
        this.endRow(out, added, row);
      } else if (grid && !changed && !faults.has(row)) {
        this.beginRow(out);
        grid(out, row);
        this.endRow(out, added, row);
      } else {
        const cells = this.added.map((name, column) => [name, added[column][row] ?? null] as const);
        this.addObject(out, changedRow(chunk, row, changed, cells));
      }
    }
    return out.bytes();
  }

  objects(rows: readonly Row[]): Uint8Array {
    const out = new ByteBuilder();
    for (const row of rows) this.addObject(out, row);
    return out.bytes();
  }

  end(): Uint8Array {
    return Buffer.from(this.isArray ? `${this.hasRows ? "\n" : "["}]\n` : "");
  }

  /** Not if a record may already hold an added field, nor if indented records must become lines. */
  private canCopy({ bytes, spans }: JsonChunk): boolean {
    const hasOwnFields = bytes.includes("sieve_");
    const isHeld = (name: string) => (!name.startsWith("sieve_") || hasOwnFields) && bytes.includes(`"${name}"`);
    if (this.added.some(isHeld)) return false;
    if (this.isArray) return true;
    for (let at = 0, lineEnd = -1; at < spans.length; at += 2) {
      if (lineEnd < spans[at]) lineEnd = bytes.indexOf(0x0a, spans[at]);
      if (lineEnd < 0) break;
      if (lineEnd < spans[at + 1]) return false;
    }
    return true;
  }

  private beginRow(out: ByteBuilder): void {
    if (this.isArray) out.ascii(this.hasRows ? ",\n" : "[\n");
    this.hasRows = true;
  }

  private endRow(out: ByteBuilder, added: readonly ArrayLike<AddedCell>[], row: number): void {
    for (let column = 0; column < added.length; column++) this.addMember(out, column, added[column][row]);
    out.ascii(this.isArray ? "}" : "}\n");
  }

  private addObject(out: ByteBuilder, row: Row): void {
    this.beginRow(out);
    out.text(stringifyJson(row) + (this.isArray ? "" : "\n"));
  }

  private addMember(out: ByteBuilder, column: number, cell: AddedCell): void {
    if (typeof cell === "number" && Number.isFinite(cell)) {
      out.copy(this.keys[column]);
      out.number(cell, ".");
    } else out.copy(this.members[column](cell));
  }
}

/** Writes a delimited row as an object that is still open. Numbers keep their digits. */
function csvMemberWriter(chunk: CsvChunk, added: string[]): ((out: ByteBuilder, row: number) => void) | undefined {
  const { columns } = chunk.dialect;
  const kept = [...columns.keys()].filter((column) => !added.includes(columns[column]));
  if (kept.length === 0) return undefined;
  const keys = kept.map((column, at) => Buffer.from(`${at ? "," : "{"}${JSON.stringify(columns[column])}:`));
  return (out, row) => {
    for (let at = 0; at < kept.length; at++) {
      const slot = 2 * (row * columns.length + kept[at]);
      out.copy(keys[at]);
      if (chunk.isPlainNumber(row, kept[at])) out.copy(chunk.bytes, chunk.spans[slot], chunk.spans[slot + 1]);
      else out.text(stringifyJson(chunk.value(row, kept[at])));
    }
  };
}

/** False for `{}`, which takes no comma before an added field, and after a byte-order mark. */
function opensWithKey({ bytes, spans }: JsonChunk, row: number): boolean {
  let at = spans[2 * row] + 1;
  while (bytes[at] <= 0x20) at++;
  return bytes[at] === 0x22;
}
