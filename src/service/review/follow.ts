import type { ReviewConfig } from "../../config/settings.js";
import { messageOf } from "../../core/errors.js";
import { createLogger } from "../../monitor/logger.js";
import { reviewRegistry } from "../../monitor/review-metrics.js";
import { serveMonitor } from "../../monitor/server.js";
import type { ReviewSummary } from "../../pipeline/review/ledger.js";
import { reviewTopic, type TopicReview } from "./service.js";

/** A review that takes answers as they come and serves its figures as metrics, until `stop` aborts. */
export async function followReview(
  config: ReviewConfig,
  options: Omit<TopicReview, "warn">,
  stop: AbortSignal,
): Promise<ReviewSummary | undefined> {
  const logger = createLogger(config.logLevel);
  let latest: ReviewSummary | undefined;
  const server = await serveMonitor({
    host: config.metricsHost,
    port: config.metricsPort,
    snapshots: async () => (latest ? [await reviewRegistry(latest).getMetricsAsJSON()] : []),
    isReady: () => latest !== undefined,
  });
  logger.info({ port: server.port }, "serving metrics");
  try {
    await reviewTopic(config, {
      ...options,
      followUntil: stop,
      warn: (message) => logger.warn(message),
      onSummary: (summary) => {
        latest = summary;
      },
    });
  } catch (error) {
    if (!stop.aborted) throw error;
    logger.warn(`Stopped during a failure: ${messageOf(error)}`);
  } finally {
    await server.close();
  }
  return latest;
}
