import { type BrokerConnection, Encoder, type Exchange, type QueuedRequest } from "./internals.js";

/**
 * kafkajs copies a request twice to frame it, each time into a new zeroed buffer. The function returned has it queue an empty
 * request for an exchange that has a `body`, and writes the body's own buffers to the socket in that one's turn.
 */
export function sendBodiesUncopied(connection: BrokerConnection): (exchange: Exchange) => Exchange {
  const bodies = new Map<number, Buffer[]>();
  const { requestQueue } = connection;
  const push = requestQueue.push.bind(requestQueue);
  requestQueue.push = (queued) => {
    const body = bodies.get(queued.entry.correlationId);
    bodies.delete(queued.entry.correlationId);
    push(body ? { ...queued, sendRequest: () => writeRequest(connection, queued, body) } : queued);
  };
  return (exchange) => {
    const { body } = exchange;
    if (!body) return exchange;
    // kafkajs encodes a request straight after it has taken its number.
    const encode = async () => {
      bodies.set(connection.correlationId - 1, body);
      return new Encoder();
    };
    return { ...exchange, request: { ...exchange.request, encode } };
  };
}

function writeRequest({ socket, clientId }: BrokerConnection, { entry }: QueuedRequest, body: Buffer[]): void {
  const { apiKey, apiVersion, correlationId } = entry;
  const header = new Encoder()
    .writeInt16(apiKey)
    .writeInt16(apiVersion)
    .writeInt32(correlationId)
    .writeString(clientId);
  const parts = [header.buffer, ...body];
  const size = parts.reduce((total, part) => total + part.length, 0);
  socket.cork();
  for (const part of [new Encoder().writeInt32(size).buffer, ...parts]) socket.write(part);
  socket.uncork();
}
