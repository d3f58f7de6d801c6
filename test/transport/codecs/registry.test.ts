import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import avro from "avsc";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { InputError } from "../../../src/core/errors.js";
import { prefixFor } from "../../../src/transport/codecs/framing.js";
import { decodeVerdict } from "../../../src/transport/codecs/verdict.js";
import { scratch } from "../../support/cli.js";
import { hasPrograms } from "../../support/programs.js";
import { serveAnswers, startApicurio } from "../../support/registry.js";
import { codecFor, confluent, decoded, messageOf, PAYMENT, record, schemaFile, VERDICT } from "./support.js";

const path = scratch();
const framed = (id, schema, value, options?) =>
  Buffer.concat([prefixFor(id), avro.Type.forSchema(schema, options).toBuffer(value)]);

describe.runIf(hasPrograms("The test with Apicurio Registry", "java", "mvn"))("Apicurio Registry", () => {
  let apicurio: Awaited<ReturnType<typeof startApicurio>>;
  beforeAll(async () => {
    apicurio = await startApicurio();
  });
  afterAll(() => apicurio?.stop());

  async function ask(route, body?) {
    const headers = { "content-type": "application/vnd.schemaregistry.v1+json" };
    const response = await fetch(`${apicurio.url}/${route}`, {
      method: body ? "POST" : "GET",
      headers,
      body: JSON.stringify(body),
    });
    expect(response.status).toBe(200);
    return response.json();
  }
  const register = async (subject, schema, more = {}) =>
    (await ask(`subjects/${subject}/versions`, { schema: JSON.stringify(schema), ...more })).id;

  test("one batch may mix versions of a schema with values that name none", async () => {
    const first = record({ size: "int", label: "string" });
    const second = record({ label: "string", source: "string", size: "double" });
    const ids = [await register("mixed-value", first), await register("mixed-value", second)];
    const records = await decoded(codecFor({ registry: apicurio.url }), [
      framed(ids[0], first, { size: 1, label: "ok" }),
      framed(ids[1], second, { size: 2.5, label: "fraud", source: "web" }),
      framed(99_999, first, { size: 1, label: "ok" }),
      framed(ids[0], first, { size: 1, label: "ok" }).subarray(5),
      Buffer.concat([framed(ids[0], first, { size: 1, label: "ok" }), Buffer.alloc(2)]),
      messageOf(confluent.inHeader),
      null,
    ]);
    expect(records.reasons).toEqual(["none", "none", ...Array(4).fill("undecodable"), "tombstone"]);
    expect([...records.x.subarray(0, 2), ...records.labels.subarray(0, 2)]).toEqual([1, 2.5, 1, 0]);
    expect([...records.details.values()].slice(0, 4)).toEqual(
      ["no schema 99999", "set framing to bare", "padded", `no schema ${confluent.inHeader.guid}`].map((hint) =>
        expect.stringContaining(hint),
      ),
    );
  });

  test("a renamed field is found through the alias in avro-schema", async () => {
    const old = record({ weight: "float", label: "string" });
    const wanted = record({ size: "double", label: "string" });
    wanted.fields[0].aliases = ["weight"];
    const codec = codecFor({ registry: apicurio.url, avroSchema: schemaFile(path("wanted.avsc"), wanted) });
    const { x } = await decoded(codec, [framed(await register("renamed-value", old), old, { weight: 4, label: "ok" })]);
    expect(x[0]).toBe(4);
  });

  test("references are followed", async () => {
    const inner = record({ size: "double" }, "shop.Inner");
    await register("inner", inner);
    const references = [{ name: "shop.Inner", subject: "inner", version: 1 }];
    const id = await register("outer-value", record({ inner: "shop.Inner", label: "string" }), { references });
    const row = { inner: { size: 3 }, label: "ok" };
    const value = framed(id, record({ inner, label: "string" }), row);
    expect(await codecFor({ registry: apicurio.url }).readObject({ value })).toEqual(row);
  });

  test("the verdict schema is registered once, and a stock decoder reads verdicts with it", async () => {
    const writers = [];
    for (const _ of [1, 2]) writers.push(await codecFor({ registry: apicurio.url }).verdictWriter("labels.flagged"));
    expect(await ask("subjects/labels.flagged-value/versions")).toEqual([1]);
    const value = writers[1](VERDICT);
    const { schema } = await ask(`schemas/ids/${value.readInt32BE(1)}`);
    expect(avro.Type.forSchema(JSON.parse(schema)).fromBuffer(value.subarray(5))).toMatchObject(VERDICT);
  });

  test("a table's rows go in under an inferred schema and come back", async () => {
    const rows = [{ "fixed acidity": 7.4, label: "ok" }];
    const write = await codecFor({ registry: apicurio.url }).recordWriter("wine", () => [rows]);
    expect(await codecFor({ registry: apicurio.url }).readObject({ value: write(rows[0]) })).toEqual(rows[0]);
  });
});

describe("a server built from the REST specification", () => {
  const SCHEMA = [200, { schema: confluent.schema }];
  const UNKNOWN = [404, { error_code: 40403, message: "Schema not found" }];
  const payment = messageOf(confluent.prefixed);
  const forEver = () => ({ signal: new AbortController().signal });

  test("Python's framing is read, in a prefix or a header, and written byte for byte", async () => {
    const routes = {
      [`/schemas/ids/${confluent.prefixed.id}`]: SCHEMA,
      [`/schemas/guids/${confluent.inHeader.guid}`]: SCHEMA,
      "/subjects/prefixed-value/versions": [200, { id: confluent.prefixed.id }],
      "/subjects/flagged-value": [200, { id: confluent.verdict.id }],
    };
    const registry = await serveAnswers(({ url }) => routes[url] ?? UNKNOWN);
    const codec = codecFor({ registry, avroSchema: schemaFile(path("payment.avsc"), confluent.schema) });
    const inHeader = messageOf(confluent.inHeader);
    expect([await codec.readObject(payment), await codec.readObject(inHeader)]).toEqual([PAYMENT, PAYMENT]);
    expect((await codec.recordWriter("prefixed", () => []))(PAYMENT)).toEqual(payment.value);
    const write = await codec.verdictWriter("flagged");
    expect(write(VERDICT)).toEqual(messageOf(confluent.verdict).value);
    const carried = write({ ...VERDICT, value: inHeader.value, schemaHeader: inHeader.headers.__value_schema_id });
    expect(await codec.readOriginal(decodeVerdict(carried))).toEqual(PAYMENT);
  });

  test.each([
    ["a server error", () => [500, { error_code: 50001 }]],
    ["a proxy's 404", () => [404, "<html>Not found</html>"]],
    ["a login page", () => [200, "<html>Log in</html>"]],
    ["an expired login", () => [401, { error_code: 401 }]],
    ["a dropped connection", (request) => void request.socket.destroy()],
    ["silence", () => undefined],
  ])("%s is retried and rejects nothing, and the schema is then cached", async (_, fail) => {
    let requests = 0;
    let errors = 0;
    const registry = await serveAnswers((request) => (requests++ === 0 ? fail(request) : SCHEMA));
    const codec = codecFor({ registry, requestTimeout: "1s" }, { ...forEver(), onRegistryError: () => errors++ });
    expect((await decoded(codec, [payment, payment])).reasons).toEqual(["none", "none"]);
    expect(errors).toBeGreaterThan(0);
    const asked = requests;
    await decoded(codec, [payment]);
    expect(requests).toBe(asked);
  });

  test("stopping the service ends the retries with an error, not with a rejection", async () => {
    const stop = new AbortController();
    const registry = await serveAnswers(() => [503, ""]);
    const codec = codecFor({ registry }, { signal: stop.signal, onRegistryError: () => stop.abort() });
    await expect(decoded(codec, [payment])).rejects.toThrow(/abort/);
  });

  test("an id that was unknown is asked for again in the next batch", async () => {
    const answers = [UNKNOWN, SCHEMA];
    const codec = codecFor({ registry: await serveAnswers(() => answers.shift()) }, forEver());
    expect((await decoded(codec, [payment, payment])).reasons).toEqual(["undecodable", "undecodable"]);
    expect((await decoded(codec, [payment])).reasons).toEqual(["none"]);
  });

  test("a Protobuf schema rejects its records, and says so", async () => {
    const registry = await serveAnswers(() => [200, { schema: 'syntax = "proto3";', schemaType: "PROTOBUF" }]);
    expect((await decoded(codecFor({ registry }), [payment])).details.get(0)).toContain("its type is PROTOBUF");
  });

  test("an incompatible verdict schema is refused at once", async () => {
    const incompatible = [409, { error_code: 409, message: "Schema being registered is incompatible" }];
    const registry = await serveAnswers(({ url }) => (url.endsWith("/versions") ? incompatible : UNKNOWN));
    await expect(codecFor({ registry }, forEver()).verdictWriter("flagged")).rejects.toThrow(/409.*incompatible/);
  });

  test("basic authentication works, and a wrong password is named but not shown", async () => {
    const expected = `Basic ${Buffer.from("sieve:right:pass").toString("base64")}`;
    const registry = await serveAnswers(({ headers }) => (headers.authorization === expected ? SCHEMA : [401, ""]));
    const readAs = (password) =>
      codecFor({ registry, registryUsername: "sieve" }, {}, { LABELSIEVE_REGISTRY_PASSWORD: password }).readObject(
        payment,
      );
    expect(await readAs("right:pass")).toEqual(PAYMENT);
    const error = await readAs("hunter2").catch((thrown) => thrown);
    expect(error).toBeInstanceOf(InputError);
    expect(error.message).toMatch(/401.*registry-username/);
    expect(error.message).not.toContain("hunter2");
  });

  test("a renewed token file is picked up", async () => {
    writeFileSync(path("token"), "stale\n");
    const registry = await serveAnswers(({ headers }) =>
      headers.authorization === "Bearer fresh" ? SCHEMA : [401, ""],
    );
    const onRegistryError = () => writeFileSync(path("token"), "fresh\n");
    const codec = codecFor({ registry, registryTokenFile: path("token") }, { ...forEver(), onRegistryError });
    expect(await codec.readObject(payment)).toEqual(PAYMENT);
  });

  test.runIf(hasPrograms("The registry's TLS test", "openssl"))(
    "a private authority is trusted only when named",
    async () => {
      const subject = ["-subj", "/CN=registry", "-addext", "subjectAltName=IP:127.0.0.1"];
      const files = ["-keyout", path("key.pem"), "-out", path("cert.pem")];
      execFileSync("openssl", ["req", "-x509", "-newkey", "rsa:2048", "-nodes", ...subject, ...files], {
        stdio: "ignore",
      });
      const registry = await serveAnswers(() => SCHEMA, {
        key: readFileSync(path("key.pem")),
        cert: readFileSync(path("cert.pem")),
      });
      expect(await codecFor({ registry, registryCa: path("cert.pem") }).readObject(payment)).toEqual(PAYMENT);
      await expect(codecFor({ registry }).readObject(payment)).rejects.toThrow(/self.signed certificate/);
    },
  );
});
