import { Broker } from "../../scripts/kafka/broker.js";
import { missingProgram } from "../../scripts/kafka/java.js";

/** Gives the broker tests KAFKA_BROKERS, or else a broker of their own. */
export default async function setup(project) {
  const missing = missingProgram();
  if (missing && process.env.CI === "true") throw new Error(`The Kafka tests need ${missing} on the PATH.`);
  if (missing) console.error(`Skipping the Kafka tests: they need ${missing} on the PATH.`);
  const broker = missing || process.env.KAFKA_BROKERS ? undefined : await Broker.start();
  project.provide("brokers", missing ? "" : (broker?.address ?? process.env.KAFKA_BROKERS));
  return () => broker?.stop();
}
