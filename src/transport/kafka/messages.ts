import { VarintReader } from "./varint.js";

export type Header = [name: string, value: Buffer | string | null];

/**
 * Consecutive messages of one partition, as positions in one buffer: no object is made for a message until one of its
 * parts is asked for. A message's body is its key, value and headers, as Kafka encodes them.
 */
export class Messages {
  constructor(
    readonly bytes: Buffer,
    readonly offsets: Float64Array,
    readonly timestamps: Float64Array,
    readonly bodyAt: Int32Array,
    readonly bodyEnd: Int32Array,
    readonly valueAt: Int32Array,
    /** −1 for a tombstone. */
    readonly valueLength: Int32Array,
  ) {}

  static allocate(bytes: Buffer, count: number): Messages {
    const doubles = () => new Float64Array(count);
    const integers = () => new Int32Array(count);
    return new Messages(bytes, doubles(), doubles(), integers(), integers(), integers(), integers());
  }

  get count(): number {
    return this.offsets.length;
  }

  /** Shares this one's memory. */
  slice(start: number, end: number): Messages {
    return new Messages(
      this.bytes,
      this.offsets.subarray(start, end),
      this.timestamps.subarray(start, end),
      this.bodyAt.subarray(start, end),
      this.bodyEnd.subarray(start, end),
      this.valueAt.subarray(start, end),
      this.valueLength.subarray(start, end),
    );
  }

  key(row: number): Buffer | null {
    return this.field(this.readerAt(this.bodyAt[row]));
  }

  value(row: number): Buffer | null {
    const start = this.valueAt[row];
    return this.valueLength[row] < 0 ? null : this.bytes.subarray(start, start + this.valueLength[row]);
  }

  headersAt(row: number): number {
    return this.valueAt[row] + Math.max(0, this.valueLength[row]);
  }

  headers(row: number): [string, Buffer | null][] {
    const reader = this.readerAt(this.headersAt(row));
    return Array.from({ length: reader.next() }, () => [String(this.field(reader)), this.field(reader)]);
  }

  /** The last header of that name, as in Kafka's own client. */
  header(row: number, name: string): Buffer | undefined {
    if (this.bytes[this.headersAt(row)] === 0) return undefined;
    return this.headers(row).findLast(([given]) => given === name)?.[1] ?? undefined;
  }

  private readerAt(at: number): VarintReader {
    const reader = new VarintReader(this.bytes);
    reader.at = at;
    return reader;
  }

  private field(reader: VarintReader): Buffer | null {
    const length = reader.skipField();
    return length < 0 ? null : this.bytes.subarray(reader.at - length, reader.at);
  }
}
