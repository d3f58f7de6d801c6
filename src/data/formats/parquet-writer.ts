import { type KeyValue, parquetSchema, type SchemaElement, type SchemaTree } from "hyparquet";
import { ByteWriter, ParquetWriter } from "hyparquet-writer";
import type { Chunk, Row } from "../chunk.js";
import type { CellType } from "./cell-types.js";
import type { ParquetChunk, ParquetTable } from "./parquet-reader.js";
import { type Conversion, elementsOf, fitToField, toWritable } from "./parquet-values.js";
import type { AddedCell, Changes, RowFormat } from "./row-format.js";
import type { TypedColumns } from "./typed-columns.js";

const CELLS_IN_A_GROUP = 500_000;
const FEWEST_ROWS_IN_A_GROUP = 200;

/** A Parquet input's field, carried over with its type. */
interface KeptField {
  tree: SchemaTree;
  place: number;
  convert?: Conversion;
  values: unknown[];
}

/** Parquet, one row group at a time. With `source`, `typed` holds only the added columns. */
export class ParquetFormat implements RowFormat {
  private readonly bytes = new ByteWriter();
  private readonly kept: KeptField[];
  private readonly notes?: KeyValue[];
  private file?: ParquetWriter;

  constructor(
    private readonly typed: TypedColumns,
    source?: ParquetTable,
  ) {
    const fields = source ? parquetSchema(source.metadata).children : [];
    this.kept = fields
      .map((tree, place) => ({ tree, place, convert: toWritable(tree), values: [] }))
      .filter(({ tree }) => !typed.names.includes(tree.element.name));
    // Arrow's note lists the fields, so it no longer holds.
    this.notes = source?.metadata.key_value_metadata?.filter(({ key }) => key === "pandas");
  }

  chunk(chunk: Chunk, added: readonly ArrayLike<AddedCell>[], changes: Changes): Uint8Array {
    if (this.kept.length === 0) this.typed.addChunk(chunk, added, changes);
    else this.carryOver(chunk as ParquetChunk, added, changes);
    return this.flushIfFull();
  }

  objects(rows: readonly Row[]): Uint8Array {
    this.typed.addObjects(rows);
    return this.flushIfFull();
  }

  end(): Uint8Array {
    this.writeGroup().finish();
    return this.takeBytes();
  }

  private carryOver(chunk: ParquetChunk, added: readonly ArrayLike<AddedCell>[], { keep, replaced }: Changes): void {
    for (let row = 0; row < chunk.rows; row++) {
      if (keep && !keep[row]) continue;
      const changed = replaced?.get(row);
      for (const { tree, place, convert, values } of this.kept) {
        const stored = chunk.stored(row, place);
        const value = convert ? convert(stored) : stored;
        values.push(changed ? withChanges(tree, value, changed) : value);
      }
      this.typed.addRow(added.map((column) => column[row]));
    }
  }

  private flushIfFull(): Uint8Array {
    const { rows, names } = this.typed;
    if (rows >= FEWEST_ROWS_IN_A_GROUP && rows * (names.length + this.kept.length) >= CELLS_IN_A_GROUP)
      this.writeGroup();
    return this.takeBytes();
  }

  private writeGroup(): ParquetWriter {
    const { names, types, rows } = this.typed;
    const columns = this.typed.take();
    this.file ??= new ParquetWriter({
      writer: this.bytes,
      kvMetadata: this.notes,
      schema: [
        { name: "root", num_children: this.kept.length + names.length },
        ...this.kept.flatMap(({ tree }) => elementsOf(tree).map(writable)),
        ...names.flatMap((name) => declare(name, types.get(name))),
      ] as ParquetWriter["schema"],
    });
    const columnData = [
      ...this.kept.map(({ tree, values }) => ({ name: tree.element.name, data: values.splice(0) })),
      ...names.map((name, at) => ({ name, data: isWhole(types.get(name)) ? columns[at].map(toBigInt) : columns[at] })),
    ];
    if (rows > 0) this.file.write({ columnData, rowGroupSize: rows });
    return this.file;
  }

  private takeBytes(): Uint8Array {
    const taken = this.bytes.getBytes().slice();
    this.bytes.index = 0;
    return taken;
  }
}

function withChanges(tree: SchemaTree, value: unknown, changed: ReadonlyMap<string, unknown>): unknown {
  const path = tree.path.join(".");
  if (changed.has(path)) return fitToField(tree, changed.get(path));
  if (![...changed.keys()].some((name) => name.startsWith(`${path}.`))) return value;
  const members = (value ?? {}) as Row;
  if (tree.element.converted_type === "MAP") {
    const inside = [...changed].filter(([name]) => name.startsWith(`${path}.`));
    const valueField = tree.children[0].children[1];
    const entries = inside.map(([name, cell]) => [name.slice(path.length + 1), fitToField(valueField, cell)]);
    return { ...members, ...Object.fromEntries(entries) };
  }
  return Object.fromEntries(
    tree.children.map((child) => [child.element.name, withChanges(child, members[child.element.name], changed)]),
  );
}

/**
 * The obsolete INT96 times of Spark and Impala become nanosecond timestamps. hyparquet-writer garbles the INTEGER
 * annotation; the converted type beside it says the same.
 */
function writable(element: SchemaElement): SchemaElement {
  if (element.logical_type?.type === "INTEGER") return { ...element, logical_type: undefined };
  if (element.type !== "INT96") return element;
  return { ...element, type: "INT64", logical_type: { type: "TIMESTAMP", isAdjustedToUTC: false, unit: "NANOS" } };
}

function declare(name: string, type: CellType | undefined): SchemaElement[] {
  const field = { name, repetition_type: "OPTIONAL" } as const;
  if (type === "numbers") {
    return [
      { ...field, converted_type: "LIST", num_children: 1 },
      { name: "list", repetition_type: "REPEATED", num_children: 1 },
      ...declare("element", "number"),
    ];
  }
  if (type === "boolean") return [{ ...field, type: "BOOLEAN" }];
  if (type === "number") return [{ ...field, type: "DOUBLE" }];
  return [isWhole(type) ? { ...field, type: "INT64" } : { ...field, type: "BYTE_ARRAY", converted_type: "UTF8" }];
}

function isWhole(type: CellType | undefined): boolean {
  return type === "whole" || type === "long";
}

function toBigInt(cell: unknown): bigint | null {
  return cell === null ? null : BigInt(cell as number | bigint);
}
