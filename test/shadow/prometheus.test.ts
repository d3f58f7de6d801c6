import { execFileSync, spawnSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { Registry } from "prom-client";
import { describe, expect, test } from "vitest";
import { parse } from "yaml";
import { ShadowMetrics } from "../../src/monitor/shadow-metrics.js";
import { summariseShadow } from "../../src/pipeline/shadow/summary.js";
import { addTallies, emptyTally } from "../../src/pipeline/shadow/tally.js";
import { createSieve } from "../../src/pipeline/sieve.js";
import { parseRule } from "../../src/rules/rule.js";
import { scratch } from "../support/cli.js";
import { ROOT } from "../support/paths.js";
import { hasPrograms } from "../support/programs.js";
import { blobs, flipped } from "../support/streams.js";
import { poolOf, tallyOf } from "./support.js";

const RULES = `${ROOT}deploy/prometheus/shadow.rules.yml`;
const path = scratch();

const shares = [0.6, 0.3, 0.1];
const sieve = await createSieve(await poolOf(blobs({ rows: 500, shares })), parseRule("votes:1"));
const options = { arm: ["auto", "votes:2", "budget:2%"], noise: ["ncar:0.05", "nar:a=0.3,*=0.05"] };
const replica = (seed) =>
  tallyOf(sieve, options, flipped(blobs({ rows: 3000, shares, seed }), 0.04 * seed), { lane: seed });
const tallies = [await replica(2), await replica(3)];

function registryOf(...counted) {
  const registry = new Registry();
  const metrics = new ShadowMetrics(registry);
  metrics.use(emptyTally(counted[0].plan));
  for (const tally of counted) metrics.count(tally);
  return registry;
}

const valuesOf = async (registry, name) => (await registry.getSingleMetric(name).get()).values;

/** Each figure of the terminal's table, as a selector of the recorded series and its value. */
function* figuresOf(summary) {
  const quality = (prefix, selector, figures) =>
    ["precision", "recall", "f1"].map((name) => [`${prefix}_${name}{${selector}}`, figures[name]]);
  for (const [name, value] of Object.entries(summary.realNoise)) yield [`real_noise:${name}`, value];
  for (const { scenario, arms } of summary.scenarios) {
    for (const { arm, fromInjection, untouchedFlagRate, estimated, classes, versusProduction } of arms) {
      const selector = `arm="${arm}",scenario="${scenario}"`;
      yield* [...quality("injected", selector, fromInjection), ...quality("estimated", selector, estimated)];
      yield [`untouched_flag_rate{${selector}}`, untouchedFlagRate];
      for (const { label, fromInjection } of classes) {
        yield* quality("class_injected", `${selector},class="${label}"`, fromInjection).filter(
          ([, value]) => value >= 0,
        );
      }
      if (!versusProduction) continue;
      const { difference, low, high, verdict } = versusProduction;
      const ends = { f1_difference: difference, f1_difference_low: low, f1_difference_high: high };
      for (const [name, value] of Object.entries(ends)) yield [`${name}{${selector}}`, value];
      yield [`verdict{${selector}}`, ["worse", "too early", "better"].indexOf(verdict) - 1];
    }
  }
}

test("the rules file holds the rules that its script writes", () => {
  const written = execFileSync(process.execPath, ["--import", "tsx", "scripts/shadow-rules.ts"], {
    cwd: ROOT,
    encoding: "utf8",
  });
  expect(parse(readFileSync(RULES, "utf8"))).toEqual(parse(written));
});

test("every result has a series before any record", async () => {
  const values = await valuesOf(registryOf(emptyTally(tallies[0].plan)), "labelsieve_shadow_total");
  expect(values.map(({ value }) => value)).toEqual(new Array(4 * 2 * 4).fill(0));
});

test("a batch of an earlier test is not added to the present one", async () => {
  const earlier = { ...tallies[1], plan: { ...tallies[1].plan, id: "earlier" } };
  expect(await registryOf(tallies[0], earlier).metrics()).toBe(await registryOf(tallies[0]).metrics());
});

test("a test too large for Prometheus still exports its results", async () => {
  const classes = Array.from({ length: 1000 }, (_, at) => String(at));
  const registry = registryOf(emptyTally({ ...tallies[0].plan, classes }));
  expect(await valuesOf(registry, "labelsieve_shadow_trials_total")).toEqual([]);
  expect(await valuesOf(registry, "labelsieve_shadow_total")).toHaveLength(32);
});

describe.runIf(hasPrograms("The test of the shadow rules", "promtool"))("promtool", () => {
  test("accepts the metrics", async () => {
    const input = await registryOf(tallies[0]).metrics();
    expect(spawnSync("promtool", ["check", "metrics"], { input, encoding: "utf8" })).toMatchObject({ status: 0 });
  });

  test("computes the terminal's table from two replicas' counters", async () => {
    const series = [];
    for (const [replica, tally] of tallies.entries()) {
      for (const [, name, labels, value] of (await registryOf(tally).metrics()).matchAll(/^(\w+)\{(.*)\} (.*)$/gm)) {
        series.push({ series: `${name}{job="j",instance="${replica}",${labels}}`, values: value });
      }
    }
    const summary = summariseShadow(tallies.reduce(addTallies, undefined));
    const verdicts = summary.scenarios.flatMap(({ arms }) => arms.map((arm) => arm.versusProduction?.verdict));
    expect(verdicts).toEqual(expect.arrayContaining(["better", "worse"]));
    const checks = [...figuresOf(summary)].map(([selector, value]) => ({
      expr: `count(abs(labelsieve:shadow_${selector} - ${value}) < 1e-9)`,
      exp_samples: [{ value: 1 }],
    }));
    const tests = [{ interval: "1m", input_series: series, promql_expr_test: checks }];
    writeFileSync(path("test.yml"), JSON.stringify({ rule_files: [RULES], tests }));
    const { status, stdout, stderr } = spawnSync("promtool", ["test", "rules", path("test.yml")], { encoding: "utf8" });
    expect(status, stdout + stderr).toBe(0);
  });
});
