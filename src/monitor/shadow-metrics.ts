import { Counter, type Registry } from "prom-client";
import { armTrials, injectionCounts } from "../pipeline/shadow/summary.js";
import { ANCHOR_PARTS, addTallies, type ShadowTally, TRIAL_KINDS } from "../pipeline/shadow/tally.js";
import type { Logger } from "./logger.js";

/** A test with more series of trials than this exports only its results from injection. */
const MOST_TRIAL_SERIES = 50_000;

type Series = [labels: Record<string, string>, value: number];

function* everyArm(tally: ShadowTally) {
  for (const [scenarioIndex, scenario] of tally.plan.scenarios.entries()) {
    for (const [armIndex, arm] of tally.plan.arms.entries()) {
      const role = armIndex === 0 ? "production" : "challenger";
      yield { arm, scenario, role, trials: armTrials(tally, scenarioIndex, armIndex) };
    }
  }
}

function* resultSeries(tally: ShadowTally): Iterable<Series> {
  for (const { arm, scenario, trials } of everyArm(tally)) {
    for (const [result, count] of Object.entries(injectionCounts(trials))) yield [{ arm, scenario, result }, count];
  }
}

/** Whether the counters that the estimated figures need are exported for this test. */
function exportsTrials(tally: ShadowTally): boolean {
  return 2 * tally.trials.length <= MOST_TRIAL_SERIES;
}

function* trialSeries(tally: ShadowTally): Iterable<Series> {
  if (!exportsTrials(tally)) return;
  const { id: test, classes } = tally.plan;
  for (const { trials, ...arm } of everyArm(tally)) {
    for (const [label, kinds] of trials.entries()) {
      for (const [kind, flagged] of kinds.entries()) {
        const labels = { test, ...arm, class: classes[label], kind: TRIAL_KINDS[kind] };
        for (const [by, count] of Object.entries(flagged)) yield [{ ...labels, flagged_by: by }, count];
      }
    }
  }
}

function* anchorSeries({ plan, anchors }: ShadowTally): Iterable<Series> {
  for (const [at, value] of anchors.entries()) {
    const [label, part] = [Math.floor(at / ANCHOR_PARTS.length), at % ANCHOR_PARTS.length];
    yield [{ test: plan.id, class: plan.classes[label], part: ANCHOR_PARTS[part] }, value];
  }
}

/** A shadow test's counters. Counting a batch is one addition of arrays; the series are laid out only when scraped. */
export class ShadowMetrics {
  /** All that has been counted of the test under way. */
  total?: ShadowTally;

  constructor(registry: Registry) {
    const declare = (
      name: string,
      help: string,
      labels: string,
      seriesOf: (tally: ShadowTally) => Iterable<Series>,
    ) => {
      const counter: Counter = new Counter({
        name,
        help,
        labelNames: labels.split(" "),
        registers: [registry],
        collect: () => {
          counter.reset();
          if (this.total) for (const series of seriesOf(this.total)) counter.inc(...series);
        },
      });
    };
    declare(
      "labelsieve_shadow_total",
      "Each arm's verdicts against the injected labels: tp, fp, fn or tn.",
      "arm scenario result",
      resultSeries,
    );
    declare(
      "labelsieve_shadow_trials_total",
      "Labels shown to an arm (injected, untouched or probe), by whether it, the production rule, both or neither flagged.",
      "test scenario arm role class kind flagged_by",
      trialSeries,
    );
    declare(
      "labelsieve_shadow_anchors_total",
      "Sums over the records for which the pool rules a class out, from which the real noise is estimated.",
      "test class part",
      anchorSeries,
    );
  }

  /** Starts a test with every series at zero, unless it is the one under way. Another pool or rule is another test. */
  use(empty: ShadowTally, logger?: Pick<Logger, "warn">): void {
    if (!exportsTrials(empty)) {
      const cause = `This shadow test needs more than ${MOST_TRIAL_SERIES} series`;
      logger?.warn(`${cause}, so Prometheus gets no estimated figures or verdicts. Use fewer arms or scenarios.`);
    }
    this.total = addTallies(this.total, empty);
  }

  /** Call once the batch is committed. A batch of an earlier test, from a partition yet to switch, is left out. */
  count(tally: ShadowTally): void {
    if (!this.total || this.total.plan.id === tally.plan.id) this.total = addTallies(this.total, tally);
  }
}
