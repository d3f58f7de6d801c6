import { spawnSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { Command } from "commander";
import { describe, expect, test } from "vitest";
import { parse } from "yaml";
import { loadConfig } from "../../src/config/load.js";
import { addConfigOptions } from "../../src/config/options.js";
import { hasPrograms } from "../support/programs.js";

const root = (name) => fileURLToPath(new URL(`../../${name}`, import.meta.url));
const text = (name) => readFileSync(root(name), "utf8");
const yaml = (name) => parse(text(`deploy/${name}`), { merge: true });
const imageEnvironment = Object.fromEntries(
  /^ENV (.*)/m
    .exec(text("Dockerfile"))[1]
    .split(" ")
    .map((pair) => pair.split("=")),
);

describe.runIf(hasPrograms("Checking the Prometheus files", "promtool"))("promtool", () => {
  test.each([
    ["check", "config", "prometheus.yml"],
    ["test", "rules", "rules.test.yml"],
  ])("%s %s passes", (...args) => {
    const { status, stdout, stderr } = spawnSync("promtool", args, {
      cwd: root("deploy/prometheus"),
      encoding: "utf8",
    });
    expect(status, stdout + stderr).toBe(0);
  });
});

test("every alert fires in some rule test", () => {
  const firing = yaml("prometheus/rules.test.yml")
    .tests.flatMap((each) => each.promql_expr_test)
    .flatMap(({ expr, exp_samples }) => (exp_samples.length > 0 && /alertname="(\w+)"/.exec(expr)?.[1]) || []);
  const alerts = yaml("prometheus/alerts.rules.yml").groups.flatMap(({ rules }) => rules.map(({ alert }) => alert));
  expect(new Set(firing)).toEqual(new Set(alerts));
});

test("the Compose service's settings load, and serve metrics where Prometheus looks", () => {
  const { command, environment } = yaml("compose.yaml").services.labelsieve;
  const flags = addConfigOptions(new Command().exitOverride()).parse(command.slice(1), { from: "user" }).opts();
  const [{ names, port }] = yaml("prometheus/prometheus.yml").scrape_configs[0].dns_sd_configs;
  expect(names).toEqual(["labelsieve"]);
  expect(loadConfig(flags, { ...imageEnvironment, ...environment })).toMatchObject({
    metricsHost: "0.0.0.0",
    metricsPort: port,
  });
});

test("the Kubernetes settings load, and serve where the probes look", () => {
  const config = loadConfig({ config: root("deploy/kubernetes/labelsieve.yaml") }, imageEnvironment);
  const [{ ports, volumeMounts }] = yaml("kubernetes/deployment.yaml").spec.template.spec.containers;
  expect(ports).toEqual([{ name: "metrics", containerPort: config.metricsPort }]);
  expect(volumeMounts.some(({ mountPath }) => config.pool.startsWith(`${mountPath}/`))).toBe(true);
});

test("what the Dockerfile copies exists and is let through, and it takes all that the package ships", () => {
  const copied = [...text("Dockerfile").matchAll(/^COPY (?!--from)(.*) \S+$/gm)].flatMap(([, names]) =>
    names.split(" "),
  );
  const allowed = [...text(".dockerignore").matchAll(/^!(.*)/gm)].map(([, name]) => name);
  expect(new Set(copied)).toEqual(new Set(allowed));
  expect(copied.filter((name) => !existsSync(root(name)))).toEqual([]);
  const shipped = JSON.parse(text("package.json")).files.filter((name) => !/^(dist|docs)\b|\.md$/.test(name));
  expect(copied).toEqual(expect.arrayContaining(shipped));
});
