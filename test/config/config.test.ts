import { mkdirSync, writeFileSync } from "node:fs";
import { Command } from "commander";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { tlsOptions } from "../../src/config/credentials.js";
import { loadConfig, loadConnection } from "../../src/config/load.js";
import { describe as describeSetting, KEYS, nameOf } from "../../src/config/names.js";
import { addConfigOptions } from "../../src/config/options.js";
import { InputError } from "../../src/core/errors.js";
import { scratch } from "../support/cli.js";

const path = scratch();
const NEEDED = { brokers: "kafka:9092", topic: "labels", pool: "model.pool" };
const parse = (line) => addConfigOptions(new Command().exitOverride()).parse(line.split(" "), { from: "user" }).opts();
const file = (name, content) => {
  writeFileSync(path(name), content);
  return path(name);
};
const fromYaml = (content, environment = {}) => loadConfig({ config: file("settings.yaml", content) }, environment);

function refusal(action) {
  try {
    action();
  } catch (error) {
    expect(error).toBeInstanceOf(InputError);
    return error.message;
  }
  throw new Error("Nothing was refused.");
}

test("three settings are enough, and the result can cross to a worker", () => {
  const config = loadConfig(NEEDED, {});
  expect(config).toMatchObject({
    brokers: ["kafka:9092"],
    rule: "auto",
    mode: "filter",
    format: "json",
    groupId: "labelsieve-labels",
    cleanTopic: "labels.clean",
    flaggedTopic: "labels.flagged",
    deadTopic: "labels.dead",
    metricsHost: "127.0.0.1",
    sessionTimeout: 30_000,
    arm: [],
    tls: false,
  });
  expect(structuredClone(config)).toEqual(config);
});

test("a flag beats the environment, and that beats the file", () => {
  const config = file("ranks.yaml", "brokers: a:1\ntopic: t\npool: p\nworkers: 2\nmode: tag\nseed: 5\ntls: true\n");
  const environment = { LABELSIEVE_CONFIG: config, LABELSIEVE_WORKERS: "3", LABELSIEVE_SEED: "6", LABELSIEVE_MODE: "" };
  expect(loadConfig(parse("--workers 4 --no-tls"), environment)).toMatchObject({
    workers: 4,
    seed: 6,
    mode: "tag",
    tls: false,
  });
});

test("lists come from repeated flags, one variable or a sequence", () => {
  const expected = { brokers: ["a:1", "[::1]:2"], arm: ["votes:fraud=9,*=6", "majority"] };
  const flags = parse("--topic t --pool p --brokers a:1,[::1]:2 --arm votes:fraud=9,*=6 --arm majority");
  expect(loadConfig(flags, {})).toMatchObject(expected);
  const environment = { LABELSIEVE_BROKERS: "a:1, [::1]:2", LABELSIEVE_ARM: "votes:fraud=9,*=6; majority" };
  expect(loadConfig({ topic: "t", pool: "p" }, environment)).toMatchObject(expected);
  expect(fromYaml('topic: t\npool: p\nbrokers: [a:1, "[::1]:2"]\narm:\n- votes:fraud=9,*=6\n- majority')).toMatchObject(
    expected,
  );
});

test("shadow mode never joins the production group", () => {
  const [production, shadow] = ["filter", "shadow"].map((mode) => loadConfig({ ...NEEDED, groupId: "g", mode }, {}));
  expect([production.groupId, shadow.groupId]).toEqual(["g", "g.shadow"]);
  expect(shadow.stateTopic).not.toBe(production.stateTopic);
});

test("the other commands take the same file, and need no pool", () => {
  const config = file("shared.yaml", "brokers: a:1\ntopic: t\nrule: majority\nregistry: http://registry:8081");
  const connection = loadConnection({ config, seed: 4 }, {});
  expect(connection).toMatchObject({ topic: "t", format: "avro", framing: "registry" });
  expect(connection).not.toHaveProperty("rule");
});

test.each([
  [{ mode: "drop" }, 'mode (--mode) is "drop". It accepts filter, tag, shadow.'],
  [{ workers: "0" }, 'workers (--workers) is "0". It accepts a whole number from 1 to 256.'],
  [{ sessionTimeout: "30000" }, /session-timeout .* is "30000". It accepts a duration with its unit/],
  [{ reviewSample: "5" }, /review-sample .* is "5". It accepts a share/],
  [{ brokers: "kafka" }, /brokers .* is "kafka". It accepts host:port/],
  [{ brokers: "kafka:99999" }, /brokers .* is "kafka:99999". It accepts host:port, or several with commas between.$/],
  [{ rule: "majorty" }, /rule .* is "majorty".*Did you mean "majority"/],
  [{ topic: undefined, pool: undefined }, /topic is missing. Give --topic, LABELSIEVE_TOPIC.*\npool is missing/],
  [{ cleanTopic: "labels" }, /clean-topic is "labels", and so is topic/],
  [{ topic: "t".repeat(249) }, /clean-topic .* too long/],
  [{ tlsCert: "client.pem" }, /tls-cert needs tls-key/],
  [{ saslUsername: "sieve" }, /sasl-username needs sasl-mechanism/],
  [{ saslMechanism: "PLAIN", saslUsername: "sieve" }, /needs LABELSIEVE_SASL_PASSWORD or sasl-password-file/],
  [{ format: "avro", framing: "registry" }, /needs registry/],
  [{ config: "absent.yaml" }, /config: cannot read "absent.yaml"/],
])("a mistake names the key, the value and what is accepted: %j", (flags, message) => {
  expect(refusal(() => loadConfig({ ...NEEDED, ...flags }, {}))).toMatch(message);
});

test("a mistyped variable is refused, but not those that Kubernetes adds", () => {
  expect(refusal(() => loadConfig(NEEDED, { LABELSIEVE_WORKER: "2" }))).toContain('Did you mean "LABELSIEVE_WORKERS"');
  const links = { LABELSIEVE_PORT: "tcp://10.0.0.1:9464", LABELSIEVE_SERVICE_HOST: "10.0.0.1", LABELSIEVE_DEBUG: "1" };
  expect(loadConfig(NEEDED, links)).toEqual(loadConfig(NEEDED, {}));
});

describe("secrets", () => {
  const login = { ...NEEDED, saslMechanism: "plain", saslUsername: "sieve" };

  test("come from the environment or a file, and the stronger source wins", () => {
    const environment = { LABELSIEVE_SASL_PASSWORD: " spaced " };
    expect(loadConfig(login, environment).saslPassword).toBe(" spaced ");
    expect(loadConfig({ ...login, saslPasswordFile: file("password", "filed\r\n") }, environment).saslPassword).toBe(
      "filed",
    );
    expect(
      loadConfig({ ...login, config: file("s.yaml", "sasl-password-file: password") }, environment).saslPassword,
    ).toBe(" spaced ");
  });

  test.each([
    () => loadConfig(parse("--sasl-password=hunter2"), {}),
    () => fromYaml("sasl:\n  password: hunter2"),
    () => fromYaml("sasl-password: hunter2: x"),
    () => fromYaml("sasl-password: *hunter2"),
    () => fromYaml("sasl-password:hunter2"),
    () => fromYaml("sasl-pasword: hunter2"),
    () => fromYaml("{sasl-password:hunter2}"),
    () => loadConfig({ ...NEEDED, registry: "https://sieve:hunter2@registry" }, {}),
    () => loadConfig({ ...NEEDED, registry: 'https://sieve:"hunter2@registry' }, {}),
    () => loadConfig({ ...NEEDED, brokers: ["a:1", "sieve:hunter2@kafka:9092"] }, {}),
    () => loadConfig(login, { LABELSIEVE_SASL_PASSWORD: "hunter2", LABELSIEVE_SASL_PASSWORD_FILE: "x" }),
  ])("are never repeated in a refusal (%#)", (action) => {
    expect(refusal(action)).not.toContain("hunter2");
  });

  test("a certificate turns TLS on, and must be PEM", () => {
    const config = loadConfig({ ...NEEDED, tlsCa: file("ca.pem", "no certificate") }, {});
    expect(refusal(() => tlsOptions(config))).toMatch(/tls-ca: .* is not a PEM file/);
    expect(tlsOptions(loadConfig(NEEDED, {}))).toBe(false);
  });
});

describe("the file", () => {
  const CLEAN =
    "brokers: kafka:9092\ntopic: 007\npool: model.pool\ngroup-id: no\nrule: votes:70%\ntls: true\nmetrics-port: 9000\n";

  test("keeps values as written, and finds paths beside itself", () => {
    expect(fromYaml(CLEAN)).toMatchObject({
      topic: "007",
      groupId: "no",
      rule: "votes:70%",
      pool: path("model.pool"),
      metricsPort: 9000,
    });
    mkdirSync(path("deeper"));
    expect(loadConfig({ config: file("deeper/s.yaml", CLEAN) }, {}).pool).toBe(path("deeper/model.pool"));
  });

  test.each([
    ["a byte-order mark and CRLF", `\ufeff${CLEAN.replaceAll("\n", "\r\n")}`],
    ["comments, blank lines and a document marker", `# ours\n---\n${CLEAN.replaceAll("\n", "  # note\n\n")}`],
    ["indentation and trailing spaces", CLEAN.replace(/^(.+)$/gm, "  $1 \t")],
    ["quotes", CLEAN.replace(/: (.+)/g, ': "$1"')],
    ["other spellings of keys", CLEAN.replace("group-id", "groupId").replace("metrics-port", "METRICS_PORT")],
    ["nested keys", CLEAN.replace("metrics-port:", "metrics:\n  port:").replace("group-id", "group.id")],
    ["yes for true, and keys left empty", `${CLEAN.replace("true", "Yes")}from:\nregistry: ~\narm: []`],
    [
      "JSON",
      JSON.stringify(
        {
          brokers: ["kafka:9092"],
          topic: "007",
          pool: "model.pool",
          groupId: "no",
          rule: "votes:70%",
          tls: true,
          metricsPort: 9000,
          from: null,
        },
        null,
        "\t",
      ),
    ],
  ])("may have %s", (_, text) => {
    expect(fromYaml(text)).toEqual(fromYaml(CLEAN));
  });

  test.each([
    [Buffer.from(`\ufeff${CLEAN}`, "utf16le"), /not UTF-8 text. Save it as UTF-8/],
    [`${CLEAN}wokers: 2`, /line 8: "wokers" is not a setting. Did you mean "workers"/],
    [`${CLEAN}workers: two`, /workers \(.*line 8\) is "two"/],
    [`${CLEAN}topic: other`, /line 8: not valid YAML: Map keys must be unique/],
    [`${CLEAN}groupId: other`, /group-id is set twice: .*line 4 and .*line 8/],
    [`${CLEAN}sasl:\n\tusername: x`, /line 9: not valid YAML: Tabs/],
    [`${CLEAN}mode: [tag, shadow]`, /mode .* is \["tag","shadow"\]/],
    [`${CLEAN}arm: [votes:a=9,*=6]`, /line 8: .*quotes/],
    [`${CLEAN}client-id: “ours”`, /client-id .*curly quotes/],
    [`${CLEAN}mode:\u00a0tag`, /line 8 has a no-break space/],
    ["- brokers\n- topic", /must hold settings/],
  ])("is refused with the place and the cause (%#)", (text, message) => {
    expect(refusal(() => fromYaml(text))).toMatch(message);
  });

  test("gives settings or an InputError, whatever it holds", () => {
    const piece = fc.oneof(
      fc.constantFrom(
        ...KEYS.map(nameOf),
        ": ",
        "\n",
        "\n  ",
        "- ",
        "&a ",
        "*a",
        "[",
        "]",
        "{",
        "}",
        "? ",
        "!!int ",
        "1",
      ),
      fc.string({ maxLength: 3 }),
    );
    fc.assert(
      fc.property(fc.array(piece, { maxLength: 12 }), (pieces) => {
        try {
          fromYaml(CLEAN + pieces.join(""));
        } catch (error) {
          expect(error).toBeInstanceOf(InputError);
        }
      }),
      { seed: 1, numRuns: 400 },
    );
  });
});

test("--help lists every setting but the secrets", () => {
  const help = addConfigOptions(new Command()).helpInformation();
  for (const key of KEYS) expect(help.includes(`--${nameOf(key)} `), key).toBe(!describeSetting(key).isSecret);
});
