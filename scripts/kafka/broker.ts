import { type ChildProcess, execFile, spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { promisify } from "node:util";
import { javaArguments, QUICK_START } from "./java.js";

export interface BrokerOptions {
  /** A free one by default. */
  port?: number;
  /** Further listeners, by name: their security protocol and port. */
  listeners?: Record<string, { protocol: string; port: number }>;
  settings?: Record<string, string | number | boolean>;
  /** Further arguments of Kafka's storage tool, such as `--add-scram`. */
  formatArguments?: string[];
  javaOptions?: string[];
}

interface Place {
  id: string;
  size: number;
  controllerPort: number;
  /** From 1. */
  node: number;
}

/** Binds the port for a moment, so it throws if the port is taken. With none given, finds a free one. */
export async function freePort(wanted = 0): Promise<number> {
  const server = createServer().listen(wanted, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  await once(server.close(), "close");
  return port;
}

/** One Apache Kafka node in KRaft mode, on loopback, with its data in a temporary folder. */
export class Broker {
  private process?: ChildProcess;

  private constructor(
    readonly address: string,
    private readonly folder: string,
    private readonly javaOptions: string[],
  ) {}

  /** Each topic is replicated on every broker. Only the first is a controller. */
  static async startCluster(size: number, options: BrokerOptions = {}): Promise<Broker[]> {
    const cluster = { size, id: randomBytes(16).toString("base64url"), controllerPort: await freePort() };
    const brokers: Broker[] = [];
    for (let node = 1; node <= size; node++) brokers.push(await Broker.startNode({ ...cluster, node }, options));
    return brokers;
  }

  static async start(options: BrokerOptions = {}): Promise<Broker> {
    return (await Broker.startCluster(1, options))[0];
  }

  private static async startNode(place: Place, options: BrokerOptions): Promise<Broker> {
    const port = await freePort(options.port);
    const folder = mkdtempSync(join(tmpdir(), "labelsieve-kafka-"));
    const broker = new Broker(`127.0.0.1:${port}`, folder, options.javaOptions ?? QUICK_START);
    const settings = Object.entries(settingsFor(folder, port, place, options));
    writeFileSync(broker.settingsFile, settings.map(([name, value]) => `${name}=${value}\n`).join(""));
    const format = [
      "format",
      `--cluster-id=${place.id}`,
      "-c",
      broker.settingsFile,
      ...(options.formatArguments ?? []),
    ];
    if (place.node === 1) format.push("--standalone");
    try {
      await promisify(execFile)("java", javaArguments("kafka.tools.StorageTool", format));
      await broker.boot();
    } catch (error) {
      await broker.stop();
      throw error;
    }
    return broker;
  }

  /** Stops the broker with this signal and starts it again on the same data. */
  async restart(signal: "SIGTERM" | "SIGKILL"): Promise<void> {
    await this.end(signal);
    await this.boot();
  }

  signal(signal: "SIGSTOP" | "SIGCONT"): void {
    this.process?.kill(signal);
  }

  /** Also deletes its data. */
  async stop(): Promise<void> {
    await this.end("SIGKILL");
    rmSync(this.folder, { recursive: true, force: true });
  }

  private get settingsFile(): string {
    return join(this.folder, "server.properties");
  }

  private boot(): Promise<void> {
    const options = [...this.javaOptions, "-Dorg.slf4j.simpleLogger.log.kafka.server.KafkaRaftServer=info"];
    const java = spawn("java", javaArguments("kafka.Kafka", [this.settingsFile], options), {
      stdio: ["ignore", "ignore", "pipe"],
    });
    this.process = java;
    const kill = () => java.kill("SIGKILL");
    process.once("exit", kill);
    let lastLines: string[] = [];
    return new Promise((resolve, reject) => {
      createInterface(java.stderr).on("line", (line) => {
        lastLines = [...lastLines.slice(-30), line];
        if (line.includes("Kafka Server started")) resolve();
      });
      java.once("close", () => {
        process.off("exit", kill);
        reject(new Error(`Kafka stopped while starting:\n${lastLines.join("\n")}`));
      });
    });
  }

  private async end(signal: NodeJS.Signals): Promise<void> {
    if (this.process?.kill(signal)) await once(this.process, "exit");
  }
}

function settingsFor(folder: string, port: number, { size, node, controllerPort }: Place, options: BrokerOptions) {
  const majority = Math.floor(size / 2) + 1;
  const listeners = Object.entries({
    PLAINTEXT: { protocol: "PLAINTEXT", port },
    CONTROLLER: { protocol: "PLAINTEXT", port: controllerPort },
    ...options.listeners,
  });
  return {
    "process.roles": node === 1 ? "broker,controller" : "broker",
    "node.id": node,
    "controller.quorum.bootstrap.servers": `127.0.0.1:${controllerPort}`,
    "controller.listener.names": "CONTROLLER",
    listeners: listeners
      .filter(([name]) => node === 1 || name !== "CONTROLLER")
      .map(([name, listener]) => `${name}://127.0.0.1:${listener.port}`)
      .join(),
    "listener.security.protocol.map": listeners.map(([name, { protocol }]) => `${name}:${protocol}`).join(),
    "log.dirs": join(folder, "data"),
    "default.replication.factor": size,
    "min.insync.replicas": majority,
    "offsets.topic.replication.factor": size,
    "offsets.topic.num.partitions": 1,
    "transaction.state.log.replication.factor": size,
    "transaction.state.log.min.isr": majority,
    "transaction.state.log.num.partitions": 1,
    "transaction.abort.timed.out.transaction.cleanup.interval.ms": 1000,
    "group.initial.rebalance.delay.ms": 0,
    "group.min.session.timeout.ms": 1000,
    "broker.heartbeat.interval.ms": 500,
    "log.cleaner.dedupe.buffer.size": 2097152,
    ...options.settings,
  };
}
