import { spawn } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { expect, onTestFinished, test } from "vitest";
import { parse, stringify } from "yaml";
import { freePort } from "../../scripts/kafka/broker.js";
import { createRandom } from "../../src/core/random.js";
import { decodeVerdict } from "../../src/transport/codecs/verdict.js";
import { ENTRY, labelsieve, scratch } from "../support/cli.js";
import { BROKERS, createTopic, describeKafka } from "../support/kafka.js";
import { hasPrograms } from "../support/programs.js";

const path = scratch();
const deploy = (name) => fileURLToPath(new URL(`../../deploy/${name}`, import.meta.url));
const PATIENTLY = { timeout: 200_000, interval: 500 };
const random = createRandom("dashboard");

/** The label follows the size, but one in ten is wrong. */
function rows(count) {
  return Array.from({ length: count }, (_, at) => {
    const size = random();
    const label = size > 0.5 !== random() < 0.1 ? "large" : "small";
    return { size, weight: size + random(), shop: at % 2 ? "north" : "south", by: `annotator-${at % 3}`, label };
  });
}

const messagesOf = (objects, partitions = 1) =>
  objects.map((object, at) => ({ value: Buffer.from(JSON.stringify(object)), partition: at % partitions }));

function start(program, args) {
  const child = spawn(program, args.map(String), { stdio: ["ignore", "ignore", "inherit"] });
  onTestFinished(() => void child.kill("SIGKILL"));
}

/** With the rule files of deploy/. Gives a function that runs a query. */
async function startPrometheus(ports) {
  const settings = {
    global: { scrape_interval: "1s", evaluation_interval: "1s" },
    rule_files: [deploy("prometheus/*.rules.yml")],
    scrape_configs: [
      { job_name: "labelsieve", static_configs: [{ targets: ports.map((port) => `127.0.0.1:${port}`) }] },
    ],
  };
  writeFileSync(path("prometheus.yml"), stringify(settings));
  const address = `127.0.0.1:${await freePort()}`;
  const places = [`--config.file=${path("prometheus.yml")}`, `--storage.tsdb.path=${path("series")}`];
  start("prometheus", [...places, `--web.listen-address=${address}`, "--log.level=error"]);
  return async (query) => {
    const answer = await (await fetch(`http://${address}/api/v1/query?${new URLSearchParams({ query })}`)).json();
    expect(answer.error, query).toBeUndefined();
    return answer.data.result.map(({ value }) => Number(value[1]));
  };
}

function dashboardQueries() {
  return JSON.parse(readFileSync(deploy("grafana/labelsieve.json"), "utf8"))
    .panels.flatMap(({ targets = [] }) => targets)
    .map(({ expr }) => expr.replaceAll("$job", "labelsieve").replaceAll("$__rate_interval", "5m"));
}

function seriesInAlerts() {
  const { groups } = parse(readFileSync(deploy("prometheus/alerts.rules.yml"), "utf8"));
  return groups.flatMap(({ rules }) =>
    rules.flatMap(({ expr }) => expr.match(/labelsieve[_:][\w:]+(\{.*?\})?/g) ?? []),
  );
}

describeKafka("a real Prometheus that scrapes the service", () => {
  test.runIf(hasPrograms("The dashboard test", "prometheus"))(
    "has data for every dashboard query and every alert",
    { timeout: 600_000 },
    async () => {
      writeFileSync(
        path("history.jsonl"),
        rows(600)
          .map((row) => JSON.stringify(row))
          .join("\n"),
      );
      const trained = labelsieve([
        "train",
        path("history.jsonl"),
        "--label",
        "label",
        "--annotator",
        "by",
        "--out",
        path("pool"),
      ]);
      expect(trained.status, trained.stderr).toBe(0);

      const topic = await createTopic({ partitions: 2 });
      const ports = [await freePort(), await freePort()];
      const common = [`--brokers=${BROKERS}`, `--topic=${topic.name}`, "--log-level=error"];
      const shadow = ["--arm=majority", "--noise=ncar:0.1", "--review-sample=20%"];
      start(process.execPath, [
        ENTRY,
        "run",
        ...common,
        ...shadow,
        "--pool",
        path("pool"),
        "--workers=2",
        "--metrics-port",
        ports[0],
      ]);
      const query = await startPrometheus(ports);
      const counted = () => query("sum(labelsieve_records_total)");

      // A rate needs a scrape from before the records, and one for each series that they bring.
      await expect.poll(counted, PATIENTLY).toEqual([0]);
      for (const total of [1000, 2000]) {
        await topic.write(messagesOf([...rows(999), { size: 1 }], 2));
        await expect.poll(counted, PATIENTLY).toEqual([total]);
      }

      const verdicts = [...(await topic.output("flagged").read()), ...(await topic.output("review").read())].map(
        ({ value }) => decodeVerdict(value),
      );
      const answers = await createTopic({ name: `${topic.name}.answers` });
      await answers.write(
        messagesOf(verdicts.map(({ id, outcome }) => ({ sieve_id: id, sieve_wrong: outcome === "flagged" }))),
      );
      start(process.execPath, [ENTRY, "review", "--follow", ...common, "--metrics-port", ports[1]]);

      const queries = [...dashboardQueries(), ...seriesInAlerts()];
      expect(queries.length).toBeGreaterThan(50);
      const withoutData = async () => {
        const results = await Promise.all(queries.map(query));
        return queries.filter((_, at) => !results[at].some(Number.isFinite));
      };
      await expect.poll(withoutData, PATIENTLY).toEqual([]);
      await expect.poll(() => query("labelsieve:lag_records:sum"), PATIENTLY).toEqual([0]);
      expect(await query('sum(labelsieve_records_total{outcome="flagged"})')).toEqual([
        verdicts.filter(({ outcome }) => outcome === "flagged").length,
      ]);
      expect((await query("labelsieve:noise_ratio:rate15m"))[0]).toBeCloseTo(0.1, 1);
      expect(await query("ALERTS{alertstate='firing'}")).toEqual([]);
    },
  );
});
