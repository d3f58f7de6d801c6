/** Kafka's records hold zigzag varints. These work on doubles, so they are exact up to 2^52. */

export class VarintReader {
  at = 0;

  constructor(readonly bytes: Uint8Array) {}

  next(): number {
    let byte = this.bytes[this.at++];
    const isNegative = byte & 1;
    let magnitude = (byte & 0x7f) >> 1;
    for (let scale = 64; byte & 0x80; scale *= 128) {
      byte = this.bytes[this.at++];
      magnitude += (byte & 0x7f) * scale;
    }
    return isNegative ? -magnitude - 1 : magnitude;
  }

  /** Passes a length and that many bytes. Gives the length, which is −1 for null. */
  skipField(): number {
    const length = this.next();
    if (length > 0) this.at += length;
    return length;
  }
}

export function varintSize(value: number): number {
  let size = 1;
  for (let limit = 64; value >= limit || value < -limit; limit *= 128) size++;
  return size;
}

/** Gives the position after it. */
export function writeVarint(bytes: Uint8Array, start: number, value: number): number {
  let at = start;
  let rest = value < 0 ? -2 * value - 1 : 2 * value;
  for (; rest > 0x7fffffff; rest = Math.floor(rest / 128)) bytes[at++] = (rest % 128) | 0x80;
  for (; rest > 0x7f; rest >>= 7) bytes[at++] = rest | 0x80;
  bytes[at++] = rest;
  return at;
}
