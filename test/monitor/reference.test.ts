import { readFileSync } from "node:fs";
import { Registry } from "prom-client";
import { test } from "vitest";
import { parse } from "yaml";
import { CAPS, declareMetrics } from "../../src/monitor/metrics.js";
import { reviewRegistry } from "../../src/monitor/review-metrics.js";
import { ShadowMetrics } from "../../src/monitor/shadow-metrics.js";
import { expectGenerated } from "../support/generated.js";
import { markdownTable } from "../support/markdown.js";

const code = (name) => `\`${name}\``;

function metricTable(registry) {
  const rows = registry
    .getMetricsAsArray()
    .map(({ name, type, labelNames, help }) => [code(name), type, labelNames.map(code).join(", "), help]);
  return markdownTable(["Metric", "Type", "Labels", "Meaning"], rows);
}

test("the metrics page lists the series, caps and alerts that there are", async () => {
  const service = new Registry();
  declareMetrics(service, () => {});
  new ShadowMetrics(service);
  const nothing = { reviewed: 0, wrong: 0 };
  const { groups } = parse(readFileSync(new URL("../../deploy/prometheus/alerts.rules.yml", import.meta.url), "utf8"));
  const alerts = groups
    .flatMap((group) => group.rules)
    .map((rule) => [
      code(rule.alert),
      rule.labels.severity,
      rule.annotations.summary,
      rule.for,
      rule.annotations.action,
    ]);
  const caps = [
    ["`class`", CAPS.classes, "the largest in training"],
    ["`true_class`, `given_class`", CAPS.matrixClasses, "the largest in training"],
    ["`class` of a new class", CAPS.newClasses, "the most frequent"],
    ["`annotator`", CAPS.annotators, "the first seen"],
    ["`feature`", CAPS.features, "the first columns"],
    ["`member`", CAPS.members, "the first seen, over all reloads"],
  ];
  await expectGenerated("metrics.md", {
    service: metricTable(service),
    review: metricTable(reviewRegistry({ flagged: nothing, passed: nothing, answers: {} })),
    caps: markdownTable(
      ["Label", "Most values", "Which keep their names"],
      caps.map((row) => row.map(String)),
    ),
    alerts: markdownTable(["Alert", "Severity", "Fires when", "For", "What to do"], alerts),
  });
});
