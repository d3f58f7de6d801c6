import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { committedOffsets } from "../../src/transport/kafka/offsets.js";
import { ENTRY } from "./paths.js";

/** `{ groupId: "a", arm: ["x", "y"], tls: true }` as flags. */
function flagsOf(settings) {
  return Object.entries(settings).flatMap(([key, value]) => {
    const flag = `--${key.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}`;
    return [value ?? []].flat().flatMap((each) => (each === true ? flag : [flag, String(each)]));
  });
}

/** Runs the built command without blocking, and throws unless it exits with 0. */
export function command(words, settings = {}, environment = {}) {
  const options = { maxBuffer: 2 ** 28, env: { ...process.env, ...environment } };
  return promisify(execFile)(process.execPath, [ENTRY, ...words, ...flagsOf(settings)], options);
}

/** Polls until `check` gives something. */
export async function until(check, interval = 50) {
  for (;;) {
    const found = await check();
    if (found) return found;
    await sleep(interval);
  }
}

/** The sum of the group's offsets. */
export async function progressOf(topic, groupId = `labelsieve-${topic.name}`) {
  return topic.with(async (client) => {
    const partitions = (await client.partitionsOf(topic.name)).map(({ partitionId }) => partitionId);
    const offsets = await committedOffsets(client, groupId, topic.name, partitions);
    return offsets.reduce((total, offset) => total + (offset ?? 0), 0);
  });
}

/** `labelsieve run` as a process. */
export class Replica {
  /** Its log, parsed. A line that is not JSON is `{ msg: line }`. */
  readonly log = [];
  readonly process;
  /** Gives the exit code, or null after a signal. */
  readonly exited;

  constructor(settings, environment = {}) {
    const args = [ENTRY, "run", ...flagsOf({ metricsPort: 0, ...settings })];
    const env = { ...process.env, ...environment };
    this.process = spawn(process.execPath, args, { env, stdio: ["ignore", "ignore", "pipe"] });
    const kill = () => this.process.kill("SIGKILL");
    process.once("exit", kill);
    createInterface(this.process.stderr).on("line", (line) => {
      this.log.push(line.startsWith("{") ? JSON.parse(line) : { msg: line });
    });
    this.exited = once(this.process, "close").then(([code]) => process.off("exit", kill) && code);
  }

  get isRunning() {
    return this.process.exitCode === null && this.process.signalCode === null;
  }

  /** As `until`, but fails if the process ends first. */
  until(check) {
    return until(async () => {
      const found = await check();
      if (!found && !this.isRunning) throw new Error(`run exited: ${JSON.stringify(this.log.slice(-5), null, 1)}`);
      return found;
    });
  }

  /** The first line that matches, from line `from` on. */
  logged(pattern, from = 0) {
    return this.until(() => this.log.slice(from).find(({ msg }) => pattern.test(msg)));
  }

  async get(path) {
    return fetch(`http://127.0.0.1:${(await this.logged(/^Starting$/)).metricsPort}${path}`);
  }

  /** By series, such as `labelsieve_records_total{outcome="passed"}`. */
  async metrics() {
    const lines = (await (await this.get("/metrics")).text()).split("\n").filter((line) => /^\w/.test(line));
    return Object.fromEntries(
      lines.map((line) => line.split(/ (?=\S+$)/)).map(([name, value]) => [name, Number(value)]),
    );
  }

  /** All outcomes together. */
  async judged() {
    const series = Object.entries(await this.metrics()).filter(([name]) => name.startsWith("labelsieve_records_total"));
    return series.reduce((total, [, value]) => total + value, 0);
  }

  stop(signal = "SIGTERM") {
    this.process.kill(signal);
    return this.exited;
  }
}
