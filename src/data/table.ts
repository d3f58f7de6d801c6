import { InputError } from "../core/errors.js";
import { type Format, ObjectChunk, type ReadOptions, type Table } from "./chunk.js";
import { collectColumns } from "./columns.js";
import { openSource, type Source } from "./formats/source.js";

export type { Chunk, Format, ReadOptions, Row, Table } from "./chunk.js";

const ROWS_IN_A_CHUNK = 4096;

/** Opens a file, or standard input for "-". The content tells the format, so the file's name does not matter. */
export async function openTable(path: string, options: ReadOptions = {}): Promise<Table> {
  const source = await openSource(path, options);
  switch (options.inputFormat ?? detectFormat(source)) {
    case "json":
    case "jsonl":
      return (await import("./formats/json-reader.js")).openJson(source, options);
    case "parquet":
      return (await import("./formats/parquet-reader.js")).openParquet(source, options);
    case "arff":
      return (await import("./formats/arff-reader.js")).openArff(source);
    case "csv":
      return (await import("./formats/csv-reader.js")).openCsv(source, options);
  }
}

function detectFormat({ head, name, isWhole }: Source): Format {
  const text = head.toString("latin1");
  if (isWhole && text.trim() === "") throw new InputError(`${name} is empty.`);
  if (text.startsWith("PAR1") && head.includes(0)) return "parquet";
  if (text.startsWith("PK\x03\x04") || text.startsWith("\xd0\xcf\x11\xe0")) {
    throw new InputError(`${name} is a workbook or a zip archive. Save the table in it as CSV.`);
  }
  if (/^\s*(\{|\[\s*[{\]])/.test(text) || /\.(jsonl|ndjson)(\.gz)?$/i.test(name)) return "jsonl";
  return /^\s*[%@]/.test(text) && /^[ \t]*@(relation|attribute)\s/im.test(text) ? "arff" : "csv";
}

/** A table over objects in memory. They are not copied. */
export function tableOfRows(rows: readonly object[]): Table {
  const name = "the table";
  const { columns, fields } = collectColumns(name);
  new ObjectChunk(rows, 0).feed(fields, 0);
  return {
    name,
    format: "jsonl",
    columns,
    canReread: true,
    allColumns: async () => columns,
    async *chunks() {
      for (let first = 0; first < rows.length; first += ROWS_IN_A_CHUNK) {
        yield new ObjectChunk(rows.slice(first, first + ROWS_IN_A_CHUNK), first);
      }
    },
  };
}
