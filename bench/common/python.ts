/** The Python that runs the peers, and what it has already worked out. */
import { execFile } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { InputError } from "../../src/core/errors.js";
import { once } from "./once.js";

const CACHE = fileURLToPath(new URL("../../.cache/bench", import.meta.url));
const REQUIREMENTS = peerFile("requirements.txt");
const VENV = join(CACHE, `venv-${digestOf([readFileSync(REQUIREMENTS)])}`);
const run = promisify(execFile);

export const PYTHON = process.env.BENCH_PYTHON ?? join(VENV, "bin", "python");

/** Some hosts set these, which holds OpenBLAS to slower kernels than the processor has. */
export const PEER_ENVIRONMENT = { ...process.env, OPENBLAS_CORETYPE: undefined, OPENBLAS_L2_SIZE: undefined };

export function peerFile(name: string): string {
  return fileURLToPath(new URL(`../peers/${name}`, import.meta.url));
}

/** Installs the peers if need be, and names their versions. Await it before any use of `PYTHON`. */
export const peerVersions = once(async () => {
  try {
    if (!process.env.BENCH_PYTHON) await install();
    return (await run(PYTHON, [peerFile("versions.py")])).stdout.trim();
  } catch (error) {
    const advice = "They need Python 3.11 or later, or BENCH_PYTHON naming one that has bench/peers/requirements.txt.";
    throw new InputError(`The peers are not ready. ${advice}\n${(error as Error).message}`);
  }
});

async function install(): Promise<void> {
  const mark = join(VENV, "installed");
  if (existsSync(mark)) return;
  console.error(`Installing the peers in ${VENV}`);
  await run("python3", ["-m", "venv", VENV]);
  await run(PYTHON, ["-m", "pip", "install", "--quiet", "--requirement", REQUIREMENTS]);
  writeFileSync(mark, "");
}

/**
 * Runs `SCRIPT WORDS… INPUTS… OUTPUT` and gives OUTPUT's path. It is kept for later runs, until the script, the peers'
 * models, their versions or the bytes of an input change. Never use it for a timing.
 */
export async function cachedPeer(script: string, words: string[], inputs: string[]): Promise<string> {
  const sources = [peerFile(script), peerFile("models.py"), ...inputs].map((path) => readFileSync(path));
  const output = join(CACHE, `${script.replace(".py", "")}-${digestOf([await peerVersions(), ...words, ...sources])}`);
  if (existsSync(output)) return output;
  mkdirSync(CACHE, { recursive: true });
  console.error(`Running ${script} on ${basename(dirname(inputs[0]))}. Later runs reuse the result.`);
  const unfinished = `${output}.${process.pid}`;
  await run(PYTHON, [peerFile(script), ...words, ...inputs, unfinished], { env: PEER_ENVIRONMENT });
  renameSync(unfinished, output);
  return output;
}

function digestOf(parts: (string | Buffer)[]): string {
  const hash = createHash("sha256");
  for (const part of parts) hash.update(part).update("\0");
  return hash.digest("hex").slice(0, 16);
}
