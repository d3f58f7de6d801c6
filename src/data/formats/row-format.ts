import type { Chunk, Row } from "../chunk.js";

export type AddedCell = string | number | boolean | null | undefined;

export interface Changes {
  /** For each row of the chunk: 0 to leave it out. */
  keep?: Uint8Array;
  /** By row of the chunk, then by column name: new values. */
  replaced?: ReadonlyMap<number, ReadonlyMap<string, unknown>>;
}

/** Where a malformed row's text goes when it has no cells to keep. */
export const RAW_COLUMN = "sieve_raw";

/** Turns rows into one format's bytes. */
export interface RowFormat {
  chunk(chunk: Chunk, added: readonly ArrayLike<AddedCell>[], changes: Changes): Uint8Array;
  objects(rows: readonly Row[]): Uint8Array;
  /** The last bytes of the file. */
  end(): Uint8Array;
}

/** Gathers small pieces without a string or a system call for each. */
export class ByteBuilder {
  private buffer: Buffer;
  private length = 0;
  /** The last long copy's source. Asking a typed array for its buffer is slow. */
  private source?: Uint8Array;
  private sourceMemory: ArrayBufferLike = new ArrayBuffer(0);
  private sourceStart = 0;

  constructor(expected = 1024) {
    this.buffer = Buffer.allocUnsafe(expected);
  }

  copy(bytes: Uint8Array, start = 0, end = bytes.length): void {
    const buffer = this.room(end - start);
    if (end - start > 40) {
      if (bytes !== this.source)
        [this.source, this.sourceMemory, this.sourceStart] = [bytes, bytes.buffer, bytes.byteOffset];
      buffer.set(new Uint8Array(this.sourceMemory, this.sourceStart + start, end - start), this.length);
      this.length += end - start;
    } else {
      let to = this.length;
      for (let at = start; at < end; at++) buffer[to++] = bytes[at];
      this.length = to;
    }
  }

  /** For short text with no character beyond ASCII. */
  ascii(text: string): void {
    const buffer = this.room(text.length);
    for (let at = 0; at < text.length; at++) buffer[this.length + at] = text.charCodeAt(at);
    this.length += text.length;
  }

  /** As `String(value)`. Counts below 10 and scores of six decimals, which most added numbers are, need no string. */
  number(value: number, decimalMark: string): void {
    let millionths = Math.round(value * 1e6);
    if (!(value >= 0 && value < 10 && millionths / 1e6 === value)) {
      this.ascii(String(value).replace(".", decimalMark));
      return;
    }
    const buffer = this.room(8);
    const start = this.length;
    let end = start + 8;
    for (let at = end - 1; at > start + 1; at--, millionths = (millionths / 10) | 0) {
      buffer[at] = 0x30 + ((millionths | 0) % 10);
      if (at === end - 1 && buffer[at] === 0x30) end--;
    }
    buffer[start] = 0x30 + millionths;
    buffer[start + 1] = decimalMark.charCodeAt(0);
    this.length = end === start + 2 ? start + 1 : end;
  }

  text(text: string): void {
    const buffer = this.room(3 * text.length);
    this.length += buffer.write(text, this.length);
  }

  bytes(): Buffer {
    return this.buffer.subarray(0, this.length);
  }

  private room(needed: number): Buffer {
    if (this.length + needed > this.buffer.length)
      this.buffer = Buffer.concat([this.bytes()], 2 * (this.length + needed));
    return this.buffer;
  }
}

/** Remembers the bytes of the added cells that recur, such as outcomes and class names. */
export function remembering(format: (cell: AddedCell) => string): (cell: AddedCell) => Buffer {
  const known = new Map<AddedCell, Buffer>();
  return (cell) => {
    let bytes = known.get(cell);
    if (!bytes) {
      bytes = Buffer.from(format(cell));
      if (known.size < 4096) known.set(cell, bytes);
    }
    return bytes;
  };
}
