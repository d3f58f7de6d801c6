import { once } from "node:events";
import { request as httpRequest, type IncomingMessage } from "node:http";
import { request as httpsRequest } from "node:https";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { z } from "zod";
import { readPem, readSecret } from "../../config/credentials.js";
import type { Connection } from "../../config/settings.js";
import { InputError, messageOf } from "../../core/errors.js";
import type { Logger } from "../../monitor/logger.js";
import type { SchemaId } from "./framing.js";

export interface RegistryOptions {
  /** With a signal, as in the service, an outage is retried until it aborts. Without one, for a few seconds. */
  signal?: AbortSignal;
  logger?: Pick<Logger, "warn">;
  /** Called at each failed request. */
  onRegistryError?(): void;
}

const storedSchema = z.object({
  schema: z.string(),
  schemaType: z.string().nullish(),
  references: z.array(z.object({ subject: z.string(), version: z.number() })).nullish(),
});
type StoredSchema = z.output<typeof storedSchema>;
const registered = z.object({ id: z.number() });
const refusal = z.object({ error_code: z.number(), message: z.string().optional() });

/** The registry's codes for a subject, a version and a schema that it does not have. */
const NOT_FOUND = [40401, 40402, 40403];
const TRIES_WITHOUT_SIGNAL = 6;

/** The registry answered, and said no. */
class Refused extends Error {}
class NoSuchPath extends Error {}

/** A client of the Confluent Schema Registry REST API. */
export class SchemaRegistry {
  private readonly ca: string | undefined;

  constructor(
    private readonly connection: Connection,
    private readonly options: RegistryOptions,
  ) {
    this.ca = readPem(connection.registryCa, "registry-ca");
  }

  /** Undefined only if the registry itself says that it has no such schema. Any other failure is an outage. */
  async schemaOf(id: SchemaId): Promise<{ text: string; type: string; references: string[] } | undefined> {
    const found = await this.get(() =>
      typeof id === "number" ? this.call(`schemas/ids/${id}`) : this.callForGuid(id),
    );
    if (!found) return undefined;
    const references: string[] = [];
    await this.collectReferences(found, new Set(), references);
    return { text: found.schema, type: found.schemaType ?? "AVRO", references };
  }

  /** Looks the schema up first, so that read access is enough once somebody has registered it. */
  async register(subject: string, schema: string): Promise<number> {
    const path = `subjects/${encodeURIComponent(subject)}`;
    const attempt = async (): Promise<number> => {
      const answer = (await this.call(path, { schema })) ?? (await this.call(`${path}/versions`, { schema }));
      return parseAnswer(registered, answer).id;
    };
    return this.retried(attempt, (error) => error instanceof Refused);
  }

  private async collectReferences(schema: StoredSchema, seen: Set<string>, texts: string[]): Promise<void> {
    for (const { subject, version } of schema.references ?? []) {
      const path = `subjects/${encodeURIComponent(subject)}/versions/${version}?deleted=true`;
      if (seen.has(path)) continue;
      seen.add(path);
      const referenced = await this.get(() => this.call(path));
      if (!referenced) continue;
      await this.collectReferences(referenced, seen, texts);
      texts.push(referenced.schema);
    }
  }

  /** In the service a refused login is retried too: a token may be about to be renewed, and no record is at fault. */
  private get(ask: () => Promise<unknown>): Promise<StoredSchema | undefined> {
    return this.retried(
      async () => parseAnswer(storedSchema.optional(), await ask()),
      (error) => error instanceof Refused && !this.options.signal,
    );
  }

  /** A registry from before GUIDs has no such path. If it answers on another, it is up and will never know this one. */
  private async callForGuid(guid: string): Promise<unknown> {
    try {
      return await this.call(`schemas/guids/${guid}`);
    } catch (error) {
      if (!(error instanceof NoSuchPath)) throw error;
      await this.call("schemas/ids/0");
      // The first answer may have come from a proxy during an outage that has just ended.
      return this.call(`schemas/guids/${guid}`).catch((again) =>
        again instanceof NoSuchPath ? undefined : Promise.reject(again),
      );
    }
  }

  private async retried<Result>(attempt: () => Promise<Result>, isFinal: (error: unknown) => boolean): Promise<Result> {
    const { signal, logger, onRegistryError } = this.options;
    for (let tries = 1; ; tries++) {
      try {
        return await attempt();
      } catch (error) {
        signal?.throwIfAborted();
        onRegistryError?.();
        const cause = `The schema registry at ${this.connection.registry} failed: ${messageOf(error)}`;
        if (isFinal(error)) throw new InputError(cause);
        if (!signal && tries === TRIES_WITHOUT_SIGNAL) throw new Error(cause);
        logger?.warn({ tries }, `${cause}. Trying again; no record is rejected for this.`);
        await sleep(Math.min(10_000, 50 * 2 ** tries), undefined, { signal });
      }
    }
  }

  /** Uses node:http rather than fetch, which takes no certificate authority. Undefined means not found. */
  private async call(path: string, body?: object): Promise<unknown> {
    const url = new URL(`${this.connection.registry?.replace(/\/+$/, "")}/${path}`);
    const request = (url.protocol === "https:" ? httpsRequest : httpRequest)(url, {
      method: body ? "POST" : "GET",
      headers: { "content-type": "application/vnd.schemaregistry.v1+json", ...this.authorization() },
      ca: this.ca,
      signal: this.options.signal,
      timeout: this.connection.requestTimeout,
    });
    request.on("timeout", () => request.destroy(new Error("no answer within request-timeout")));
    // An error after the headers reaches the body's reader as well, and must not go unhandled here.
    request.on("error", () => {});
    const [response] = (await once(request.end(body && JSON.stringify(body)), "response")) as [IncomingMessage];
    return interpret(response.statusCode ?? 0, await text(response));
  }

  private authorization(): { authorization?: string } {
    const token = readSecret(this.connection, "registryToken");
    if (token) return { authorization: `Bearer ${token}` };
    if (!this.connection.registryUsername) return {};
    const pair = `${this.connection.registryUsername}:${readSecret(this.connection, "registryPassword")}`;
    return { authorization: `Basic ${Buffer.from(pair).toString("base64")}` };
  }
}

/** A 404 without the registry's own code comes from a proxy or a wrong address, and says nothing of the schema. */
function interpret(status: number, body: string): unknown {
  let answer: unknown = null;
  try {
    answer = JSON.parse(body);
  } catch {}
  if (status === 200) return answer;
  const said = refusal.safeParse(answer).data;
  if (status === 404 && said && NOT_FOUND.includes(said.error_code)) return undefined;
  const cause = `HTTP ${status}${said?.message ? ` (${said.message.slice(0, 300)})` : ""}`;
  if (status === 401 || status === 403) throw new Refused(`${cause}. Check registry-username or registry-token`);
  if (status === 404) throw new NoSuchPath(`${cause}. Check the registry's address`);
  throw status === 409 || status === 422 ? new Refused(cause) : new Error(cause);
}

function parseAnswer<Answer>(schema: z.ZodType<Answer>, answer: unknown): Answer {
  const result = schema.safeParse(answer);
  if (!result.success) throw new Error("its answer is not a schema registry's");
  return result.data;
}
