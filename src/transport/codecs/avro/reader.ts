import type { Type, types } from "avsc";
import { isNested } from "../../../data/fields.js";
import { UnreadableValue } from "../messages.js";
import { Cursor } from "./cursor.js";
import { bytesConversion, wholeNumberConversion } from "./logical-types.js";
import { branchesOf, declarationOf, fieldsOf } from "./schema.js";

/** Reads the value that fills `start` to `end`. Throws only `UnreadableValue`. */
export type ValueReader = (bytes: Buffer, start: number, end: number) => object;

type Read = (cursor: Cursor) => unknown;

/**
 * Compiles a reader of values written with `written`. It gives what a JSON record would hold: unions unwrapped, a
 * long past 2^53 as a bigint, and dates, decimals and bytes as text. avsc's own decoder is not used on users' records, because
 * it trusts array lengths and nesting: four bytes can cost it seconds and a gigabyte.
 *
 * With `wanted`, fields take that schema's names (through its aliases) and defaults, and its enums' default symbols.
 * Unlike Avro's resolution, nothing is refused or dropped: features are matched by name, and a missing one is a gap.
 */
export function createReader(written: Type, wanted?: Type): ValueReader {
  const read = new ReaderCompiler().compile(written, wanted);
  const cursor = new Cursor();
  return (bytes, start, end) => {
    cursor.start(bytes, start, end);
    const value = read(cursor);
    if (cursor.bytesLeft > 0) {
      throw new UnreadableValue(`${cursor.bytesLeft} bytes follow the record: it is padded, or has another schema.`);
    }
    if (!isNested(value)) throw new UnreadableValue("It is not a record.");
    return value;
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

    const unmatched = new Set(wanted && fieldsOf(wanted));
    const fields = fieldsOf(type).map((field): [string, Read] => {
      const candidates = [...unmatched];
      const match =
        candidates.find(({ name }) => name === field.name) ??
        candidates.find(({ aliases }) => aliases?.includes(field.name));
      if (match) unmatched.delete(match);
      return [(match ?? field).column, this.compile(field.type, match?.type)];
    });
    for (const field of unmatched) if (field.default !== undefined) fields.push([field.column, () => field.default]);
    const read = objectReader(fields);
    return read;
  }
}

function valuesOf(map: Type): Type {
  return (map as types.MapType).valuesType as Type;
}

/** The branch of `wanted` that has this type's name or, failing that, its kind. */
function counterpart(type: Type, wanted: Type | undefined): Type | undefined {
  const alike = wanted ? branchesOf(wanted).filter((branch) => branch.typeName === type.typeName) : [];
  return alike.find((branch) => branch.name === type.name) ?? alike[0];
}

/**
 * Generates one object literal, as avsc does, so that all records share a shape and each field has a call site of its
 * own. Names enter the source only as JSON strings, and `__proto__` as a computed key, which makes it a plain property.
 */
function objectReader(fields: [string, Read][]): Read {
  const parameters = fields.map((_, at) => `const read${at} = reads[${at}];`).join("");
  const key = (name: string): string => (name === "__proto__" ? '["__proto__"]' : JSON.stringify(name));
  const properties = fields.map(([name], at) => `${key(name)}: read${at}(cursor)`);
  const body = `${parameters} return (cursor) => (cursor.enter(), cursor.leave({${properties}}));`;
  return new Function("reads", body)(fields.map(([, read]) => read));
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
