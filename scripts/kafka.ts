/** `npm run kafka [-- PORT]`: a throw-away Apache Kafka on loopback, until interrupted. */
import { Broker } from "./kafka/broker.js";
import { missingProgram } from "./kafka/java.js";

const port = Number(process.argv[2] ?? 9092);
try {
  const missing = missingProgram();
  if (missing) throw new Error(`it needs ${missing} on the PATH.`);
  const broker = await Broker.start({ port, javaOptions: [] });
  console.error(`Kafka is ready on ${broker.address}. Ctrl-C stops it and deletes its data.`);
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => broker.stop());
} catch (error) {
  console.error(`Could not start Kafka on port ${port}: ${(error as Error).message}`);
  process.exitCode = 1;
}
