import { isNested } from "../../../data/fields.js";

const SCALARS = ["null", "boolean", "int", "long", "double", "string"] as const;

/** What the values at one place of the rows have been. */
class Shape {
  readonly scalars = new Set<(typeof SCALARS)[number]>();
  items?: Shape;
  fields?: Map<string, Shape>;
  /** Whether it has held a whole number that a double would round. */
  needsLong = false;
  values = 0;
  objects = 0;

  add(value: unknown): void {
    this.values++;
    if (Array.isArray(value)) {
      this.items ??= new Shape();
      for (const item of value) this.items.add(item);
    } else if (isNested(value)) this.addFields(value);
    else if (value === null || value === undefined) this.scalars.add("null");
    else if (typeof value === "number") this.scalars.add(numberType(value));
    else if (typeof value === "bigint" && BigInt.asIntN(64, value) === value) {
      this.scalars.add("long");
      this.needsLong = true;
    } else this.scalars.add(typeof value === "boolean" ? "boolean" : "string");
  }

  private addFields(object: Record<string, unknown>): void {
    this.objects++;
    this.fields ??= new Map();
    for (const name of Object.keys(object)) {
      if (!this.fields.has(name)) this.fields.set(name, new Shape());
      this.fields.get(name)?.add(object[name]);
    }
  }
}

function numberType(value: number): "int" | "long" | "double" {
  if ((value | 0) === value) return "int";
  return Number.isSafeInteger(value) ? "long" : "double";
}

/** The narrowest record schema, as JSON text, that holds every row. Reads all of them, so none can fail to fit later. */
export async function inferSchema(chunks: AsyncIterable<object[]> | Iterable<object[]>): Promise<string> {
  const shape = new Shape();
  for await (const rows of chunks) for (const row of rows) shape.add(row);
  return JSON.stringify(recordSchema(shape, "Row", new Set()), null, 2);
}

function recordSchema(shape: Shape, name: string, typeNames: Set<string>): object {
  const typeName = freeName(name, typeNames);
  const entries = [...(shape.fields ?? [])];
  const fieldNames = new Set(entries.map(([column]) => column).filter(isAvroName));
  const fields = entries.map(([column, field]) => {
    const fieldName = isAvroName(column) ? column : freeName(column, fieldNames);
    if (field.values < shape.objects) field.scalars.add("null");
    return {
      name: fieldName,
      type: typeSchema(field, `${typeName}_${fieldName}`, typeNames),
      default: field.scalars.has("null") ? null : undefined,
      column: fieldName === column ? undefined : column,
    };
  });
  return { type: "record", name: typeName, fields };
}

function typeSchema(shape: Shape, name: string, typeNames: Set<string>): unknown {
  const widest = SCALARS.findLast((scalar) => scalar !== "string" && shape.scalars.has(scalar));
  const isNeeded = (scalar: string): boolean =>
    scalar === widest || (scalar === "long" ? shape.needsLong : scalar !== "int");
  const branches: unknown[] = SCALARS.filter((scalar) => shape.scalars.has(scalar) && isNeeded(scalar));
  if (shape.items) branches.push({ type: "array", items: typeSchema(shape.items, name, typeNames) });
  if (shape.fields) branches.push(recordSchema(shape, name, typeNames));
  return branches.length > 1 ? branches : (branches[0] ?? "null");
}

/** avsc cannot hold a field named `__proto__`. */
function isAvroName(name: string): boolean {
  return /^[A-Za-z_]\w*$/.test(name) && name !== "__proto__";
}

/** A valid Avro name like `text` that is not yet in `taken`, to which it is added. */
function freeName(text: string, taken: Set<string>): string {
  const stem = text.replace(/\W/g, "_").replace(/^(?![A-Za-z_])/, "_");
  let name = stem;
  for (let suffix = 2; taken.has(name) || !isAvroName(name); suffix++) name = `${stem}_${suffix}`;
  taken.add(name);
  return name;
}
