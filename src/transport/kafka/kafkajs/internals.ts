/*
 * Every private module of kafkajs that is used, with the types that it lacks. The version is pinned for their sake.
 * kafkajs supplies connections, TLS, SASL and the requests' encodings. Its consumer and producer are not used:
 * docs/delivery.md lists why.
 */
import { createRequire } from "node:module";
import type { Socket } from "node:net";
import type { Logger, Mechanism, SASLOptions } from "kafkajs";

const require = createRequire(import.meta.url);

export interface Encoder {
  buffer: Buffer;
  writeInt16(value: number): Encoder;
  writeInt32(value: number): Encoder;
  writeString(value: string | null): Encoder;
}

export interface Decoder {
  readInt16(): number;
  readInt32(): number;
  readInt64(): { toString(): string };
  readString(): string;
  readBytes(): Buffer | null;
  readArray<Item>(readItem: () => Item): Item[];
}

/** A request, and how to read its answer. */
export interface Exchange {
  request: { apiKey: number; apiVersion: number; encode(): Promise<unknown> };
  response: { decode(bytes: Buffer): Promise<unknown>; parse(decoded: unknown): Promise<unknown> };
  requestTimeout?: number;
  /** The request's bytes, in place of what it would encode. They must not change until it is answered. */
  body?: Buffer[];
}

export interface QueuedRequest {
  entry: { apiKey: number; apiVersion: number; correlationId: number };
  sendRequest(): void;
}

export interface RequestQueue {
  pending: unknown[];
  push(request: QueuedRequest): void;
  scheduleCheckPendingRequests(): void;
}

export interface BrokerConnection {
  requestQueue: RequestQueue;
  socket: Socket;
  clientId: string;
  /** The next request's. */
  correlationId: number;
}

/** Two connections to one broker: the second for fetches, which wait for records, and the first for the rest. */
export interface ConnectionPool {
  pool: BrokerConnection[];
  send(exchange: Exchange): Promise<unknown>;
}

export interface Broker {
  connectionPool: ConnectionPool;
  connect(): Promise<void>;
  /** The request's builder, in the highest version that both sides know. */
  lookupRequest(apiKey: number, definition: unknown): (fields: object) => Exchange;
}

export interface ConnectionOptions {
  host: string;
  port: number;
  clientId: string;
  sasl?: SASLOptions | Mechanism;
  connectionTimeout: number;
  requestTimeout: number;
  reauthenticationThreshold: number;
  logger: Logger;
  socketFactory: SocketFactory;
  ssl?: object;
}

export type SocketFactory = (options: { host: string; port: number; onConnect(): void }) => Socket;

export const Broker: new (options: { connectionPool: ConnectionPool; logger: Logger }) => Broker =
  require("kafkajs/src/broker");
export const ConnectionPool: new (options: ConnectionOptions) => ConnectionPool =
  require("kafkajs/src/network/connectionPool");
export const createSocket: SocketFactory = require("kafkajs/src/network/socketFactory")();
export const Encoder: new () => Encoder = require("kafkajs/src/protocol/encoder");
export const Decoder: new (bytes: Buffer) => Decoder = require("kafkajs/src/protocol/decoder");
export const API_KEYS: Record<string, number> = require("kafkajs/src/protocol/requests/apiKeys");
export const REQUESTS: Record<string, unknown> = require("kafkajs/src/protocol/requests").requests;
export const errorOfCode: (code: number) => Error = require("kafkajs/src/protocol/error").createErrorFromCode;
export const murmur2: (key: Buffer) => number = require("kafkajs/src/producer/partitioners/default/murmur2");
export const { MemberAssignment, MemberMetadata }: typeof import("kafkajs").AssignerProtocol =
  require("kafkajs/src/consumer/assignerProtocol");
/** Failures reach the caller as errors, so kafkajs has nothing to add. */
export const SILENT: Logger = require("kafkajs/src/loggers").createLogger({ level: 0, logCreator: () => () => {} });
