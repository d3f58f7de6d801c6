import { decode, encode } from "@msgpack/msgpack";
import { crc32 } from "@node-rs/crc32";
import { InputError } from "../core/errors.js";

const HEADER_BYTES = 5;

/** A version byte, a CRC-32 of the rest, then MessagePack. Typed arrays are stored as their bytes, so nothing is lost. */
export function packState(version: number, state: unknown): Uint8Array {
  const body = encode(state, { ignoreUndefined: true });
  const bytes = Buffer.allocUnsafeSlow(HEADER_BYTES + body.length);
  bytes.writeUInt8(version, 0);
  bytes.writeUInt32BE(crc32(body), 1);
  bytes.set(body, HEADER_BYTES);
  return bytes;
}

/** The reverse of `packState`. Typed arrays come back as bytes, for `restoreArray`. */
export function unpackState<State>(version: number, saved: Uint8Array): State {
  const bytes = Buffer.from(saved.buffer, saved.byteOffset, saved.length);
  const body = bytes.subarray(HEADER_BYTES);
  if (body.length === 0 || bytes.readUInt32BE(1) !== crc32(body)) {
    throw new InputError("The saved stream state is damaged: its checksum does not match.");
  }
  if (bytes[0] !== version) {
    throw new InputError(`The saved stream state has format ${bytes[0]}, and this labelsieve reads format ${version}.`);
  }
  return decode(body) as State;
}

/** Copies an array's saved bytes back into it. */
export function restoreArray(live: ArrayBufferView, saved: ArrayBufferView): void {
  if (saved.byteLength !== live.byteLength) throw new InputError("The saved stream state does not fit its pool.");
  bytesOf(live).set(bytesOf(saved));
}

function bytesOf(view: ArrayBufferView): Uint8Array {
  return new Uint8Array(view.buffer, view.byteOffset, view.byteLength);
}
