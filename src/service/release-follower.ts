import { Subject } from "rxjs";
import type { ShadowArms, ShadowOptions } from "../pipeline/shadow/shadow.js";
import { createShadow } from "../pipeline/shadow/shadow.js";
import { createSieve, type Sieve } from "../pipeline/sieve.js";
import { decodePool } from "../pool/file.js";
import type { Pool } from "../pool/types.js";
import { parseRule } from "../rules/rule.js";
import type { KafkaClient } from "../transport/kafka/kafkajs/client.js";
import type { StoredValue } from "../transport/kafka/stored-value.js";
import { type ReleaseFacts, releaseName } from "./releases.js";

export interface ServiceSieve extends Sieve {
  shadow?: ShadowArms;
}

export async function openSieve(pool: Pool, rule: string, options: ShadowOptions): Promise<ServiceSieve> {
  const sieve = await createSieve(pool, parseRule(rule));
  return { ...sieve, shadow: await createShadow(sieve, options) };
}

/** One worker's copy of the release in force. */
export class ReleaseFollower {
  /** Emits each sieve as it comes into force. */
  readonly sieves = new Subject<ServiceSieve>();
  private held?: { name: string; end: number; sieve: ServiceSieve };
  private queue: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly store: StoredValue<ReleaseFacts>,
    private readonly shadow: ShadowOptions,
  ) {}

  /** A sieve at least as new as any that was put in force before this call. It costs one request if nothing changed. */
  latest(client: KafkaClient): Promise<ServiceSieve> {
    const result = this.queue.then(() => this.catchUp(client));
    this.queue = result.catch(() => {});
    return result;
  }

  isInForce(sieve: Sieve): boolean {
    return this.held?.sieve === sieve;
  }

  private async catchUp(client: KafkaClient): Promise<ServiceSieve> {
    const end = await this.store.end(client);
    if (this.held?.end === end) return this.held.sieve;
    const stored = await this.store.load(client);
    if (!stored) throw new Error("The state topic has lost the pool in force. Start again to store it anew.");
    const name = releaseName(stored.facts);
    if (this.held?.name === name) return Object.assign(this.held, { end }).sieve;
    const sieve = await openSieve(decodePool(stored.bytes, "The pool in force"), stored.facts.rule, this.shadow);
    this.held = { name, end, sieve };
    this.sieves.next(sieve);
    return sieve;
  }
}
