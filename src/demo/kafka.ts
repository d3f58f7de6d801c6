import { randomBytes } from "node:crypto";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { loadConfig } from "../config/load.js";
import { summariseShadow } from "../pipeline/shadow/summary.js";
import { savePool } from "../pool/file.js";
import { whole } from "../report/numbers.js";
import { produceTable } from "../service/produce.js";
import { runService } from "../service/run.js";
import type { Route } from "./stream.js";

/**
 * Through the real service, on a new topic, which is left for the user to look at. It reads no LABELSIEVE_ variable, so
 * a deployment's settings can never point it at real topics.
 */
export function throughKafka(brokers: string): Route {
  return async (table, pool, arm, onCommit) => {
    const folder = await mkdtemp(join(tmpdir(), "labelsieve-demo-"));
    try {
      const topic = `labelsieve-demo-${randomBytes(4).toString("hex")}`;
      const path = join(folder, "demo.pool");
      const config = loadConfig({ brokers, topic, pool: path, arm, metricsPort: "0", logLevel: "error" }, {});
      await savePool(pool, path);
      await produceTable(table, config, { partitions: 1 });
      const { outcomes, shadow } = await runService(config, { stopAtEnd: true, onCommit });
      return {
        shadow: shadow && summariseShadow(shadow),
        whereabouts:
          `Kafka now holds ${whole(outcomes.passed + outcomes.unjudged)} records in ${config.cleanTopic} ` +
          `and ${whole(outcomes.flagged)} in ${config.flaggedTopic}.`,
      };
    } finally {
      await rm(folder, { recursive: true, force: true });
    }
  };
}
