import { basename } from "node:path";
import { allOrNothing } from "../../core/all-or-nothing.js";
import { InputError } from "../../core/errors.js";
import { Outcome } from "../../core/outcomes.js";
import { parseFormattedNumber } from "../../data/cells/numbers.js";
import { foldName, quoted } from "../../data/cells/text.js";
import type { Chunk, Table } from "../../data/chunk.js";
import { findColumn, requireColumn } from "../../data/columns.js";
import { LookupReader } from "../../data/field-encoders.js";
import { Fields } from "../../data/fields.js";
import { createTableWriter, type WriterOptions } from "../../data/writer.js";
import { verdictId } from "../verdict-id.js";
import { type Answer, REVIEW_COLUMNS, readAnswer } from "./answer.js";
import { createDraw } from "./draw.js";
import type { Reviewable } from "./ledger.js";

type Role = keyof typeof REVIEW_COLUMNS;

/** Holds one column of a chunk as trimmed text. */
class TextColumn extends LookupReader<string> {
  cells: string[] = [];

  protected resolve(text: string): string {
    return text;
  }

  protected store(row: number, text: string): void {
    this.cells[row] = text;
  }
}

/** A table of verdicts, of answers or of both: from `filter`, `audit`, `export` or `drawSheet`, or made by hand. */
export class Sheet {
  /** The file's name, with no folder. */
  readonly name: string;
  private readonly columns = new Map<string, TextColumn>();
  private readonly fields: Fields;
  /** The chunk whose cells `columns` hold. */
  private held?: Chunk;

  private constructor(
    readonly table: Table,
    names: Partial<Record<Role, string>>,
  ) {
    const readers = Object.entries(names).flatMap(([role, name]): [string, TextColumn][] => {
      if (name === undefined) return [];
      const column = new TextColumn();
      this.columns.set(role, column);
      return [[name, column]];
    });
    this.fields = new Fields(readers);
    this.name = basename(table.name);
  }

  /** `label` names the column of given labels, for a table that has no `sieve_given`. */
  static async open(table: Table, label?: string): Promise<Sheet> {
    const names = await table.allColumns();
    const found = Object.entries(REVIEW_COLUMNS).map(([role, name]) => [role, findColumn(name, names)]);
    const columns: Partial<Record<Role, string>> = Object.fromEntries(found);
    if (label !== undefined && columns.outcome) columns.given ??= await requireColumn(table, label, "--label");
    return new Sheet(table, columns);
  }

  has(role: Role): boolean {
    return this.columns.has(role);
  }

  hasAnswers(): boolean {
    return this.has("answer") || this.has("wrong");
  }

  /** Visits every row in order. A malformed row may hide an answer, so it is an error. */
  async each(visit: (chunk: Chunk, row: number) => void): Promise<void> {
    for await (const chunk of this.table.chunks()) {
      for (const [row, { detail }] of chunk.faults) throw new InputError(`${this.placeOf(chunk, row)}: ${detail}.`);
      for (let row = 0; row < chunk.rows; row++) visit(chunk, row);
    }
  }

  placeOf(chunk: Chunk, row: number): string {
    return `${this.name}, row ${chunk.first + row + 1}`;
  }

  text(role: Role, chunk: Chunk, row: number): string {
    if (chunk !== this.held) {
      for (const column of this.columns.values()) column.cells = new Array<string>(chunk.rows).fill("");
      chunk.feed(this.fields, 0);
      this.held = chunk;
    }
    return this.columns.get(role)?.cells[row] ?? "";
  }

  /** A table with no ids is a topic of one partition, named after its file. */
  idAt(chunk: Chunk, row: number): string {
    if (this.has("id")) return this.text("id", chunk, row);
    return verdictId({ topic: this.name, partition: 0, offset: chunk.first + row });
  }

  answerAt(chunk: Chunk, row: number): Answer | undefined {
    const [label, wrong] = [this.text("answer", chunk, row), this.text("wrong", chunk, row)];
    return label || wrong ? readAnswer(label, wrong, this.placeOf(chunk, row)) : undefined;
  }

  /** Undefined for a row that is neither flagged nor passed. */
  outcomeAt(chunk: Chunk, row: number): Reviewable["outcome"] | undefined {
    const text = this.text("outcome", chunk, row);
    const outcome = Object.hasOwn(Outcome, text) ? text : foldName(text);
    if (outcome === "flagged" || outcome === "passed") return outcome;
    if (outcome === "" || Object.hasOwn(Outcome, outcome)) return undefined;
    throw new InputError(`${this.placeOf(chunk, row)}: ${quoted(text)} is not an outcome.`);
  }

  verdictAt(chunk: Chunk, row: number): Reviewable | undefined {
    const outcome = this.outcomeAt(chunk, row);
    if (!outcome) return undefined;
    const given = this.has("given") ? this.text("given", chunk, row) : undefined;
    return { outcome, given, share: outcome === "passed" && this.has("id") ? this.shareAt(chunk, row) : undefined };
  }

  private shareAt(chunk: Chunk, row: number): number {
    const share = parseFormattedNumber(this.text("share", chunk, row).replace(",", "."));
    if (share > 0 && share <= 1) return share;
    const needed = `${REVIEW_COLUMNS.share}, the share that it was sampled at`;
    throw new InputError(`${this.placeOf(chunk, row)}: a passed record needs ${needed}.`);
  }
}

export interface DrawOptions extends Pick<WriterOptions, "out"> {
  /** The share of passed rows to draw. */
  share: number;
  seed?: string | number;
}

/**
 * Writes a sheet for reviewers from the output of `filter` or `audit`: every flagged row and a random sample of the
 * passed ones, each with its verdict id and empty cells for the answer. Holds one chunk at a time.
 */
export async function drawSheet(table: Table, options: DrawOptions): Promise<Record<Reviewable["outcome"], number>> {
  await requireColumn(table, REVIEW_COLUMNS.outcome, "--draw takes the output of filter or audit");
  const sheet = await Sheet.open(table);
  if (sheet.has("id") || sheet.hasAnswers()) throw new InputError(`${table.name} is already a sheet for review.`);
  const draw = createDraw(options.share, options.seed ?? 0, 0);
  const { id, share, answer, wrong } = REVIEW_COLUMNS;
  const added = [id, share, answer, wrong];
  const writer = await createTableWriter({ out: options.out, like: table, added, inputs: [table.name] });
  const drawn = { flagged: 0, passed: 0 };
  await allOrNothing(writer, async () => {
    for await (const chunk of table.chunks()) {
      const isDrawn = draw(Float64Array.from({ length: chunk.rows }, (_, row) => chunk.first + row));
      const keep = new Uint8Array(chunk.rows);
      const cells = added.map(() => new Array<string | number | null>(chunk.rows).fill(null));
      for (let row = 0; row < chunk.rows; row++) {
        const outcome = sheet.outcomeAt(chunk, row);
        if (!outcome || (outcome === "passed" && !isDrawn(row))) continue;
        keep[row] = 1;
        drawn[outcome]++;
        cells[0][row] = sheet.idAt(chunk, row);
        if (outcome === "passed") cells[1][row] = options.share;
      }
      await writer.write(chunk, cells, { keep });
    }
  });
  return drawn;
}
