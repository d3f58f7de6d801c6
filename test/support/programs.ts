import { spawnSync } from "node:child_process";

/** For `describe.runIf`. If a program is missing it says so in one line, and with CI=true it fails. */
export function hasPrograms(purpose, ...programs) {
  const missing = programs.filter((program) => spawnSync(program, ["--version"]).error);
  if (missing.length === 0) return true;
  const message = `${purpose} needs ${missing.join(" and ")}.`;
  if (process.env.CI === "true") throw new Error(message);
  console.warn(`Skipped: ${message}`);
  return false;
}
