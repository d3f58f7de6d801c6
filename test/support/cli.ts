import { spawnSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll } from "vitest";
import { ENTRY } from "./paths.js";

export { ENTRY };

/** Runs the built command to its end. */
export function labelsieve(args, options = {}) {
  return spawnSync(process.execPath, [ENTRY, ...args.map(String)], {
    encoding: "utf8",
    maxBuffer: 2 ** 28,
    ...options,
  });
}

/** Call at the top of a test file: gives paths in a folder that is removed after its tests. */
export function scratch() {
  const folder = mkdtempSync(join(tmpdir(), "labelsieve-"));
  afterAll(() => rmSync(folder, { recursive: true, force: true }));
  return (...names) => join(folder, ...names);
}
