import { isUtf8 } from "node:buffer";
import { InputError } from "../../core/errors.js";
import { Reason } from "../../core/outcomes.js";
import { isDecimal } from "../cells/numbers.js";
import { quoted } from "../cells/text.js";
import type { Chunk, Fault, Row, Table } from "../chunk.js";
import { refuseTooManyColumns } from "../columns.js";
import type { Fields } from "../fields.js";
import { exactNumber } from "../json.js";
import { betweenCommas, tokensOf, unquote } from "./arff-syntax.js";
import { notUtf8 } from "./csv-dialect.js";
import { rereadable, type Source, split } from "./source.js";

export interface Attribute {
  name: string;
  kind: "numeric" | "nominal" | "text";
  /** The value that a sparse row leaves out. */
  zero: string;
  /** Its place among the header's lines. */
  line: number;
}

export interface ArffHeader {
  /** Up to and including `@data`. */
  lines: string[];
  attributes: Attribute[];
  columns: string[];
}

export interface ArffTable extends Table {
  header: ArffHeader;
}

/** A row's values as spelt, quotes included. */
export interface ArffRow {
  values: string[];
  isSparse: boolean;
  /** An instance weight, such as `{2}`. It is kept in the output, and not used. */
  weight?: string;
}

export class ArffChunk implements Chunk {
  readonly faults = new Map<number, Fault>();
  readonly parsed: ArffRow[] = [];

  constructor(
    private readonly header: ArffHeader,
    readonly first: number,
  ) {}

  get rows(): number {
    return this.parsed.length;
  }

  cells(row: number): Map<string, unknown> {
    return new Map(this.header.columns.map((name, at) => [name, this.textAt(row, at)]));
  }

  cell(row: number, column: string): unknown {
    const at = this.header.columns.indexOf(column);
    return at < 0 ? undefined : this.textAt(row, at);
  }

  object(row: number): Row {
    if (this.faults.has(row)) return {};
    return Object.fromEntries(
      this.header.attributes.map(({ name, kind }, at) => {
        const text = this.textAt(row, at);
        return [name, kind === "numeric" && text !== null && isDecimal(text) ? exactNumber(text) : text];
      }),
    );
  }

  feed(fields: Fields, base: number): void {
    const readers = fields.bind(this.header.columns);
    for (let row = 0; row < this.rows; row++) {
      if (this.faults.has(row)) continue;
      for (let at = 0; at < readers.length; at++) readers[at]?.value(base + row, this.textAt(row, at));
    }
  }

  private textAt(row: number, column: number): string | null {
    const value = this.parsed[row].values[column];
    return value === "?" || value === "<null>" ? null : unquote(value);
  }
}

const CELLS_IN_A_CHUNK = 200_000;

/** A pipe is held whole, since the header is read before the rows are. */
export async function openArff(given: Source): Promise<ArffTable> {
  const source = await rereadable(given);
  const header = await readHeader(source);
  const { attributes, columns } = header;
  async function* chunks(): AsyncGenerator<Chunk> {
    let chunk = new ArffChunk(header, 0);
    let number = 0;
    for await (const lines of linesOf(source)) {
      for (const line of lines) {
        const tokens = ++number > header.lines.length ? tokensOf(line) : [];
        if (tokens.length === 0) continue;
        const row = parseRow(tokens, attributes);
        if (!row) {
          const detail = `line ${number} does not hold one value for each of the ${columns.length} attributes`;
          chunk.faults.set(chunk.rows, { reason: Reason.undecodable, detail, text: line });
        }
        chunk.parsed.push(row ?? { values: columns.map(() => "?"), isSparse: false });
        if (chunk.rows * columns.length < CELLS_IN_A_CHUNK) continue;
        yield chunk;
        chunk = new ArffChunk(header, chunk.first + chunk.rows);
      }
    }
    if (chunk.rows > 0) yield chunk;
  }
  const categorical = new Set(attributes.filter(({ kind }) => kind === "nominal").map(({ name }) => name));
  return {
    name: source.name,
    format: "arff",
    columns,
    categorical,
    header,
    canReread: true,
    allColumns: async () => columns,
    chunks,
  };
}

function linesOf(source: Source): AsyncIterable<string[]> {
  let linesBefore = 0;
  return split(source, (bytes, isLast) => {
    const used = isLast ? bytes.length : bytes.lastIndexOf(0x0a) + 1;
    const lines = bytes.toString("utf8", 0, used).split(/\r\n?|\n/);
    if (!isLast) lines.pop();
    // Old files often have an author's name in Latin-1 in a comment, which does no harm.
    const bad = isUtf8(bytes.subarray(0, used)) ? -1 : lines.findIndex((line) => /^[^%]*\ufffd/.test(line));
    if (bad >= 0) throw notUtf8(source.name, linesBefore + bad + 1);
    linesBefore += lines.length;
    return { piece: lines, used };
  });
}

async function readHeader(source: Source): Promise<ArffHeader> {
  const header: ArffHeader = { lines: [], attributes: [], columns: [] };
  const names = new Set<string>();
  for await (const lines of linesOf(source)) {
    for (const line of lines) {
      const [keyword = "", ...rest] = tokensOf(line);
      const where = `Line ${header.lines.push(line)} of ${source.name}`;
      if (/^@data$/i.test(keyword) && names.size > 0) return { ...header, columns: [...names] };
      if (!/^@attribute$/i.test(keyword)) continue;
      const attribute = parseAttribute(rest, header.lines.length - 1);
      if (!attribute)
        throw new InputError(`${where} is no numeric, nominal, string or date attribute: ${quoted(line)}.`);
      if (names.has(attribute.name)) throw new InputError(`${where} declares ${quoted(attribute.name)} a second time.`);
      header.attributes.push(attribute);
      refuseTooManyColumns(names.add(attribute.name).size, source.name);
    }
  }
  throw new InputError(`${source.name} has no @data line below its @attribute lines.`);
}

function parseAttribute([nameToken, type = "", ...rest]: string[], line: number): Attribute | undefined {
  const name = unquote(nameToken ?? "").trim();
  if (type === "{") return { name, kind: "nominal", zero: betweenCommas(rest.slice(0, -1))[0].join(" "), line };
  if (/^(numeric|real|integer)\b/i.test(type)) return { name, kind: "numeric", zero: "0", line };
  return /^(string|date)$/i.test(type) ? { name, kind: "text", zero: "?", line } : undefined;
}

function parseRow(given: string[], attributes: Attribute[]): ArffRow | undefined {
  if (given.at(-1) === "'" || given.at(-1) === '"') return undefined;
  const hasWeight = given.length > 3 && given.at(-3) === "{" && given.at(-1) === "}";
  const weight = hasWeight ? given.slice(-3).join("") : undefined;
  const tokens = hasWeight ? given.slice(0, given.at(-4) === "," ? -4 : -3) : given;
  const isSparse = tokens[0] === "{" && tokens.at(-1) === "}";
  const values = isSparse ? sparseValues(tokens.slice(1, -1), attributes) : denseValues(tokens, attributes.length);
  return values && { values, isSparse, weight };
}

/** Weka also takes spaces between values, and KEEL takes them inside one. */
function denseValues(tokens: string[], width: number): string[] | undefined {
  const groups = betweenCommas(tokens);
  if (groups.length === width) return groups.map((words) => words.join(" ") || "?");
  const words = groups.flat();
  return words.length === width ? words : undefined;
}

function sparseValues(tokens: string[], attributes: Attribute[]): string[] | undefined {
  const values = attributes.map(({ zero }) => zero);
  for (const [index, value, extra] of tokens.length ? betweenCommas(tokens) : []) {
    if (value === undefined || extra !== undefined || !/^\d+$/.test(index) || +index >= values.length) return undefined;
    values[+index] = value;
  }
  return values;
}
