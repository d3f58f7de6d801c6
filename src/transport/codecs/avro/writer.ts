import type { Type, types } from "avsc";
import { InputError } from "../../../core/errors.js";
import { cellText } from "../../../data/cells/text.js";
import { isNested } from "../../../data/fields.js";
import { stringifyJson } from "../../../data/json.js";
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

function cellOf(row: Record<string, unknown>, field: { column: string; default?: unknown }): unknown {
  return (Object.hasOwn(row, field.column) ? row[field.column] : field.default) ?? null;
}

function explainMisfit(type: Type, row: object): string {
  const fits = new FitCompiler();
  for (const field of fieldsOf(type)) {
    const cell = cellOf(row as Record<string, unknown>, field);
    if (fits.compile(field.type)(cell) !== undefined) continue;
    return `${JSON.stringify(field.column)} is ${stringifyJson(cell).slice(0, 80)}, and its type is ${field.type}`;
  }
  return `its type is ${type}`;
}

const NUMBER_TYPES = new Set(["int", "abstract:long", "float", "double"]);

/** Whether a type, by name, holds the value with no conversion. */
function isNative(typeName: string, value: unknown): boolean {
  if (typeof value === "bigint") return typeName === "abstract:long";
  if (typeof value === "number") return NUMBER_TYPES.has(typeName);
  return typeof value === "boolean" ? typeName === "boolean" : typeName === "string" || typeName === "enum";
}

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
        return (value) => (isScalar(value) ? ifValid(cellText(value)) : undefined);
      case "int":
        return (value) => ifValid(typeof value === "number" ? value : numberOf(wholeNumberOf(type, value)));
      case "abstract:long":
        return (value) => ifValid(wholeNumberOf(type, value));
      case "bytes":
      case "fixed": {
        const conversion = bytesConversion(type);
        return (value) => (isScalar(value) ? ifValid(conversion.fromText(cellText(value))) : undefined);
      }
      case "array": {
        const adapt = this.compile((type as types.ArrayType).itemsType);
        return (value) => (Array.isArray(value) ? allFitted(value.map(adapt)) : undefined);
      }
      case "map": {
        const adapt = this.compile((type as types.MapType).valuesType as Type);
        return (value) => {
          const entries = isNested(value) ? Object.entries(value).map(([key, item]) => [key, adapt(item)]) : undefined;
          return entries?.every(([, item]) => item !== undefined) ? Object.fromEntries(entries) : undefined;
        };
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
      typeName: branch.typeName,
      adapt: this.compile(branch),
    }));
    return (value) => {
      for (const isNativeRound of [true, false]) {
        for (const { name, typeName, adapt } of branches) {
          const fitted = isNative(typeName, value) === isNativeRound ? adapt(value) : undefined;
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
      isNested(value)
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

function isScalar(value: unknown): boolean {
  return value !== null && value !== undefined && !Array.isArray(value) && !isNested(value);
}

function allFitted(values: unknown[]): unknown[] | undefined {
  return values.includes(undefined) ? undefined : values;
}

function objectOf(names: string[], values: unknown[]): object | undefined {
  const object: Record<string, unknown> = {};
  for (let at = 0; at < names.length; at++) object[names[at]] = values[at];
  return allFitted(values) && object;
}

function numberOf(value: unknown): number | undefined {
  if (typeof value === "number" || typeof value === "bigint") return Number(value);
  return typeof value === "string" && /^[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$/i.test(value) ? Number(value) : undefined;
}

function wholeNumberOf(type: Type, value: unknown): bigint | undefined {
  if (typeof value === "number") return Number.isInteger(value) ? BigInt(value) : undefined;
  const text = isScalar(value) ? cellText(value) : "";
  return /^-?\d+$/.test(text) ? BigInt(text) : wholeNumberConversion(type)?.fromText(text);
}
