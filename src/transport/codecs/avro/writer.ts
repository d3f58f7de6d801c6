import type { Type, types } from "avsc";
import { InputError } from "../../../core/errors.js";
import { bytesConversion, wholeNumberConversion } from "./logical-types.js";
import { branchesOf, fieldsOf } from "./schema.js";

/** Turns a cell into what avsc writes for one type, or gives undefined if it does not fit. */
type Fit = (value: unknown) => unknown;

/** The reverse of `createReader`: writes a table's row with a schema. A cell that does not fit is an InputError. */
export function createWriter(type: Type): (row: object) => Buffer {
  const adapt = new FitCompiler().compile(type);
  return (row) => {
    const fitted = adapt(row);
    if (fitted === undefined) throw new InputError(`A row does not fit the Avro schema: ${explainMisfit(type, row)}.`);
    return type.toBuffer(fitted);
  };
}

export function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

function cellOf(row: Record<string, unknown>, field: { column: string; default?: unknown }): unknown {
  return (Object.hasOwn(row, field.column) ? row[field.column] : field.default) ?? null;
}

function explainMisfit(type: Type, row: object): string {
  const fits = new FitCompiler();
  for (const field of fieldsOf(type)) {
    const cell = cellOf(row as Record<string, unknown>, field);
    if (fits.compile(field.type)(cell) !== undefined) continue;
    return `${JSON.stringify(field.column)} is ${JSON.stringify(cell).slice(0, 80)}, and its type is ${field.type}`;
  }
  return `its type is ${type}`;
}

/** The JavaScript type that a branch holds without conversion. */
const NATIVE: Record<string, string> = {
  boolean: "boolean",
  int: "number",
  "abstract:long": "number",
  float: "number",
  double: "number",
  string: "string",
  enum: "string",
};

class FitCompiler {
  private readonly records = new Map<Type, Fit>();

  compile(type: Type): Fit {
    const ifValid = (value: unknown): unknown => (value !== undefined && type.isValid(value) ? value : undefined);
    switch (type.typeName) {
      case "null":
        return (value) => (value === null || value === "" ? null : undefined);
      case "boolean":
        return (value) => ifValid(value === "true" || (value !== "false" && value));
      case "float":
      case "double":
        return numberOf;
      case "string":
      case "enum":
        return (value) => (typeof value === "object" ? undefined : ifValid(String(value)));
      case "int":
        return (value) => ifValid(numberOf(wholeNumberOf(type, value)?.toString()));
      case "abstract:long":
        return (value) => ifValid(wholeNumberOf(type, value));
      case "bytes":
      case "fixed": {
        const conversion = bytesConversion(type);
        return (value) => (typeof value === "object" ? undefined : ifValid(conversion.fromText(String(value))));
      }
      case "array": {
        const adapt = this.compile((type as types.ArrayType).itemsType);
        return (value) => (Array.isArray(value) ? allFitted(value.map(adapt)) : undefined);
      }
      case "map": {
        const adapt = this.compile((type as types.MapType).valuesType as Type);
        return (value) => (isObject(value) ? objectOf(Object.keys(value), Object.values(value).map(adapt)) : undefined);
      }
      case "union:wrapped":
        return this.unionFit(type);
      default:
        return this.records.get(type) ?? this.recordFit(type);
    }
  }

  /** A branch of the value's own type goes first, so that "1" stays text where the union has both. */
  private unionFit(type: Type): Fit {
    const branches = branchesOf(type).map((branch) => ({
      name: branch.branchName as string,
      native: NATIVE[branch.typeName],
      adapt: this.compile(branch),
    }));
    return (value) => {
      for (const isNativeRound of [true, false]) {
        for (const { name, native, adapt } of branches) {
          const fitted = (native === typeof value) === isNativeRound ? adapt(value) : undefined;
          if (fitted !== undefined) return fitted === null ? null : { [name]: fitted };
        }
      }
      return undefined;
    };
  }

  private recordFit(type: Type): Fit {
    const fields = fieldsOf(type);
    const names = fields.map(({ name }) => name);
    const adapt: Fit = (value) =>
      isObject(value)
        ? objectOf(
            names,
            fields.map((field, at) => fits[at](cellOf(value, field))),
          )
        : undefined;
    this.records.set(type, adapt);
    const fits = fields.map((field) => this.compile(field.type));
    return adapt;
  }
}

function allFitted(values: unknown[]): unknown[] | undefined {
  return values.includes(undefined) ? undefined : values;
}

function objectOf(names: string[], values: unknown[]): object | undefined {
  return allFitted(values) && Object.fromEntries(names.map((name, at) => [name, values[at]]));
}

function numberOf(value: unknown): number | undefined {
  if (typeof value === "number") return value;
  return typeof value === "string" && /^[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$/i.test(value) ? Number(value) : undefined;
}

function wholeNumberOf(type: Type, value: unknown): bigint | undefined {
  if (typeof value === "number") return Number.isInteger(value) ? BigInt(value) : undefined;
  if (typeof value !== "string" && typeof value !== "bigint") return undefined;
  return /^-?\d+$/.test(String(value)) ? BigInt(value) : wholeNumberConversion(type)?.fromText(String(value));
}
