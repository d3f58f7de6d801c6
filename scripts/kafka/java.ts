import { spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync, mkdirSync, mkdtempSync, readFileSync, renameSync, rmSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";

const POM = fileURLToPath(new URL("pom.xml", import.meta.url));
const CACHE = join(process.env.XDG_CACHE_HOME ?? join(homedir(), ".cache"), "labelsieve");
const JARS = join(CACHE, `kafka-${createHash("sha256").update(readFileSync(POM)).digest("hex").slice(0, 12)}`);

/** Starts sooner and compiles less, at some cost in top speed. */
export const QUICK_START = ["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"];

/** What must be installed before Kafka's programs can run here, if anything. */
export function missingProgram(): string | undefined {
  if (spawnSync("javac", ["-version"]).status !== 0) return "a JDK (Java 17 or later)";
  if (!existsSync(JARS) && spawnSync("mvn", ["-version"]).status !== 0) return "Maven";
  return undefined;
}

/** The first call fetches the jars from Maven Central. */
function kafkaClassPath(): string {
  if (!existsSync(JARS)) fetchJars();
  return join(JARS, "*");
}

/** The arguments of `java` that run one of Kafka's classes. */
export function javaArguments(main: string, args: string[], options = QUICK_START): string[] {
  const quiet = "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn";
  return ["-Xmx512m", quiet, ...options, "-cp", kafkaClassPath(), main, ...args];
}

function fetchJars(): void {
  console.error(`Fetching Apache Kafka from Maven Central into ${JARS}`);
  mkdirSync(dirname(JARS), { recursive: true });
  const partial = mkdtempSync(`${JARS}-partial-`);
  try {
    const goal = "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies";
    const maven = spawnSync("mvn", ["-q", "-B", "-f", POM, goal, `-DoutputDirectory=${partial}`], { encoding: "utf8" });
    if (maven.status !== 0) throw new Error(`Maven could not fetch Kafka:\n${maven.stdout}${maven.stderr}`);
    if (!existsSync(JARS)) renameSync(partial, JARS);
  } finally {
    rmSync(partial, { recursive: true, force: true });
  }
}
