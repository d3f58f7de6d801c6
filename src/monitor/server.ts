import { once } from "node:events";
import { createServer, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { AggregatorRegistry, collectDefaultMetrics, Registry } from "prom-client";
import { InputError, messageOf } from "../core/errors.js";
import type { Snapshot } from "./monitor.js";

export interface MonitorServerOptions {
  host: string;
  port: number;
  /** One for each thread's `Monitor`. */
  snapshots(): Promise<Snapshot[]> | Snapshot[];
  /** True while every worker is a member of the group. */
  isReady(): boolean;
}

export interface MonitorServer {
  port: number;
  close(): Promise<void>;
}

/** Serves /metrics, /healthz and /readyz. */
export async function serveMonitor(options: MonitorServerOptions): Promise<MonitorServer> {
  const processMetrics = createProcessMetrics();
  const answer = async (path: string | undefined, response: ServerResponse): Promise<void> => {
    if (path === "/healthz") return send(response, 200, "ok");
    if (path === "/readyz") return options.isReady() ? send(response, 200, "ready") : send(response, 503, "not ready");
    if (path !== "/metrics") return send(response, 404, "Try /metrics, /healthz or /readyz.");
    const merged = AggregatorRegistry.aggregate([
      ...(await options.snapshots()),
      await processMetrics.getMetricsAsJSON(),
    ]);
    const text = await merged.metrics();
    response.writeHead(200, { "content-type": merged.contentType }).end(text);
  };
  const server = createServer((request, response) => {
    answer(request.url?.split("?")[0], response).catch((error) => send(response, 500, messageOf(error)));
  });
  try {
    await once(server.listen(options.port, options.host), "listening");
  } catch (error) {
    throw new InputError(`Cannot serve metrics: ${messageOf(error)}. Change metrics-host or metrics-port.`);
  }
  return {
    port: (server.address() as AddressInfo).port,
    async close() {
      server.close().closeAllConnections();
      await once(server, "close");
    },
  };
}

function send(response: ServerResponse, status: number, line: string): void {
  response.writeHead(status, { "content-type": "text/plain; charset=utf-8" }).end(`${line}\n`);
}

/** CPU, memory and file handles of the whole process. The nodejs_ series would describe only the idle main thread. */
function createProcessMetrics(): Registry {
  const registry = new Registry();
  collectDefaultMetrics({ register: registry });
  for (const { name } of registry.getMetricsAsArray()) {
    if (!name.startsWith("process_")) registry.removeSingleMetric(name);
  }
  return registry;
}
