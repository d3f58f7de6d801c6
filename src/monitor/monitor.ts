import { type Gauge, Registry } from "prom-client";
import type { JudgedRecords } from "../pipeline/batches.js";
import type { Pool, Profile } from "../pool/types.js";
import type { JudgeStatus } from "../rules/judge.js";
import { LabelCap } from "./label-cap.js";
import { CAPS, declareMetrics } from "./metrics.js";
import { createCaps, RecordCounts } from "./record-counts.js";

/** One thread's series, as plain data that can be posted to the thread that serves them. */
export type Snapshot = Awaited<ReturnType<Registry["getMetricsAsJSON"]>>;

const TRANSACTION_RESULTS = ["committed", "failed"] as const;
const RELOAD_RESULTS = ["applied", "refused"] as const;

/** One thread's metrics. */
export class Monitor {
  /** Shadow and review metrics register here too. */
  readonly registry = new Registry();
  private readonly metrics = declareMetrics(this.registry, () => this.refresh());
  private readonly caps = createCaps();
  private readonly partitions = new Map<number, { lag?: number; status?: JudgeStatus }>();
  private counts?: RecordCounts;

  constructor() {
    for (const result of TRANSACTION_RESULTS) this.metrics.transactions.inc({ result }, 0);
    for (const result of RELOAD_RESULTS) this.metrics.reloads.inc({ result }, 0);
  }

  /** Call at the start and after each reload. The pool's series then exist, at zero. */
  usePool(pool: Pool, rule: string): void {
    this.metrics.poolInfo.reset();
    this.metrics.poolInfo.set({ pool: pool.version, rule }, 1);
    this.countsFor(pool);
  }

  /** Call only once the batch is committed, so that a replay is not counted twice. `pool` is the one that judged it. */
  countBatch(pool: Profile, batch: JudgedRecords): void {
    this.countsFor(pool).add(batch);
  }

  observeLatency(seconds: number): void {
    this.metrics.latency.observe(seconds);
  }

  countTransaction(result: (typeof TRANSACTION_RESULTS)[number], seconds: number): void {
    this.metrics.transactions.inc({ result });
    this.metrics.transactionTime.observe(seconds);
  }

  countReload(result: (typeof RELOAD_RESULTS)[number]): void {
    this.metrics.reloads.inc({ result });
    this.metrics.reloadRefused.set(result === "refused" ? 1 : 0);
  }

  countRebalance(): void {
    this.metrics.rebalances.inc();
  }

  countRegistryError(): void {
    this.metrics.registryErrors.inc();
  }

  setLag(partition: number, lag: number): void {
    this.partitions.set(partition, { ...this.partitions.get(partition), lag: Math.max(0, lag) });
  }

  setStatus(partition: number, status: JudgeStatus): void {
    this.partitions.set(partition, { ...this.partitions.get(partition), status });
  }

  /** Call when a partition is taken away, or its last lag would be reported for ever. */
  forgetPartition(partition: number): void {
    this.partitions.delete(partition);
  }

  snapshot(): Promise<Snapshot> {
    return this.registry.getMetricsAsJSON();
  }

  private countsFor(pool: Profile): RecordCounts {
    if (this.counts?.profile === pool) return this.counts;
    this.counts?.flush();
    this.counts = new RecordCounts(pool, this.metrics, this.caps);
    return this.counts;
  }

  private refresh(): void {
    this.counts?.flush();
    const { partitions, lag, threshold } = this.metrics;
    partitions.set(this.partitions.size);
    lag.reset();
    threshold.reset();
    for (const [partition, held] of this.partitions) {
      lag.set({ partition }, held.lag ?? 0);
      if (held.status?.threshold !== undefined) threshold.set({ partition }, held.status.threshold);
    }
    this.refreshGuards([...this.partitions.values()].flatMap(({ status }) => status ?? []));
  }

  private refreshGuards(statuses: JudgeStatus[]): void {
    const { driftingPartitions, featureDrift, featureAbsence, newClasses, newClassRecords } = this.metrics;
    driftingPartitions.set(statuses.filter(({ drift }) => drift.active).length);
    const features = statuses.flatMap(({ drift }) => drift.features);
    setCapped(
      featureDrift,
      "feature",
      CAPS.features,
      Math.max,
      features.map(({ name, level }) => [name, level]),
    );
    setCapped(
      featureAbsence,
      "feature",
      CAPS.features,
      Math.max,
      features.map(({ name, absent }) => [name, absent]),
    );
    newClasses.set(Math.max(0, ...statuses.map((status) => status.newClasses.length)));
    const arrivals = statuses.flatMap((status) => status.newClasses);
    setCapped(
      newClassRecords,
      "class",
      CAPS.newClasses,
      (a, b) => a + b,
      arrivals.map(({ label, records }) => [label, records]),
    );
  }
}

/** Replaces a gauge's series. The largest values keep their names. */
function setCapped(
  gauge: Gauge,
  label: string,
  limit: number,
  combine: (a: number, b: number) => number,
  entries: [string, number][],
): void {
  const cap = new LabelCap(limit);
  const values = new Map<string, number>();
  for (const [text, value] of entries.sort((left, right) => right[1] - left[1])) {
    const name = cap.of(text);
    values.set(name, combine(values.get(name) ?? 0, value));
  }
  gauge.reset();
  for (const [name, value] of values) gauge.set({ [label]: name }, value);
}
