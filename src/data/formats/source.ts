import { createReadStream } from "node:fs";
import { stat } from "node:fs/promises";
import { pipeline, Readable } from "node:stream";
import { createGunzip } from "node:zlib";
import { InputError, messageOf } from "../../core/errors.js";
import { LIMITS } from "../../core/limits.js";
import type { ReadOptions } from "../chunk.js";
import { startsWithMark } from "./json-scanner.js";

const BLOCK_BYTES = 256 * 1024;
/** A pipe that is quiet for this long is judged by the lines it has sent. */
const QUIET_MILLISECONDS = 1000;

/** A file's or pipe's bytes, unzipped, as UTF-8 with no byte-order mark. */
export interface Source {
  name: string;
  /** The first bytes, for telling the format and dialect. */
  head: Buffer;
  /** True if `head` is all there is. */
  isWhole: boolean;
  canReread: boolean;
  /** Set if the bytes are a regular file's own, so that it can be read at any position. */
  plainPath?: string;
  blocks(): AsyncIterable<Buffer>;
}

export async function openSource(path: string, options: ReadOptions): Promise<Source> {
  const name = path === "-" ? "standard input" : path;
  const isFile = path !== "-" && (await isRegularFile(path));
  if (path === "-" && process.stdin.isTTY) throw new InputError("Name a file, or pipe a table to standard input.");
  let isPlain = isFile;
  async function* read(): AsyncGenerator<Buffer> {
    try {
      const stream = path === "-" ? process.stdin : createReadStream(path, { highWaterMark: BLOCK_BYTES });
      const raw = await peek(stream, (head) => head.length >= 2);
      const isZipped = raw.head[0] === 0x1f && raw.head[1] === 0x8b;
      isPlain &&= !isZipped;
      const bytes = isZipped ? pipeline(raw.all, createGunzip({ chunkSize: BLOCK_BYTES }), () => {}) : raw.all;
      const text = await peek(options.encoding ? asUtf8(bytes, options.encoding) : bytes, (head) => head.length >= 3);
      let skipped = startsWithMark(text.head, 0) ? 3 : 0;
      for await (const block of text.all) {
        yield block.subarray(skipped);
        skipped = 0;
      }
    } catch (error) {
      throw new InputError(`Cannot read ${name}: ${messageOf(error)}`);
    }
  }
  const reading = read();
  const { head, all, isWhole } = await peek(reading, isEnoughToJudge, !isFile);
  if (isFile) await reading.return(undefined);
  const blocks = isFile ? read : onlyOnce(all, name);
  const source = { name, head, isWhole, canReread: isFile, plainPath: isPlain ? path : undefined, blocks };
  return options.reread || isWhole ? rereadable(source) : source;
}

/** Keeps a pipe's bytes in memory. */
export async function rereadable(source: Source): Promise<Source> {
  if (source.canReread) return source;
  const kept: Buffer[] = [];
  for await (const block of source.blocks()) kept.push(block);
  return { ...source, canReread: true, blocks: () => Readable.from(kept) };
}

async function isRegularFile(path: string): Promise<boolean> {
  const status = await stat(path).catch((error) => {
    throw new InputError(
      error.code === "ENOENT" ? `There is no file ${path}.` : `Cannot read ${path}: ${error.message}`,
    );
  });
  if (status.isDirectory()) throw new InputError(`${path} is a folder. Name a file in it.`);
  return status.isFile();
}

function isEnoughToJudge(head: Buffer): boolean {
  return head.length >= BLOCK_BYTES && (head.length >= LIMITS.recordBytes || hasLines(head, 4));
}

function hasLines(bytes: Buffer, count: number): boolean {
  let at = -1;
  for (let line = 0; line < count; line++) {
    at = bytes.indexOf(0x0a, at + 1);
    if (at < 0) return false;
  }
  return true;
}

/** Reads ahead until `isEnough`. `all` still gives every byte. */
async function peek(
  blocks: AsyncIterable<Buffer>,
  isEnough: (head: Buffer) => boolean,
  mayGoQuiet = false,
): Promise<{ head: Buffer; all: AsyncIterable<Buffer>; isWhole: boolean }> {
  const iterator = blocks[Symbol.asyncIterator]();
  let head: Buffer = Buffer.alloc(0);
  let pending: Promise<IteratorResult<Buffer>> | undefined;
  let isWhole = false;
  while (!isWhole && !isEnough(head)) {
    pending = iterator.next();
    const canStop = mayGoQuiet && hasLines(head, head[0] === 0x7b ? 1 : 2);
    const next = await (canStop ? unlessQuiet(pending) : pending);
    if (!next) break;
    pending = undefined;
    if (next.done) isWhole = true;
    else head = head.length ? Buffer.concat([head, next.value]) : next.value;
  }
  async function* all(): AsyncGenerator<Buffer> {
    try {
      yield head;
      for (let next = await (pending ?? iterator.next()); !next.done; next = await iterator.next()) yield next.value;
    } finally {
      void iterator.return?.();
    }
  }
  return { head, all: all(), isWhole };
}

function unlessQuiet<Result>(pending: Promise<Result>): Promise<Result | undefined> {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(resolve, QUIET_MILLISECONDS, undefined);
    pending.then(resolve, reject).finally(() => clearTimeout(timer));
  });
}

async function* asUtf8(blocks: AsyncIterable<Buffer>, encoding: string): AsyncGenerator<Buffer> {
  const decoder = new TextDecoder(encoding);
  for await (const block of blocks) yield Buffer.from(decoder.decode(block, { stream: true }));
}

function onlyOnce(blocks: AsyncIterable<Buffer>, name: string): () => AsyncIterable<Buffer> {
  let isUsed = false;
  return () => {
    if (isUsed) throw new Error(`${name} was opened for one reading only; open it with \`reread\`.`);
    isUsed = true;
    return blocks;
  };
}

/** The first bytes up to their last whole line. */
export function headLines(source: Source): Buffer {
  const { head, isWhole } = source;
  return isWhole ? head : head.subarray(0, Math.max(head.lastIndexOf(0x0a), head.lastIndexOf(0x0d)) + 1);
}

/** Makes what it can of the front of some bytes, and says how many it used. With `isLast` it must use them all. */
export type Splitter<Piece> = (bytes: Buffer, isLast: boolean) => { piece?: Piece; used: number };

/** Runs a splitter over a source. What it leaves comes again, with more behind it. */
export async function* split<Piece>(source: Source, splitter: Splitter<Piece>): AsyncGenerator<Piece> {
  let waiting: Buffer[] = [];
  let waitingBytes = 0;
  let retryAt = 0;
  for await (const block of source.blocks()) {
    waiting.push(block);
    waitingBytes += block.length;
    if (waitingBytes < retryAt) continue;
    const bytes = waiting.length === 1 ? block : Buffer.concat(waiting);
    const { piece, used } = splitter(bytes, false);
    if (piece) yield piece;
    waitingBytes = bytes.length - used;
    waiting = waitingBytes ? [bytes.subarray(used)] : [];
    // Waiting for twice as much keeps the time linear in the length of a very long row.
    retryAt = waitingBytes > BLOCK_BYTES ? 2 * waitingBytes : 0;
    if (waitingBytes > LIMITS.lineBytes) {
      throw new InputError(`${source.name} has a row of more than ${LIMITS.lineBytes} bytes, the limit.`);
    }
  }
  const { piece } = splitter(Buffer.concat(waiting), true);
  if (piece) yield piece;
}
