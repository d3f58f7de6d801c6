import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, mkdtempSync, renameSync } from "node:fs";
import { createServer } from "node:http";
import { createServer as createTlsServer } from "node:https";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import { onTestFinished } from "vitest";

const VERSION = "2.3.1.Final";
const NAME = `apicurio-registry-app-${VERSION}`;
const FOLDER = join(process.env.XDG_CACHE_HOME ?? join(homedir(), ".cache"), "labelsieve", NAME);

function fetchApicurio() {
  mkdirSync(dirname(FOLDER), { recursive: true });
  const partial = mkdtempSync(`${FOLDER}-partial-`);
  const artifact = `-Dartifact=io.apicurio:apicurio-registry-app:${VERSION}:tar.gz:all`;
  const goal = "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:unpack";
  execFileSync("mvn", ["-q", "-B", goal, artifact, "-DoutputDirectory=."], { cwd: partial });
  renameSync(partial, FOLDER);
}

/** A real Apicurio Registry from Maven Central, in memory, on loopback. `url` is its Confluent-compatible API. */
export async function startApicurio() {
  if (!existsSync(FOLDER)) fetchApicurio();
  const options = ["-Xmx400m", "-XX:TieredStopAtLevel=1", "-Dquarkus.http.host=127.0.0.1", "-Dquarkus.http.port=0"];
  const java = spawn("java", [...options, "-jar", join(FOLDER, `${NAME}-runner.jar`)], {
    stdio: ["ignore", "pipe", "inherit"],
  });
  const address = await new Promise((resolve, reject) => {
    createInterface(java.stdout).on("line", (line) => {
      const [, listening] = /Listening on: (http:\S+)/.exec(line) ?? [];
      if (listening) resolve(listening);
    });
    java.once("exit", () => reject(new Error("Apicurio stopped while starting.")));
  });
  return { url: `${address}/apis/ccompat/v6`, stop: () => java.kill("SIGKILL") };
}

/**
 * A server for one test, for what Apicurio cannot show: outages, logins and GUIDs.
 * `answer(request, body)` gives [status, JSON or text], or nothing to leave the request to itself.
 */
export async function serveAnswers(answer, tls?) {
  const handle = async (request, response) => {
    const [status, body] = (await answer(request, await text(request))) ?? [];
    if (status) response.writeHead(status).end(typeof body === "string" ? body : JSON.stringify(body));
  };
  const server = (tls ? createTlsServer(tls, handle) : createServer(handle)).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => server.close().closeAllConnections());
  return `${tls ? "https" : "http"}://127.0.0.1:${server.address().port}`;
}
