import avro, { type Type } from "avsc";
import { readTextFile } from "../../../config/sources.js";
import { InputError, messageOf } from "../../../core/errors.js";

/** A type as its schema wrote it. avsc keeps none of these attributes. */
export interface Declaration {
  logicalType?: string;
  scale?: number;
  default?: unknown;
  fields?: FieldDeclaration[];
}

export interface FieldDeclaration {
  name: string;
  aliases?: string[];
  default?: unknown;
  /** Our own attribute: the column's name, where Avro's rules for names do not allow it. */
  column?: string;
}

const declarations = new WeakMap<Type, Declaration>();

export function declarationOf(type: Type): Declaration {
  return declarations.get(type) ?? {};
}

export function fieldsOf(type: Type): (FieldDeclaration & { type: Type; column: string })[] {
  const { fields } = type as avro.types.RecordType;
  return (declarationOf(type).fields ?? []).map((declared, at) => ({
    ...declared,
    type: fields[at].type,
    column: String(declared.column ?? declared.name),
  }));
}

/** Gives a union's branches, and any other type as the only branch. */
export function branchesOf(type: Type): Type[] {
  return type instanceof avro.types.WrappedUnionType ? type.types : [type];
}

/** avsc's own long refuses numbers past 2^53. */
function createExactLong(): Type {
  return avro.types.LongType.__with({
    fromBuffer: (bytes: Buffer) => bytes.readBigInt64LE(),
    toBuffer: (value: bigint) => Buffer.from(BigInt64Array.of(value).buffer),
    fromJSON: BigInt,
    toJSON: Number,
    isValid: (value: unknown) => typeof value === "bigint" && BigInt.asIntN(64, value) === value,
    compare: (left: bigint, right: bigint) => Number(left - right),
  });
}

/** `references` define named types that `text` uses, each after those that it needs. Throws avsc's error. */
export function parseSchema(text: string, references: string[] = []): Type {
  const entered = new WeakSet<object>();
  const typeHook = (schema: unknown, options: avro.ForSchemaOptions): Type | undefined => {
    if (typeof schema !== "object" || schema === null || Array.isArray(schema) || entered.has(schema)) return undefined;
    const declared = schema as Declaration & { type: unknown };
    // Defaults are kept from avsc, which refuses the common `["string", "null"]` with a default of null.
    const plain = { ...declared, fields: declared.fields?.map((field) => ({ ...field, default: undefined })) };
    entered.add(plain);
    const type = declared.type === "long" ? createExactLong() : avro.Type.forSchema(plain as avro.Schema, options);
    if (!declarations.has(type)) declarations.set(type, declared);
    return type;
  };
  const registry = {};
  const types = [...references, text].map((each) =>
    avro.Type.forSchema(JSON.parse(each), { registry, typeHook, wrapUnions: true }),
  );
  return types[references.length];
}

export function readSchemaFile(path: string): { text: string; type: Type } {
  const text = readTextFile(path, "avro-schema");
  try {
    const type = parseSchema(text);
    if (!branchesOf(type).some((branch) => /^(record|map)$/.test(branch.typeName))) throw new Error("not a record");
    return { text, type };
  } catch (error) {
    throw new InputError(
      `avro-schema: ${JSON.stringify(path)} is not the Avro schema of a record: ${messageOf(error)}.`,
    );
  }
}
