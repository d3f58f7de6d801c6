import { createHash } from "node:crypto";
import { readFile } from "node:fs/promises";
import { decode, ExtensionCodec, encode } from "@msgpack/msgpack";
import { InputError, messageOf } from "../core/errors.js";
import { writeFileAtomically } from "../data/atomic-file.js";
import type { Pool } from "./types.js";

// A pool file is the magic line, the format version and the body's length (32 bits each, little-endian), the body's
// SHA-256, and the body: MessagePack of [pool, arrays], in which the pool refers to each distinct typed array by number.

const MAGIC = Buffer.from("labelsieve pool\n");
const FORMAT_VERSION = 2;
const CHECKSUM_AT = MAGIC.length + 8;
const BODY_AT = CHECKSUM_AT + 32;
const VERSION_DIGITS = 12;
/** A typed array's extension type is its place here. */
const ARRAY_KINDS = [Float32Array, Float64Array, Int32Array, Uint32Array, Uint16Array, Int16Array, Uint8Array];

type Unnamed = Omit<Pool, "version">;

export function encodePool(pool: Unnamed): Uint8Array {
  const arrays: Uint8Array[] = [];
  const numbers = new Map<string, number>();
  const extensionCodec = arrayCodec({
    store(bytes) {
      const digest = sha256(bytes).toString("hex");
      if (!numbers.has(digest)) numbers.set(digest, arrays.push(bytes) - 1);
      return numbers.get(digest) as number;
    },
    arrays,
  });
  const tree = encode({ ...pool, version: undefined }, { extensionCodec, ignoreUndefined: true, sortKeys: true });
  const body = encode([tree, arrays]);
  const sizes = Buffer.alloc(8);
  sizes.writeUInt32LE(formatOf(pool), 0);
  sizes.writeUInt32LE(body.length, 4);
  return Buffer.concat([MAGIC, sizes, sha256(body), body]);
}

/** Refuses bytes that are no pool, cut short, damaged or of a newer format, and says which. */
export function decodePool(bytes: Uint8Array, name = "The pool"): Pool {
  const file = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
  const start = file.subarray(0, MAGIC.length);
  if (!start.equals(MAGIC.subarray(0, start.length))) {
    throw new InputError(`${name} is not a pool file. \`labelsieve train\` makes one.`);
  }
  if (file.length < BODY_AT) throw new InputError(`${name} is cut short: it has only ${file.length} bytes.`);
  const version = file.readUInt32LE(MAGIC.length);
  if (version > FORMAT_VERSION) {
    throw new InputError(
      `${name} is from a newer version of labelsieve: its format is ${version}, and this version reads up to ${FORMAT_VERSION}.`,
    );
  }
  const length = BODY_AT + file.readUInt32LE(MAGIC.length + 4);
  if (file.length < length) throw new InputError(`${name} is cut short: it has ${file.length} of its ${length} bytes.`);
  const body = file.subarray(BODY_AT);
  const damaged = new InputError(`${name} is damaged: its contents do not match its checksum or format.`);
  if (file.length > length || !sha256(body).equals(file.subarray(CHECKSUM_AT, BODY_AT))) throw damaged;
  const [tree, arrays] = decode(body) as [Uint8Array, Uint8Array[]];
  const pool = decode(tree, { extensionCodec: arrayCodec({ arrays }) }) as Unnamed;
  if (formatOf(pool) !== version) throw damaged;
  return { ...pool, version: versionOf(file) };
}

/** Names a new pool as its file will. */
export function withVersion(pool: Unnamed): Pool {
  return { ...pool, version: versionOf(encodePool(pool)) };
}

export async function savePool(pool: Pool, path: string): Promise<void> {
  await writeFileAtomically(path, encodePool(pool));
}

export async function loadPool(path: string): Promise<Pool> {
  const bytes = await readFile(path).catch((error) => {
    throw new InputError(
      `Cannot read the pool ${path}: ${error.code === "ENOENT" ? "there is no such file" : messageOf(error)}.`,
    );
  });
  return decodePool(bytes, path);
}

/** The oldest format that can hold the pool, so that it opens in as many releases as it can. Format 2 adds `hasMargins`. */
function formatOf({ models }: Unnamed): number {
  return models.some((model) => "hasMargins" in model && model.hasMargins) ? 2 : 1;
}

function versionOf(file: Uint8Array): string {
  return Buffer.from(file.subarray(CHECKSUM_AT, BODY_AT)).toString("hex").slice(0, VERSION_DIGITS);
}

function sha256(bytes: Uint8Array): Buffer {
  return createHash("sha256").update(bytes).digest();
}

function arrayCodec({ arrays, store }: { arrays: Uint8Array[]; store?(bytes: Uint8Array): number }): ExtensionCodec {
  const codec = new ExtensionCodec();
  for (const [type, kind] of ARRAY_KINDS.entries()) {
    codec.register({
      type,
      encode: (value) =>
        value instanceof kind
          ? encode(store?.(new Uint8Array(value.buffer, value.byteOffset, value.byteLength)))
          : null,
      // The copy aligns the array.
      decode: (reference) => new kind(new Uint8Array(arrays[decode(reference) as number]).buffer),
    });
  }
  return codec;
}
