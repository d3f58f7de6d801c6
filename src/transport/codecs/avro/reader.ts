import type { Type, types } from "avsc";
import { type FieldReader, type Fields, isNested } from "../../../data/fields.js";
import { UnreadableValue } from "../messages.js";
import { Cursor } from "./cursor.js";
import { bytesConversion, wholeNumberConversion } from "./logical-types.js";
import { branchesOf, declarationOf, fieldsOf } from "./schema.js";

/** Both methods take the value that fills `start` to `end`, and throw only `UnreadableValue`. */
export interface ValueReader {
  read(bytes: Buffer, start: number, end: number): object;
  /** Has the effect of `fields.feedObject(row, read(…))`. A record with no nested fields needs no object for it. */
  feed(bytes: Buffer, start: number, end: number, fields: Fields, row: number): void;
}

type Read = (cursor: Cursor) => unknown;
type Feed = (cursor: Cursor, reader: FieldReader | undefined, row: number) => void;

interface CompiledField {
  column: string;
  read: Read;
  /** Absent where the field may hold fields of its own. */
  feed?: Feed;
}

/**
 * Compiles a reader of values written with `written`. It gives what a JSON record would hold: unions unwrapped, a
 * long past 2^53 as a bigint, and dates, decimals and bytes as text. avsc's own decoder is not used on users' records, because
 * it trusts array lengths and nesting: four bytes can cost it seconds and a gigabyte.
 *
 * With `wanted`, fields take that schema's names (through its aliases) and defaults, and its enums' default symbols.
 * Unlike Avro's resolution, nothing is refused or dropped: features are matched by name, and a missing one is a gap.
 */
export function createReader(written: Type, wanted?: Type): ValueReader {
  const compiler = new ReaderCompiler();
  const readValue = compiler.compile(written, wanted);
  const cursor = new Cursor();
  const read: ValueReader["read"] = (bytes, start, end) => {
    cursor.start(bytes, start, end);
    const value = readValue(cursor);
    cursor.finish();
    if (!isNested(value)) throw new UnreadableValue("It is not a record.");
    return value;
  };

  const compiled = compiler.compileFields(written, counterpart(written, wanted));
  const feeds = compiled.flatMap(({ feed }) => feed ?? []);
  if (written.typeName !== "record" || feeds.length < compiled.length) {
    return { read, feed: (bytes, start, end, fields, row) => fields.feedObject(row, read(bytes, start, end)) };
  }
  const columns = compiled.map(({ column }) => column.trim());
  return {
    read,
    feed(bytes, start, end, fields, row) {
      const readers = fields.bind(columns);
      cursor.start(bytes, start, end);
      cursor.enter();
      for (let at = 0; at < feeds.length; at++) feeds[at](cursor, readers[at], row);
      cursor.finish();
    },
  };
}

class ReaderCompiler {
  /** Lets a recursive record find its own reader. */
  private readonly records = new Map<Type, Map<Type | undefined, Read>>();

  compile(type: Type, wantedUnion: Type | undefined): Read {
    const wanted = counterpart(type, wantedUnion);
    switch (type.typeName) {
      case "null":
        return () => null;
      case "boolean":
        return (cursor) => cursor.boolean();
      case "float":
        return (cursor) => cursor.float();
      case "double":
        return (cursor) => cursor.double();
      case "string":
        return (cursor) => cursor.string();
      case "int":
        return wholeNumberReader(type, (cursor) => cursor.int());
      case "abstract:long":
        return wholeNumberReader(type, (cursor) => cursor.long());
      case "bytes":
      case "fixed":
        return bytesReader(type);
      case "enum":
        return enumReader(type as types.EnumType, wanted as types.EnumType | undefined);
      case "array":
        return itemsReader(this.compile((type as types.ArrayType).itemsType, (wanted as types.ArrayType)?.itemsType));
      case "map":
        return mapReader(this.compile(valuesOf(type), wanted && valuesOf(wanted)));
      case "union:wrapped": {
        const branches = branchesOf(type).map((branch) => this.compile(branch, wantedUnion));
        return (cursor) => cursor.choice(branches)(cursor);
      }
      default:
        return this.recordReader(type, wanted);
    }
  }

  private recordReader(type: Type, wanted: Type | undefined): Read {
    const byWanted = this.records.get(type) ?? new Map<Type | undefined, Read>();
    const known = byWanted.get(wanted);
    if (known) return known;
    this.records.set(
      type,
      byWanted.set(wanted, (cursor) => read(cursor)),
    );
    const read = objectReader(this.compileFields(type, wanted));
    return read;
  }

  /** The written fields in order, and then the wanted ones that only a default can fill. */
  compileFields(type: Type, wanted: Type | undefined): CompiledField[] {
    const unmatched = new Set(wanted && fieldsOf(wanted));
    const fields = fieldsOf(type).map((field): CompiledField => {
      const candidates = [...unmatched];
      const match =
        candidates.find(({ name }) => name === field.name) ??
        candidates.find(({ aliases }) => aliases?.includes(field.name));
      if (match) unmatched.delete(match);
      const { column } = match ?? field;
      return { column, read: this.compile(field.type, match?.type), feed: this.compileFeed(field.type, match?.type) };
    });
    for (const { column, default: value } of unmatched) {
      if (value !== undefined)
        fields.push({ column, read: () => value, feed: isNested(value) ? undefined : feedOf(() => value) });
    }
    return fields;
  }

  private compileFeed(type: Type, wanted: Type | undefined): Feed | undefined {
    if (/^(record|error|map)$/.test(type.typeName)) return undefined;
    if (type.typeName === "string") return (cursor, reader, row) => cursor.feedString(reader, row);
    if (type.typeName !== "union:wrapped") return feedOf(this.compile(type, wanted));
    const feeds = branchesOf(type).flatMap((branch) => this.compileFeed(branch, wanted) ?? []);
    if (feeds.length < branchesOf(type).length) return undefined;
    return (cursor, reader, row) => cursor.choice(feeds)(cursor, reader, row);
  }
}

function feedOf(read: Read): Feed {
  return (cursor, reader, row) => {
    const value = read(cursor);
    reader?.value(row, value);
  };
}

function valuesOf(map: Type): Type {
  return (map as types.MapType).valuesType as Type;
}

/** The branch of `wanted` that has this type's name or, failing that, its kind. */
function counterpart(type: Type, wanted: Type | undefined): Type | undefined {
  const alike = wanted ? branchesOf(wanted).filter((branch) => branch.typeName === type.typeName) : [];
  return alike.find((branch) => branch.name === type.name) ?? alike[0];
}

function objectReader(fields: CompiledField[]): Read {
  // Spreading a template gives all records one shape, and makes even `__proto__` a plain property.
  const template = Object.fromEntries<unknown>(fields.map(({ column }) => [column, null]));
  return (cursor) => {
    cursor.enter();
    const object = { ...template };
    for (const { column, read } of fields) object[column] = read(cursor);
    return cursor.leave(object);
  };
}

function wholeNumberReader(type: Type, read: (cursor: Cursor) => number | bigint): Read {
  const conversion = wholeNumberConversion(type);
  if (!conversion) return read;
  return (cursor) => {
    const value = read(cursor);
    return conversion.toText(BigInt(value)) ?? value;
  };
}

function bytesReader(type: Type): Read {
  const { size } = type as { size?: number };
  const conversion = bytesConversion(type);
  return (cursor) => conversion.toText(cursor.fixed(size ?? cursor.int())) ?? null;
}

function enumReader({ symbols }: types.EnumType, wanted: types.EnumType | undefined): Read {
  const fallback = wanted && declarationOf(wanted).default;
  const names = symbols.map((symbol) =>
    fallback === undefined || wanted?.symbols.includes(symbol) ? symbol : fallback,
  );
  return (cursor) => cursor.choice(names);
}

function itemsReader<Item>(readItem: (cursor: Cursor) => Item): (cursor: Cursor) => Item[] {
  return (cursor) => {
    cursor.enter();
    const items: Item[] = [];
    for (let count = cursor.blockCount(); count > 0; count = cursor.blockCount()) {
      while (count-- > 0) items.push(readItem(cursor));
    }
    return cursor.leave(items);
  };
}

function mapReader(readValue: Read): Read {
  const readEntries = itemsReader((cursor) => [cursor.string(), readValue(cursor)]);
  return (cursor) => Object.fromEntries(readEntries(cursor));
}
