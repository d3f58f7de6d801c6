import Papa from "papaparse";
import { InputError } from "../../core/errors.js";
import { type DateOrder, shownDateOrder } from "../cells/dates.js";
import { parseFormattedNumber } from "../cells/numbers.js";
import { isNumericGap, quoted, withoutZeroFraction } from "../cells/text.js";
import type { ReadOptions } from "../chunk.js";
import { refuseTooManyColumns } from "../columns.js";
import { headLines, type Source } from "./source.js";

/** How one delimited file is written. */
export interface CsvDialect {
  delimiter: string;
  newline: "\n" | "\r\n" | "\r";
  /** The header's cells as given. */
  header: string[];
  /** The header's cells trimmed, and made distinct. */
  columns: string[];
  /** Where the rows begin, in bytes and in lines. */
  bodyStart: number;
  bodyLine: number;
  hasDecimalComma: boolean;
  dateOrder?: DateOrder;
  /** For each column: whether its first rows are numbers that lose nothing by being typed as numbers. */
  isNumeric: boolean[];
}

interface SampleRow {
  cells: string[];
  /** Where the row ends in the sampled text. */
  end: number;
}

const DELIMITERS = [",", ";", "\t", "|"];
const SAMPLE_ROWS = 1000;
const ROWS_TO_TELL_DELIMITER = 60;

/** Works the dialect out from the first rows. What stays ambiguous is an error that names the option to settle it. */
export function detectDialect(source: Source, options: ReadOptions): CsvDialect {
  const given = headLines(source).toString();
  const isCarriageReturn = !given.includes("\n") || /^[^\n"]*\r[^\n\r]/.test(given);
  const lineEnd = isCarriageReturn && given.includes("\r") ? "\r" : "\n";
  const skipped = given.split(lineEnd, (options.headerLine ?? 1) - 1).reduce((sum, line) => sum + line.length + 1, 0);
  const text = given.slice(skipped);
  const delimiter = options.delimiter ?? /^"?sep=(.)"?\s/i.exec(text)?.[1] ?? likeliestDelimiter(text, lineEnd);
  const rows = sampleRows(text, delimiter, lineEnd, SAMPLE_ROWS);
  if (rows.length === 0) throw new InputError(`${source.name} has no header row.`);
  const width = usualWidth(rows).width;
  const headerAt = options.headerLine ? 0 : findHeader(rows, width);
  const body = rows.slice(headerAt + 1).map((row) => row.cells.map((cell) => cell.trim()));
  const header = rows[headerAt].cells;
  // R's write.table gives its row names no header cell.
  if (header.length === width - 1 && body.every((cells) => cells.length === width && cells.at(-1))) header.unshift("");
  refuseTooManyColumns(header.length, source.name);
  const above = given.slice(0, skipped + rows[headerAt].end);
  if (above.includes("\ufffd") || above.includes("\0")) throw notUtf8(source.name, 1);
  if (!options.headerLine) refuseMissingHeader(header, source.name);
  const hasDecimalComma = (options.decimal ?? decimalMarkOf(body, delimiter, source.name)) === ",";
  const sampleOf = (column: number) => body.slice(0, 200).map((cells) => cells[column] ?? "");
  let isNumeric: boolean[] | undefined;
  return {
    delimiter,
    newline: above.endsWith("\r\n") ? "\r\n" : lineEnd,
    header,
    columns: distinctNames(header),
    bodyStart: Buffer.byteLength(above),
    bodyLine: above.split(lineEnd).length,
    hasDecimalComma,
    dateOrder: options.dates ?? shownDateOrder(body.flat()),
    get isNumeric() {
      isNumeric ??= header.map((_, column) => areNumbers(sampleOf(column), hasDecimalComma));
      return isNumeric;
    },
  };
}

export function notUtf8(tableName: string, line: number): InputError {
  return new InputError(
    `Line ${line} of ${tableName} is not UTF-8 text. Save the file as UTF-8, or name its encoding, ` +
      "such as --encoding windows-1252 or --encoding utf-16le.",
  );
}

function sampleRows(text: string, delimiter: string, newline: "\n" | "\r", count: number): SampleRow[] {
  const rows: SampleRow[] = [];
  Papa.parse<string[]>(text, {
    delimiter,
    newline,
    fastMode: false,
    step({ data, meta }, parser) {
      const cells = data.with(-1, data[data.length - 1].replace(/\r{1,2}$/, ""));
      if (cells.some((cell) => cell.trim())) rows.push({ cells, end: meta.cursor });
      if (rows.length >= count) parser.abort();
    },
  });
  return rows;
}

/** The commonest number of cells in a row, leaving rows of one cell aside, and how many rows have it. */
function usualWidth(rows: SampleRow[]): { width: number; count: number } {
  const counts = new Map<number, number>();
  let usual = { width: 1, count: 0 };
  for (const { length: width } of rows.map((row) => row.cells)) {
    const count = (counts.get(width) ?? 0) + 1;
    counts.set(width, count);
    if (width > 1 && count > usual.count) usual = { width, count };
  }
  return usual;
}

/** The one that gives the most rows the same width, under a header that holds no other delimiter. */
function likeliestDelimiter(text: string, newline: "\n" | "\r"): string {
  let best = { delimiter: ",", score: 0 };
  for (const delimiter of DELIMITERS.filter((candidate) => text.includes(candidate))) {
    const rows = sampleRows(text, delimiter, newline, ROWS_TO_TELL_DELIMITER);
    const { width, count } = usualWidth(rows);
    if (count === 0) continue;
    const [header, firstRow = header] = rows.slice(findHeader(rows, width));
    const hasHeader = firstRow.cells.length > 1 && !header.cells.some((cell) => /[,;\t|]/.test(cell));
    const score =
      count / rows.length + (hasHeader ? 0.3 : 0) + (header === rows[0] ? 0.05 : 0) + 0.02 * Math.log(width);
    if (score > best.score) best = { delimiter, score };
  }
  return best.delimiter;
}

/** Titles, notes and comments above the header fill fewer cells than the header does. */
function findHeader(rows: SampleRow[], width: number): number {
  const filled = rows.slice(0, 30).map(({ cells }) => cells.filter((cell) => cell.trim()).length);
  const most = Math.min(width, Math.max(...filled));
  const isComment = (row: number) => /^(# |sep=)/.test(rows[row].cells[0]) && rows[row].cells.length !== width;
  const isTitle = (row: number) =>
    filled[row] < most &&
    (filled[row] === 1 || filled[row] < 0.6 * most || (rows[row].cells.length < width - 1 && filled[row] <= 2));
  return Math.max(
    0,
    filled.findIndex((_, row) => !isComment(row) && !isTitle(row)),
  );
}

/** Whole numbers are usual names (pandas numbers its columns), and so are rising ones (wavelengths). */
function refuseMissingHeader(header: string[], tableName: string): void {
  const numbers = header.map((cell) => parseFormattedNumber(cell.trim())).filter((value) => !Number.isNaN(value));
  const areOrdered = [1, -1].some((sign) => numbers.every((value, at) => !at || sign * (value - numbers[at - 1]) > 0));
  if (numbers.length < header.length / 2 || areOrdered || numbers.every(Number.isInteger)) return;
  throw new InputError(
    `${tableName} seems to have no header: its first row holds numbers. Add a row of column names, ` +
      "or give the header's line with --header-line.",
  );
}

function distinctNames(header: string[]): string[] {
  const uses = new Map<string, number>();
  return header.map((cell, at) => {
    const base = cell.trim().replace(/^"(.*)"$/, "$1") || `Unnamed: ${at}`;
    let name = base;
    while (uses.has(name)) {
      uses.set(base, (uses.get(base) ?? 1) + 1);
      name = `${base} (${uses.get(base)})`;
    }
    uses.set(name, 1);
    return name;
  });
}

const COMMA_NUMBER = /^([^\p{L}\d.,]{0,3})(\d{1,3}(?:\.\d{3})+|[\d\s']*)(,\d+)?((?:e[-+]?\d+)?[^\p{L}\d.,]{0,3})$/iu;

/** Respells `1.234,5` as `1234.5`. Other text stays. */
export function withDecimalPoint(text: string): string {
  const parts = text.length <= 64 && COMMA_NUMBER.exec(text);
  if (!parts || /^0\./.test(parts[2])) return text;
  return parts[1] + parts[2].replaceAll(".", "") + (parts[3] ?? "").replace(",", ".") + parts[4];
}

/** Counts the cells that are numbers under one mark only. `1,234` is a number under both. */
function decimalMarkOf(body: string[][], delimiter: string, tableName: string): "." | "," {
  let [points, commas] = [0, 0];
  let ambiguous: string | undefined;
  if (!body.some((cells) => cells.some((cell) => cell.includes(","))) && delimiter !== ";") return ".";
  for (const cell of body.flat()) {
    if (!/[.,]\d/.test(cell)) continue;
    const respelt = withDecimalPoint(cell);
    const isWithPoint = !Number.isNaN(parseFormattedNumber(cell));
    const isWithComma = respelt !== cell && !Number.isNaN(parseFormattedNumber(respelt));
    if (isWithPoint && isWithComma) ambiguous ??= cell;
    else if (isWithPoint) points++;
    else if (isWithComma) commas++;
  }
  if (points + commas > 0 || !ambiguous || delimiter === ",") return commas > points ? "," : ".";
  throw new InputError(
    `In ${tableName}, ${quoted(ambiguous)} may have a decimal mark or a thousands separator. ` +
      "Give the decimal mark with --decimal . or --decimal ,",
  );
}

export const JSON_NUMBER = /^-?(0|[1-9]\d*)(\.\d+)?(e[-+]?\d+)?$/i;

/** False for codes such as `007`, and where `1.1` and `1.10` both occur. */
function areNumbers(cells: string[], hasDecimalComma: boolean): boolean {
  const texts = cells
    .filter((cell) => !isNumericGap(cell))
    .map((cell) => (hasDecimalComma ? withDecimalPoint(cell) : cell));
  const fractions = [...new Set(texts.map(withoutZeroFraction))].filter((text) => text.includes("."));
  return texts.every((text) => JSON_NUMBER.test(text)) && new Set(fractions.map(Number)).size === fractions.length;
}
