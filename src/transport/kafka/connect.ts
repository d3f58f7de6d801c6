import type { Connection } from "../../config/settings.js";
import { InputError, messageOf } from "../../core/errors.js";
import { isTransient, kindOf } from "./errors.js";
import { KafkaClient } from "./kafkajs/client.js";
import { retrying } from "./retry.js";

/** Runs `work` with a client of its own, which is closed afterwards, or as soon as the signal aborts. */
export async function withClient<Result>(
  connection: Connection,
  work: (client: KafkaClient) => Promise<Result>,
  signal?: AbortSignal,
): Promise<Result> {
  const client = new KafkaClient(connection);
  const close = () => client.close();
  if (signal?.aborted) close();
  signal?.addEventListener("abort", close);
  try {
    return await work(client);
  } finally {
    signal?.removeEventListener("abort", close);
    close();
  }
}

/** As `withClient`, but starts over with a new client after each transient failure. Undefined if the signal ends it. */
export async function persevere<Result>(
  connection: Connection,
  work: (client: KafkaClient) => Promise<Result>,
  signal: AbortSignal,
  onRetry?: (error: unknown) => void,
): Promise<Result | undefined> {
  try {
    return await retrying(() => withClient(connection, work, signal), { signal, onRetry });
  } catch (error) {
    if (isTransient(error)) return undefined;
    throw error;
  }
}

/** Call before any other request: it waits `connectionTimeout` for a broker, then says what is wrong. */
export async function reachBrokers(client: KafkaClient, signal?: AbortSignal): Promise<void> {
  const { brokers, topic, connectionTimeout, tls, saslMechanism } = client.connection;
  const when = (error: unknown) => isTransient(error) && !isRefusal(error);
  try {
    await retrying(() => client.partitionsOf(topic), { patience: connectionTimeout, signal, when });
  } catch (error) {
    if (error instanceof InputError) throw error;
    const cause = messageOf(error).trim().replace(/\.$/, "");
    if (!when(error)) throw new InputError(`Could not use Kafka at ${brokers.join()}: ${cause}.`);
    const asked = `${tls ? "TLS" : "no TLS"} and ${saslMechanism ?? "no SASL"}`;
    throw new Error(`Could not reach Kafka at ${brokers.join()} (${cause}). Is it up, and does it expect ${asked}?`);
  }
}

function isRefusal(error: unknown): boolean {
  const { name, message } = error as Error;
  return /SASL/.test(name + kindOf(error)) || /certificate/i.test(message);
}
