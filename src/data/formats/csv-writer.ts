import Papa from "papaparse";
import { InputError } from "../../core/errors.js";
import { cellText, defuseFormula, foldName, quoted } from "../cells/text.js";
import type { Chunk, Row } from "../chunk.js";
import { flatten } from "../fields.js";
import { CsvChunk } from "./csv-chunk.js";
import type { CsvDialect } from "./csv-dialect.js";
import { type AddedCell, ByteBuilder, type Changes, RAW_COLUMN, type RowFormat, remembering } from "./row-format.js";

/** Delimited text. A row of a delimited input that does not change is copied byte for byte. */
export class CsvFormat implements RowFormat {
  private readonly newline: string;
  private readonly hasDecimalComma: boolean;
  /** The places, among `columns`, of those that no added column replaces. */
  private readonly kept: number[];
  private readonly placeOf: Map<string, number>;
  private readonly addedCell = remembering((cell) => this.delimiter + this.line([defuseFormula(cellText(cell))]));
  private header: string;

  constructor(
    private readonly columns: string[],
    private readonly added: string[],
    private readonly delimiter: string,
    private readonly dialect?: CsvDialect,
  ) {
    this.newline = dialect?.newline ?? "\n";
    this.hasDecimalComma = dialect?.hasDecimalComma ?? false;
    this.kept = [...columns.keys()].filter((at) => !added.includes(foldName(columns[at])));
    this.placeOf = new Map(columns.flatMap((name, at) => [[foldName(name), at] as const]));
    for (const [at, name] of columns.entries()) this.placeOf.set(name, at);
    const names = dialect?.header ?? columns.map(defuseFormula);
    this.header = this.line([...this.kept.map((at) => names[at]), ...added]) + this.newline;
  }

  chunk(chunk: Chunk, added: readonly ArrayLike<AddedCell>[], { keep, replaced }: Changes): Uint8Array {
    const isSameLayout = this.dialect?.delimiter === this.delimiter && this.kept.length === this.columns.length;
    const source = isSameLayout && chunk instanceof CsvChunk ? chunk : undefined;
    const out = this.begin((source?.bytes.length ?? 0) + 64 * chunk.rows);
    for (let row = 0; row < chunk.rows; row++) {
      if (keep && !keep[row]) continue;
      const changed = replaced?.get(row);
      if (source && !changed && !(source.ragged.size && source.ragged.has(row))) {
        out.copy(source.bytes, source.lines[2 * row], source.lines[2 * row + 1]);
      } else {
        const texts = this.textsOf(chunk, row);
        for (const [name, value] of changed ?? []) texts[this.place(name)] = this.spell(value);
        out.text(this.line(this.kept.map((at) => texts[at])));
      }
      for (let column = 0; column < added.length; column++) this.addCell(out, added[column][row]);
      out.ascii(this.newline);
    }
    return out.bytes();
  }

  /** These cells come from no file that the user has opened, so all of them are defused. */
  objects(rows: readonly Row[]): Uint8Array {
    const out = this.begin(1024);
    for (const row of rows) {
      const cells = flatten(row);
      const added = this.added.map((name) => cellText(cells.get(name)));
      for (const name of this.added) cells.delete(name);
      const texts = this.arrange(cells);
      out.text(this.line([...this.kept.map((at) => texts[at]), ...added].map(defuseFormula)) + this.newline);
    }
    return out.bytes();
  }

  end(): Uint8Array {
    return this.begin(0).bytes();
  }

  private begin(expected: number): ByteBuilder {
    const out = new ByteBuilder(expected);
    out.text(this.header);
    this.header = "";
    return out;
  }

  private addCell(out: ByteBuilder, cell: AddedCell): void {
    if (typeof cell !== "number") out.copy(this.addedCell(cell));
    else if (this.hasDecimalComma && this.delimiter === ",") out.ascii(this.delimiter + this.line([this.spell(cell)]));
    else {
      out.ascii(this.delimiter);
      out.number(cell, this.hasDecimalComma ? "," : ".");
    }
  }

  private textsOf(chunk: Chunk, row: number): string[] {
    if (chunk instanceof CsvChunk) return [...chunk.texts(row)];
    const fault = chunk.faults.get(row);
    if (!fault) return this.arrange(chunk.cells(row));
    const column = this.placeOf.has(RAW_COLUMN) ? RAW_COLUMN : this.columns[this.kept[0]];
    return this.arrange(new Map([[column, defuseFormula(fault.text)]]));
  }

  private arrange(cells: Map<string, unknown>): string[] {
    const texts = new Array<string>(this.columns.length).fill("");
    for (const [name, value] of cells)
      if (value !== null && value !== undefined) texts[this.place(name)] = cellText(value);
    return texts;
  }

  private place(name: string): number {
    const place = this.placeOf.get(name) ?? this.placeOf.get(foldName(name));
    if (place !== undefined) return place;
    throw new InputError(
      `The field ${quoted(name)} first appears after the CSV header was written. Write JSON Lines (.jsonl) instead.`,
    );
  }

  private spell(value: unknown): string {
    return typeof value === "number" && this.hasDecimalComma ? String(value).replace(".", ",") : cellText(value);
  }

  /** Most rows need no quotes, and joining them is ten times as fast as asking Papa Parse. */
  private line(texts: string[]): string {
    const { delimiter } = this;
    const needsQuotes = texts.some((text) => text.includes(delimiter) || /["\r\n]/.test(text));
    return needsQuotes ? Papa.unparse([texts], { delimiter }) : texts.join(delimiter);
  }
}
