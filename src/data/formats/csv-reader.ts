import { isUtf8 } from "node:buffer";
import Papa from "papaparse";
import { LIMITS } from "../../core/limits.js";
import { Reason } from "../../core/outcomes.js";
import type { ReadOptions, Table } from "../chunk.js";
import { CsvChunk } from "./csv-chunk.js";
import { type CsvDialect, detectDialect, notUtf8 } from "./csv-dialect.js";
import { type Source, split } from "./source.js";

const QUOTE = 0x22;
const TAB = 0x09;
const SPACE = 0x20;
const CARRIAGE_RETURN = 0x0d;
const NEEDS_MORE = -1;
const FIRST_WINDOW_BYTES = 128;

interface ParsedRow {
  cells: string[];
  /** With its line end. */
  text: string;
  isSound: boolean;
  /** The text ended inside quotes. */
  isOpen: boolean;
}

export interface CsvTable extends Table {
  dialect: CsvDialect;
}

export function openCsv(source: Source, options: ReadOptions): CsvTable {
  const dialect = detectDialect(source, options);
  return {
    name: source.name,
    format: "csv",
    columns: dialect.columns,
    dialect,
    canReread: source.canReread,
    allColumns: async () => dialect.columns,
    chunks() {
      const splitter = new CsvSplitter(dialect, source.name);
      return split(source, (bytes, isLast) => splitter.split(bytes, isLast));
    },
  };
}

/**
 * Cuts bytes into rows. A line of plain or simply quoted cells is only indexed where it lies. Papa Parse reads every
 * other row. A row that it cannot read is one malformed line, so that a stray quote does not swallow the rows below.
 */
class CsvSplitter {
  private readonly width: number;
  private readonly delimiter: number;
  private readonly lineEnd: "\n" | "\r";
  private headerLeft: number;
  private first = 0;
  private line: number;
  /** Rows of empty cells that count once a filled row follows. At the end they are a spreadsheet's padding. */
  private emptyRows = 0;

  constructor(
    private readonly dialect: CsvDialect,
    private readonly tableName: string,
  ) {
    this.width = dialect.columns.length;
    this.delimiter = dialect.delimiter.charCodeAt(0);
    this.lineEnd = dialect.newline === "\r" ? "\r" : "\n";
    this.headerLeft = dialect.bodyStart;
    this.line = dialect.bodyLine;
  }

  split(given: Buffer, isLast: boolean): { piece?: CsvChunk; used: number } {
    const lineEnd = this.lineEnd.charCodeAt(0);
    const bytes = isLast
      ? Buffer.concat([given, Buffer.of(lineEnd)])
      : given.subarray(0, given.lastIndexOf(lineEnd) + 1);
    let at = Math.min(this.headerLeft, bytes.length);
    this.headerLeft -= at;
    if (!isUtf8(bytes)) throw notUtf8(this.tableName, this.line + this.linesBeforeBadText(bytes.subarray(at)));
    const chunk = new CsvChunk(bytes, this.dialect, this.first);
    while (at < bytes.length) {
      const next = this.passBlankLine(bytes, at, lineEnd) || this.readFilledRow(chunk, at, lineEnd, isLast);
      if (next === NEEDS_MORE) break;
      at = next;
    }
    this.first += chunk.rows;
    return { piece: chunk.rows ? chunk : undefined, used: Math.min(at, given.length) };
  }

  /** Returns where the next line starts, or 0 if this one has a filled cell. The bytes end with a line end. */
  private passBlankLine(bytes: Buffer, start: number, lineEnd: number): number {
    let cells = 1;
    let at = start;
    for (let byte = bytes[at]; byte !== lineEnd; byte = bytes[++at]) {
      if (byte === this.delimiter) cells++;
      else if (byte === QUOTE && bytes[at + 1] === QUOTE && bytes[at + 2] !== QUOTE) at++;
      else if (byte !== SPACE && byte !== TAB && byte !== CARRIAGE_RETURN) return 0;
    }
    if (cells > 1 && cells >= this.width) this.emptyRows++;
    this.line++;
    return at + 1;
  }

  /** Adds the row, after the empty ones above it. Returns where the next row starts, or `NEEDS_MORE`. */
  private readFilledRow(chunk: CsvChunk, start: number, lineEnd: number, isLast: boolean): number {
    for (; this.emptyRows > 0; this.emptyRows--) {
      chunk.parsed.set(chunk.rows, new Array(this.width).fill(""));
      chunk.ragged.add(chunk.rows);
      addRow(chunk, start, start);
    }
    makeRoom(chunk, 2 * (chunk.rows + 1) * this.width);
    return this.indexLine(chunk, start, lineEnd) || this.parseRow(chunk, start, isLast);
  }

  /** Returns where the next line starts, or 0 if this one is not simple. The bytes end with a line end. */
  private indexLine(chunk: CsvChunk, lineStart: number, lineEnd: number): number {
    const { bytes, spans } = chunk;
    const { delimiter, width } = this;
    let slot = 2 * chunk.rows * width;
    let at = lineStart;
    for (let column = 0; column < width; column++, at++) {
      let start = at;
      let byte = bytes[at];
      while (byte === SPACE && delimiter !== SPACE) byte = bytes[++at];
      let end: number;
      if (byte === QUOTE) {
        start = ++at;
        for (byte = bytes[at]; byte !== QUOTE; byte = bytes[++at]) if (byte === lineEnd) return 0;
        end = at;
        do byte = bytes[++at];
        while (byte !== delimiter && byte !== lineEnd && (byte === SPACE || byte === CARRIAGE_RETURN));
      } else {
        const content = at;
        while (byte !== delimiter && byte !== lineEnd) byte = bytes[++at];
        end = at;
        if (byte === lineEnd) while (end > content && bytes[end - 1] === CARRIAGE_RETURN) end--;
      }
      if (byte !== (column === width - 1 ? lineEnd : delimiter)) return 0;
      spans[slot++] = start;
      spans[slot++] = end;
    }
    if (at - lineStart > LIMITS.recordBytes) return 0;
    addRow(chunk, lineStart, at - 1);
    this.line++;
    return at;
  }

  /** Returns where the next row starts, or `NEEDS_MORE`. */
  private parseRow(chunk: CsvChunk, start: number, isLast: boolean): number {
    const { bytes } = chunk;
    const firstEnd = bytes.indexOf(this.lineEnd, start);
    const firstLine = () => bytes.toString("utf8", start, firstEnd).replace(/\r$/, "");
    const reject = (cells: string[], problem: string, reason = Reason.undecodable) => {
      this.addFault(chunk, cells, reason, problem, firstLine());
      return this.finishRow(chunk, start, firstEnd, 1);
    };
    if (firstEnd - start > LIMITS.recordBytes) {
      return reject([firstLine()], `is over ${LIMITS.recordBytes} bytes`, Reason["over-limit"]);
    }
    const { cells, text, isSound, needsMore } = this.readRowAt(bytes, start);
    if (needsMore && !isLast) return NEEDS_MORE;
    const lines = text.split(this.lineEnd).length - 1;
    const end = lines === 1 ? firstEnd : start + Buffer.byteLength(text) - 1;
    if (isSound && cells.length >= this.width && cells.slice(this.width).every(isBlank)) {
      chunk.parsed.set(chunk.rows, cells.slice(0, this.width));
      if (cells.length > this.width) chunk.ragged.add(chunk.rows);
      return this.finishRow(chunk, start, end, lines);
    }
    return isSound && lines === 1
      ? reject(cells, `has ${cells.length} cells, but the header has ${this.width}`)
      : reject(firstLine().split(this.dialect.delimiter), "has a quotation mark out of place");
  }

  /** Gives Papa Parse twice as many whole lines each time, until the row closes. */
  private readRowAt(bytes: Buffer, start: number): ParsedRow & { needsMore: boolean } {
    for (let length = FIRST_WINDOW_BYTES; ; ) {
      const end = bytes.indexOf(this.lineEnd, Math.min(start + length, bytes.length - 1)) + 1;
      const row = this.readRow(bytes.toString("utf8", start, end));
      const goesOn = row.isOpen && end - start <= LIMITS.recordBytes;
      if (!goesOn || end === bytes.length) return { ...row, needsMore: goesOn };
      length = 2 * (end - start);
    }
  }

  /** The first row of the text. */
  private readRow(text: string): ParsedRow {
    const parser = new Papa.Parser({
      delimiter: this.dialect.delimiter,
      newline: this.lineEnd,
      preview: 1,
      fastMode: false,
    });
    const { data, errors, meta }: Papa.ParseResult<string[]> = parser.parse(text, 0, false);
    const cells = data[0] ?? [""];
    const rowText = text.slice(0, meta.cursor);
    if (rowText.endsWith("\r\n") && !rowText.endsWith('\r"\r\n')) cells.push((cells.pop() ?? "").replace(/\r$/, ""));
    return {
      cells,
      text: rowText,
      isSound: errors.length === 0,
      isOpen: errors[0]?.code === "MissingQuotes",
    };
  }

  /** Keeps all of a malformed row's text: cells beyond the header's go into its last cell. */
  private addFault(chunk: CsvChunk, cells: string[], reason: number, problem: string, text: string): void {
    const fitted = Array.from({ length: this.width }, (_, column) => cells[column] ?? "");
    fitted[this.width - 1] = cells.slice(this.width - 1).join(this.dialect.delimiter);
    chunk.parsed.set(chunk.rows, fitted);
    chunk.ragged.add(chunk.rows);
    chunk.faults.set(chunk.rows, { reason, detail: `line ${this.line} ${problem}`, text });
  }

  private finishRow(chunk: CsvChunk, start: number, end: number, lines: number): number {
    addRow(chunk, start, end);
    this.line += lines;
    return end + 1;
  }

  private linesBeforeBadText(bytes: Buffer): number {
    const text = bytes.toString();
    return text.slice(0, text.indexOf("\ufffd")).split(this.lineEnd).length - 1;
  }
}

function isBlank(cell: string): boolean {
  return cell.trim() === "";
}

function addRow(chunk: CsvChunk, start: number, lineEnd: number): void {
  let end = lineEnd;
  while (end > start && chunk.bytes[end - 1] === CARRIAGE_RETURN) end--;
  chunk.lines.push(start, end);
  chunk.rows++;
}

function makeRoom(chunk: CsvChunk, length: number): void {
  if (length <= chunk.spans.length) return;
  const spans = new Int32Array(2 * length);
  spans.set(chunk.spans);
  chunk.spans = spans;
}
