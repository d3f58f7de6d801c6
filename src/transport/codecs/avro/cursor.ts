import { LIMITS } from "../../../core/limits.js";
import type { FieldReader } from "../../../data/fields.js";
import { UnreadableValue } from "../messages.js";

/** Array items, map entries and nested records in one value. */
const MOST_ITEMS = 1_000_000;

/** Reads Avro's primitives (Avro specification, "Binary Encoding"), and never past the end of the value. */
export class Cursor {
  private bytes: Buffer = Buffer.alloc(0);
  private position = 0;
  private end = 0;
  private depth = 0;
  private itemsLeft = 0;

  start(bytes: Buffer, start: number, end: number): void {
    this.bytes = bytes;
    this.position = start;
    this.end = end;
    this.depth = 0;
    // Nulls and empty records take no bytes, so the length alone does not bound their number.
    this.itemsLeft = Math.min(MOST_ITEMS, 1024 + 16 * (end - start));
  }

  finish(): void {
    const left = this.end - this.position;
    if (left > 0) throw new UnreadableValue(`${left} bytes follow the record: it is padded, or has another schema.`);
  }

  /** Opens a record, an array or a map. */
  enter(): void {
    if (++this.depth > LIMITS.nesting)
      throw new UnreadableValue(`It nests deeper than ${LIMITS.nesting}.`, "over-limit");
    this.spend(1);
  }

  leave<Value>(value: Value): Value {
    this.depth--;
    return value;
  }

  /** The number of items in an array's or a map's next block; 0 at its end. */
  blockCount(): number {
    const count = Number(this.long());
    if (count < 0) this.long();
    this.spend(Math.abs(count));
    return Math.abs(count);
  }

  boolean(): boolean {
    const byte = this.bytes[this.advance(1)];
    if (byte > 1) throw new UnreadableValue(`A boolean is ${byte}.`);
    return byte === 1;
  }

  int(): number {
    const value = this.long();
    if (typeof value !== "number" || (value | 0) !== value) throw new UnreadableValue(`An int is ${value}.`);
    return value;
  }

  /** A bigint only where a number could not hold it. */
  long(): number | bigint {
    const start = this.position;
    let zigzag = 0;
    for (let shift = 0; shift < 28; shift += 7) {
      const byte = this.bytes[this.advance(1)];
      zigzag |= (byte & 0x7f) << shift;
      if (byte < 0x80) return (zigzag >>> 1) ^ -(zigzag & 1);
    }
    for (let scale = 2 ** 28; scale < 2 ** 49; scale *= 128) {
      const byte = this.bytes[this.advance(1)];
      zigzag += (byte & 0x7f) * scale;
      if (byte < 0x80) return zigzag % 2 ? -(zigzag + 1) / 2 : zigzag / 2;
    }
    this.position = start;
    return this.wideLong();
  }

  /** A union's branch or an enum's symbol. */
  choice<Option>(options: readonly Option[]): Option {
    const index = this.int();
    if (index < 0 || index >= options.length)
      throw new UnreadableValue(`It picks choice ${index} of ${options.length}.`);
    return options[index];
  }

  float(): number {
    return this.bytes.readFloatLE(this.advance(4));
  }

  double(): number {
    return this.bytes.readDoubleLE(this.advance(8));
  }

  string(): string {
    const start = this.advance(this.int());
    return this.bytes.toString("utf8", start, this.position);
  }

  /** Hands a string over as its bytes. */
  feedString(reader: FieldReader | undefined, row: number): void {
    const start = this.advance(this.int());
    reader?.text(row, this.bytes, start, this.position);
  }

  fixed(size: number): Buffer {
    const start = this.advance(size);
    return this.bytes.subarray(start, this.position);
  }

  private wideLong(): number | bigint {
    let zigzag = 0n;
    for (let shift = 0n; shift < 70n; shift += 7n) {
      const byte = this.bytes[this.advance(1)];
      zigzag |= BigInt(byte & 0x7f) << shift;
      if (byte >= 0x80 || zigzag >> 64n) continue;
      const value = (zigzag >> 1n) ^ -(zigzag & 1n);
      return Number.isSafeInteger(Number(value)) ? Number(value) : value;
    }
    throw new UnreadableValue("A long has more than 64 bits.");
  }

  private advance(size: number): number {
    const start = this.position;
    if (size < 0) throw new UnreadableValue(`It declares a length of ${size}.`);
    if (start + size > this.end) throw new UnreadableValue("It ends before its schema does.");
    this.position = start + size;
    return start;
  }

  private spend(items: number): void {
    this.itemsLeft -= items;
    if (this.itemsLeft >= 0) return;
    throw new UnreadableValue(`It declares more items than its size allows, or than ${MOST_ITEMS}.`, "over-limit");
  }
}
