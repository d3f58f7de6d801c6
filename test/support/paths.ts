import { fileURLToPath } from "node:url";

export const ROOT = fileURLToPath(new URL("../../", import.meta.url));
/** The built command. */
export const ENTRY = fileURLToPath(new URL("../../dist/cli/main.js", import.meta.url));
