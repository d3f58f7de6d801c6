import type { Socket } from "node:net";
import { tlsOptions } from "../../../config/credentials.js";
import type { Connection } from "../../../config/settings.js";
import { TransientError } from "../errors.js";
import { saslOptions } from "../sasl.js";
import {
  API_KEYS,
  Broker,
  ConnectionPool,
  createSocket,
  type Exchange,
  REQUESTS,
  type RequestQueue,
  SILENT,
} from "./internals.js";
import { sendBodiesUncopied } from "./uncopied.js";

export interface Address {
  host: string;
  port: number;
}

/**
 * How long before its session ends a connection logs in again. Within kafkajs's default of ten seconds it would do so
 * at every request, and brokers allow one login a second.
 */
const LOGIN_MARGIN = 2000;

/** The connections to one broker. Closing it fails every waiting request at once, which kafkajs cannot do. */
export class Link {
  private readonly sockets = new Set<Socket>();
  private readonly waiting = new Set<(error: Error) => void>();
  private readonly broker: Broker;
  private readonly connected: Promise<void>;
  private readonly withBody: (exchange: Exchange) => Exchange;
  private closedBy?: Error;

  constructor(
    private readonly connection: Connection,
    private readonly address: Address,
  ) {
    const { host, port } = address;
    const { clientId, connectionTimeout, requestTimeout } = connection;
    const connectionPool = new ConnectionPool({
      ...{ host, port, clientId, connectionTimeout, requestTimeout },
      ssl: tlsOptions(connection) || undefined,
      sasl: saslOptions(connection),
      reauthenticationThreshold: LOGIN_MARGIN,
      logger: SILENT,
      socketFactory: (options) => this.openSocket(options),
    });
    for (const { requestQueue } of connectionPool.pool) stopIdleTimer(requestQueue);
    this.withBody = sendBodiesUncopied(connectionPool.pool[0]);
    this.broker = new Broker({ connectionPool, logger: SILENT });
    this.connected = this.within(connectionTimeout, this.broker.connect());
  }

  /** Sends one of kafkajs's requests, such as "Heartbeat". `adapt` may replace parts of it. */
  async send<Answer>(api: string, fields: object, adapt = (exchange: Exchange) => exchange): Promise<Answer> {
    await this.connected;
    const exchange = this.withBody(adapt(this.broker.lookupRequest(API_KEYS[api], REQUESTS[api])(fields)));
    const limit = Math.max(this.connection.requestTimeout, exchange.requestTimeout ?? 0);
    return (await this.within(limit, this.broker.connectionPool.send(exchange))) as Answer;
  }

  close(cause: Error = new TransientError("The connection was closed")): void {
    this.closedBy ??= cause;
    for (const reject of this.waiting) reject(cause);
    for (const socket of this.sockets) socket.destroy(cause);
  }

  private openSocket(options: Parameters<typeof createSocket>[0]): Socket {
    if (this.closedBy) throw this.closedBy;
    const socket = createSocket(options).setNoDelay(true);
    this.sockets.add(socket);
    return socket.once("close", () => this.sockets.delete(socket));
  }

  /** kafkajs times a request only once it is sent, so one that waits out a quota's throttle would have no limit. */
  private within<Result>(milliseconds: number, work: Promise<Result>): Promise<Result> {
    const { host, port } = this.address;
    const giveUp = () => this.close(new TransientError(`${host}:${port} did not answer in ${milliseconds} ms`));
    const timer = setTimeout(giveUp, milliseconds);
    return new Promise<Result>((resolve, reject) => {
      if (this.closedBy) reject(this.closedBy);
      this.waiting.add(reject);
      work.then(resolve, reject).finally(() => this.waiting.delete(reject));
    }).finally(() => clearTimeout(timer));
  }
}

/** kafkajs polls an empty queue each millisecond, with a negative delay that Node 24 warns of (tulios/kafkajs#1704). */
function stopIdleTimer(queue: RequestQueue): void {
  const schedule = queue.scheduleCheckPendingRequests.bind(queue);
  queue.scheduleCheckPendingRequests = () => {
    if (queue.pending.length > 0) schedule();
  };
}
