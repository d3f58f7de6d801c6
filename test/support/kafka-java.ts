import { spawn } from "node:child_process";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { javaArguments } from "../../scripts/kafka/java.js";

const SOURCE = fileURLToPath(new URL("KafkaPeer.java", import.meta.url));

/** Kafka's own Java consumer and producer, in one process that starts at the first call. One call at a time. */
export class JavaPeer {
  private java;
  private lines;

  /** Every committed record of a topic, by partition and then by offset. */
  async read(brokers, topic) {
    const records = [];
    for await (const record of this.records(brokers, topic)) records.push(record);
    return records.sort((left, right) => left.partition - right.partition);
  }

  /** As `read`, one at a time, with the partitions interleaved. */
  async *records(brokers, topic) {
    const bytes = (text) => (text === "-" ? null : Buffer.from(text, "base64"));
    for await (const line of this.ask(`read ${brokers} ${topic}`)) {
      const [partition, offset, timestamp, key, value, ...headers] = line.split(" ");
      yield {
        partition: Number(partition),
        offset: Number(offset),
        timestamp: Number(timestamp),
        key: bytes(key),
        value: bytes(value),
        headers: headers.map((header) => header.split(/=(.*)/)).map(([name, value]) => [name, bytes(value)]),
      };
    }
  }

  async write(brokers, topic, codec, messages) {
    const records = messages.map(({ key, value }) => [key, value].map((part) => Buffer.from(part).toString("base64")));
    await this.ask(`write ${brokers} ${topic} ${codec} ${records.join(" ")}`).next();
  }

  close() {
    this.java?.kill();
  }

  private async *ask(command) {
    this.java ??= spawn("java", javaArguments(SOURCE, []), { stdio: ["pipe", "pipe", "inherit"] });
    this.lines ??= createInterface(this.java.stdout)[Symbol.asyncIterator]();
    this.java.stdin.write(`${command}\n`);
    for (;;) {
      const { value, done } = await this.lines.next();
      if (done) throw new Error("The Java client stopped");
      if (value === "") return;
      yield value;
    }
  }
}
