import { Workspace } from "../../kernels/wasm.js";
import type { FieldReader, Fields } from "../fields.js";

/** A record's values: for each its reader, its start, end and form in `spans`, and its number if that is worked out. */
export interface FoundValues {
  count: number;
  readers: (FieldReader | undefined)[];
  spans: Int32Array;
  numbers: Float64Array;
}

const MOST_BYTES = 256 * 1024;
/** A value with its key and comma is at least five bytes. */
const MOST_VALUES = Math.ceil(MOST_BYTES / 5);
/** Learning costs as much as reading a few records, so a stream of many layouts must not do it at each. */
const MISSES_A_LESSON = 64;

/**
 * The text between one record's values. A topic's records mostly share it, and those that do are read by a kernel, several
 * times as fast as by the scanner. It takes a part of what the scanner takes, and finds the same values.
 */
export class JsonLayout implements FoundValues {
  private readonly workspace = new Workspace();
  private readonly record = this.workspace.allocate(Uint8Array, MOST_BYTES + 64);
  private readonly texts = this.workspace.allocate(Uint8Array, MOST_BYTES);
  private readonly lengths = this.workspace.ints(MOST_VALUES + 1);
  readonly spans = this.workspace.ints(3 * MOST_VALUES);
  readonly numbers = this.workspace.allocate(Float64Array, MOST_VALUES);
  private readonly at = {
    record: this.record.byteOffset,
    texts: this.texts.byteOffset,
    lengths: this.lengths.byteOffset,
    spans: this.spans.byteOffset,
    numbers: this.numbers.byteOffset,
  };
  readers: FoundValues["readers"] = [];
  count = 0;
  private fields?: Fields;
  private misses = 0;
  /** The last record's source. Asking a typed array for its buffer is slow. */
  private source?: Buffer;
  private sourceMemory: ArrayBufferLike = new ArrayBuffer(0);
  private sourceStart = 0;

  /** True if the record has this layout. Its values are then in this object. */
  read(bytes: Buffer, start: number, end: number, fields: Fields): boolean {
    if (fields !== this.fields || end - start > MOST_BYTES) return false;
    if (bytes !== this.source)
      [this.source, this.sourceMemory, this.sourceStart] = [bytes, bytes.buffer, bytes.byteOffset];
    // V8 copies into shared memory byte by byte unless both sides are aligned alike.
    const shift = (this.sourceStart + start) & 7;
    this.record.set(new Uint8Array(this.sourceMemory, this.sourceStart + start, end - start), shift);
    const { record, texts, lengths, spans, numbers } = this.at;
    const from = record + shift;
    const { readLaidOut } = this.workspace.kernels;
    return readLaidOut(from, from + end - start, from - start, texts, lengths, this.count, spans, numbers) === 1;
  }

  /** Offers a sound record that `read` did not take, with the values that the scanner found in it. */
  offer(bytes: Buffer, start: number, end: number, fields: Fields, found: FoundValues): void {
    if (++this.misses % MISSES_A_LESSON !== 0 || end - start > MOST_BYTES) return;
    let [from, used] = [start, 0];
    for (let index = 0; index <= found.count; index++) {
      const [valueStart, valueEnd] = index < found.count ? extentOf(bytes, found.spans, index) : [end, end];
      this.lengths[index] = bytes.copy(this.texts, used, from, valueStart);
      used += this.lengths[index];
      from = valueEnd;
    }
    this.count = found.count;
    this.readers = found.readers.slice(0, found.count);
    this.fields = fields;
    if (!this.read(bytes, start, end, fields)) this.fields = undefined;
  }
}

/** A value's text in full. Its span leaves out a string's quotes, and the whole of a null. */
function extentOf(bytes: Buffer, spans: Int32Array, index: number): [number, number] {
  const [start, end] = [spans[3 * index], spans[3 * index + 1]];
  if (bytes[start - 1] === 0x22) return [start - 1, end + 1];
  return [start, start === end ? start + "null".length : end];
}
