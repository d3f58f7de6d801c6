import { crc32c } from "@node-rs/crc32";
import { InputError } from "../../core/errors.js";
import { BatchWriter, type Destination, type PartitionWrite } from "./batch-writer.js";
import { TransientError } from "./errors.js";
import type { KafkaClient } from "./kafkajs/client.js";
import { readPartition } from "./read.js";

const VERSION = 1;
const PAGE_BYTES = 16 * 1024;
const FIRST_WINDOW = 64;

interface Head<Facts> {
  version: number;
  length: number;
  checksum: number;
  facts: Facts;
}

export interface Stored<Facts> {
  facts: Facts;
  bytes: Buffer;
}

/**
 * Bytes of any size, with a few facts about them, in one partition of a compacted topic. The key `NAME/head` holds
 * JSON, and `NAME/0`, `NAME/1` … hold pages, of which only those that changed are written again. Each write must be
 * committed in a transaction; after one fails, `load` again.
 */
export class StoredValue<Facts> {
  private readonly writer: BatchWriter;
  private written: Buffer = Buffer.alloc(0);

  constructor(
    private readonly topic: Destination,
    private readonly partition: number,
    private readonly name: string,
  ) {
    this.writer = new BatchWriter(topic, partition, "lz4");
  }

  /**
   * Reads backwards in growing steps, so its time does not depend on how far compaction has got. It waits for open
   * transactions, since what was committed after the start of one cannot be read until that one ends.
   */
  async load(client: KafkaClient): Promise<Stored<Facts> | undefined> {
    const end = await this.end(client);
    try {
      return await this.loadBefore(client, end);
    } catch (error) {
      // What was read may be part of a write that is still going on.
      if (error instanceof InputError && (await this.end(client)) !== end) throw new TransientError(error.message);
      throw error;
    }
  }

  /** Moves with every write to the partition. */
  end(client: KafkaClient): Promise<number> {
    return client.offsetOf(this.topic.name, this.partition, "end");
  }

  private async loadBefore(client: KafkaClient, end: number): Promise<Stored<Facts> | undefined> {
    const start = await client.offsetOf(this.topic.name, this.partition, "start");
    let latest = new Map<string, Buffer | null>();
    for (let window = FIRST_WINDOW, to = end; to > start; window *= 4) {
      const from = Math.max(start, to - window);
      latest = new Map([...(await this.readParts(client, from, to)), ...latest]);
      const stored = this.assemble(latest);
      this.written = stored?.bytes ?? Buffer.alloc(0);
      if (stored) return stored;
      to = from;
    }
    if (latest.has("head")) throw this.damage("some of its pages are gone");
    return undefined;
  }

  write(facts: Facts, given: Uint8Array): PartitionWrite {
    const bytes = Buffer.from(given);
    for (let page = 0; page < pageCount(Math.max(bytes.length, this.written.length)); page++) {
      const content = pageOf(bytes, page);
      if (!content.equals(pageOf(this.written, page))) this.put(page, content.length > 0 ? content : null);
    }
    const head: Head<Facts> = { version: VERSION, length: bytes.length, checksum: crc32c(bytes), facts };
    this.put("head", JSON.stringify(head));
    this.written = bytes;
    return this.writer.take();
  }

  private put(part: number | string, value: Buffer | string | null): void {
    if (this.writer.add({ key: `${this.name}/${part}`, value })) return;
    throw new InputError(`${this.topic.name} needs a max.message.bytes of at least ${2 * PAGE_BYTES}.`);
  }

  private async readParts(client: KafkaClient, from: number, to: number): Promise<Map<string, Buffer | null>> {
    const parts = new Map<string, Buffer | null>();
    const prefix = `${this.name}/`;
    for await (const messages of readPartition(client, this.topic.name, this.partition, { from, to })) {
      for (let row = 0; row < messages.count; row++) {
        const key = String(messages.key(row));
        const value = messages.value(row);
        // A copy, so that the fetch's buffer can go.
        if (key.startsWith(prefix)) parts.set(key.slice(prefix.length), value && Buffer.from(value));
      }
    }
    return parts;
  }

  /** Undefined while a part is missing. */
  private assemble(parts: Map<string, Buffer | null>): Stored<Facts> | undefined {
    if (!parts.has("head")) return undefined;
    const { version, length, checksum, facts } = this.parseHead(parts.get("head"));
    if (version !== VERSION) throw this.damage(`it has format ${version}, and this program reads format ${VERSION}`);
    const pages = Array.from({ length: pageCount(length) }, (_, page) => parts.get(String(page)) ?? []).flat();
    if (pages.length < pageCount(length)) return undefined;
    const bytes = Buffer.concat(pages);
    if (crc32c(bytes) !== checksum) throw this.damage("it fails its checksum");
    return { facts, bytes };
  }

  private parseHead(text: Buffer | null | undefined): Head<Facts> {
    try {
      return { ...JSON.parse(String(text)) };
    } catch {
      throw this.damage("its head is not JSON");
    }
  }

  private damage(cause: string): InputError {
    const remedy = "The topic must be compacted, never expire and have no other writer. Delete it to start afresh";
    return new InputError(`Cannot use ${this.name} in ${this.topic.name}: ${cause}. ${remedy}.`);
  }
}

function pageCount(length: number): number {
  return Math.ceil(length / PAGE_BYTES);
}

function pageOf(bytes: Buffer, page: number): Buffer {
  return bytes.subarray(page * PAGE_BYTES, (page + 1) * PAGE_BYTES);
}
