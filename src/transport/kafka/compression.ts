import { gunzipSync, gzipSync } from "node:zlib";
import { Decoder, Encoder } from "@toondepauw/node-zstd";
import { compressFrameSync, decompressFrameSync } from "lz4-napi";
import { compressSync, uncompressSync } from "snappy";

export type Compression = "none" | "gzip" | "snappy" | "lz4" | "zstd";

interface CompressionCodec {
  name: Compression;
  compress(bytes: Buffer): Buffer;
  decompress(bytes: Buffer): Buffer;
}

const ZSTD_LEVEL = 3;

/** In the order of their codes in a batch's attributes. */
export const COMPRESSION_CODECS: readonly CompressionCodec[] = [
  { name: "none", compress: (bytes) => bytes, decompress: (bytes) => bytes },
  { name: "gzip", compress: gzipSync, decompress: gunzipSync },
  { name: "snappy", compress: compressSync, decompress: decompressSnappy },
  { name: "lz4", compress: compressFrameSync, decompress: decompressFrameSync },
  {
    name: "zstd",
    compress: (bytes) => new Encoder(ZSTD_LEVEL).encodeSync(bytes),
    decompress: (bytes) => new Decoder().decodeSync(bytes),
  },
];

const XERIAL_MAGIC = Buffer.from("\x82SNAPPY\0", "latin1");
const XERIAL_HEADER_BYTES = 16;

/** librdkafka writes one raw block. Java writes xerial's framing: a header, then blocks with their lengths. */
function decompressSnappy(bytes: Buffer): Buffer {
  if (!XERIAL_MAGIC.equals(bytes.subarray(0, XERIAL_MAGIC.length))) return uncompressSync(bytes) as Buffer;
  const blocks: Buffer[] = [];
  for (let at = XERIAL_HEADER_BYTES; at < bytes.length; ) {
    const end = at + 4 + bytes.readUInt32BE(at);
    blocks.push(uncompressSync(bytes.subarray(at + 4, end)) as Buffer);
    at = end;
  }
  return Buffer.concat(blocks);
}
