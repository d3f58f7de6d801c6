import { Counter, Gauge, Histogram, type Registry } from "prom-client";

/** The most values that a label takes from data, in each worker. The rest are counted as "(other)". */
export const CAPS = {
  classes: 100,
  matrixClasses: 30,
  members: 128,
  features: 100,
  annotators: 200,
  newClasses: 20,
} as const;

const SECONDS = [0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60];

export type Metrics = ReturnType<typeof declareMetrics>;

/** Declares the service's series. Counters and histograms add up over threads; each gauge says how it combines. */
export function declareMetrics(registry: Registry, beforeScrape: () => void) {
  const common = (name: string, help: string, labelNames: string[]) => ({
    name: `labelsieve_${name}`,
    help,
    labelNames,
    registers: [registry],
  });
  const counter = (name: string, help: string, ...labels: string[]) => new Counter(common(name, help, labels));
  const histogram = (name: string, help: string) => new Histogram({ ...common(name, help, []), buckets: SECONDS });
  const gauge = (name: string, aggregator: "sum" | "max", help: string, ...labels: string[]) =>
    new Gauge({ ...common(name, help, labels), aggregator });
  return {
    // A scrape reads series in this order, so the first one's hook runs before any is read.
    records: new Counter({
      ...common("records_total", "Committed records, by outcome.", ["outcome"]),
      collect: beforeScrape,
    }),
    reasons: counter(
      "reasons_total",
      "Committed records that did not simply pass, by outcome and reason.",
      "outcome",
      "reason",
    ),
    classRecords: counter("class_records_total", "Passed and flagged records, by given label.", "class"),
    classFlags: counter("class_flags_total", "Flagged records, by given label.", "class"),
    votesAgainst: counter(
      "votes_against_total",
      "Passed and flagged records, by the number of members that disagree with the label.",
      "against",
    ),
    disagreements: counter(
      "member_disagreements_total",
      "Passed and flagged records whose label a member disagrees with.",
      "member",
    ),
    estimatedLabels: counter(
      "estimated_labels_total",
      "The estimated number of records with each true class and given label. Off the diagonal it is noise.",
      "true_class",
      "given_class",
    ),
    estimatedErrors: counter(
      "estimated_errors_total",
      "The estimated number of wrong labels among those records: the sum of their scores.",
    ),
    annotatorRecords: counter("annotator_records_total", "Passed and flagged records, by annotator.", "annotator"),
    annotatorFlags: counter("annotator_flags_total", "Flagged records, by annotator.", "annotator"),
    unknownCategories: counter(
      "unknown_categories_total",
      "Values of a categorical feature that the pool never saw.",
      "feature",
    ),
    driftingPartitions: gauge(
      "drifting_partitions",
      "sum",
      "Partitions whose features have drifted from the pool's training data.",
    ),
    featureDrift: gauge(
      "feature_drift",
      "max",
      "A feature's shift, weighted by its importance, in the worst partition. Drift begins at 1.",
      "feature",
    ),
    featureAbsence: gauge(
      "feature_absent_ratio",
      "max",
      "The share of recent records in which a feature is a gap or unknown, in the worst partition.",
      "feature",
    ),
    newClasses: gauge(
      "new_classes",
      "max",
      "Labels that the pool never saw and that keep arriving, in the partition with most.",
    ),
    newClassRecords: gauge("new_class_records", "sum", "The records so far of each such label.", "class"),
    threshold: gauge(
      "score_threshold",
      "max",
      "The score at which a partition now flags. Absent under a vote rule.",
      "partition",
    ),
    partitions: gauge("partitions", "sum", "Input partitions that this process holds."),
    lag: gauge("lag_records", "max", "Offsets between a partition's last commit and its end.", "partition"),
    latency: histogram("latency_seconds", "From a batch's arrival to the commit of its outputs."),
    transactions: counter("transactions_total", "Kafka transactions, by result.", "result"),
    transactionTime: histogram("transaction_seconds", "The time that a Kafka transaction takes."),
    rebalances: counter("rebalances_total", "Times that a worker has joined the consumer group."),
    registryErrors: counter("registry_errors_total", "Failed requests to the schema registry. Each is tried again."),
    poolInfo: gauge(
      "pool_info",
      "max",
      "Always 1. Names the pool and the rule most recently taken into use.",
      "pool",
      "rule",
    ),
    reloads: counter("reloads_total", "New pools or rules, by whether they were applied or refused.", "result"),
    reloadRefused: gauge(
      "reload_refused",
      "max",
      "1 while the newest pool or rule stands refused, and an older one is in use.",
    ),
  };
}
