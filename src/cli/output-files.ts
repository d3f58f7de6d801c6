import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { InputError } from "../core/errors.js";
import { createAtomicFile, refuseOverwrite } from "../data/atomic-file.js";

/** Finds out before minutes of training, not after, that an output cannot be written or would replace another file. */
export async function checkOutputs(outputs: (string | undefined)[], inputs: (string | undefined)[]): Promise<void> {
  const paths = outputs.filter((path) => path !== undefined);
  if (new Set(paths.map((path) => resolve(path))).size < paths.length) {
    throw new InputError(`Two outputs would both be written to ${paths[0]}. Give each its own file.`);
  }
  for (const path of paths) {
    if (path === "-") throw new InputError("This output cannot go to standard output. Name a file to write.");
    refuseOverwrite(path, inputs);
    if (!existsSync(path)) await (await createAtomicFile(path)).discard();
  }
}
