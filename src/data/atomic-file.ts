import { randomBytes } from "node:crypto";
import { fstatSync, realpathSync, rmSync, type Stats, statSync } from "node:fs";
import { type FileHandle, open, rename } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { InputError, messageOf } from "../core/errors.js";

/** Refuses an output that is one of the inputs, by any path or link. "-" is standard input, or standard output. */
export function refuseOverwrite(out: string | undefined, inputs: readonly (string | undefined)[]): void {
  const target = statusOf(out ?? "-", 1);
  if (target?.isDirectory()) throw new InputError(`${out} is a folder. Name a file to write.`);
  if (!target?.isFile()) return;
  for (const input of inputs) {
    const source = input === undefined ? undefined : statusOf(input, 0);
    if (source?.ino === target.ino && source.dev === target.dev) {
      throw new InputError(`The output would overwrite the input ${input}. Write to another file.`);
    }
  }
}

function statusOf(path: string, standardStream: number): Stats | undefined {
  try {
    return path === "-" ? fstatSync(standardStream) : statSync(path);
  } catch {
    return undefined;
  }
}

/** A file that appears whole or not at all. */
export interface AtomicFile {
  write(bytes: Uint8Array | string): Promise<void>;
  commit(): Promise<void>;
  discard(): Promise<void>;
}

/** Writes beside the target, then renames. A device or a named pipe is written directly. */
export async function createAtomicFile(path: string): Promise<AtomicFile> {
  const existing = statusOf(path, 1);
  const isDirect = existing !== undefined && !existing.isFile();
  const target = existing?.isFile() ? realpathSync(path) : path;
  const draft = join(dirname(target), `.${basename(target).slice(0, 100)}.${randomBytes(4).toString("hex")}.tmp`);
  const handle: FileHandle = await open(isDirect ? path : draft, isDirect ? "w" : "wx", existing?.mode).catch(
    (error) => {
      const cause = error.code === "ENOENT" ? `there is no folder ${dirname(path)}` : messageOf(error);
      throw new InputError(`Cannot write ${path}: ${cause}.`);
    },
  );
  const forget = isDirect ? () => {} : removeOnExit(draft);
  return {
    write: (bytes) => handle.writeFile(bytes),
    async commit() {
      if (!isDirect) await handle.datasync();
      await handle.close();
      if (!isDirect) await rename(draft, target);
      forget();
    },
    async discard() {
      await handle.close();
      rmSync(draft, { force: true });
      forget();
    },
  };
}

export async function writeFileAtomically(path: string, bytes: Uint8Array | string): Promise<void> {
  const file = await createAtomicFile(path);
  try {
    await file.write(bytes);
    await file.commit();
  } catch (error) {
    await file.discard();
    throw error;
  }
}

const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;
const drafts = new Set<string>();

function removeDrafts(): void {
  for (const draft of drafts) rmSync(draft, { force: true });
}

/** Ends the process as the signal would have, unless the program handles that signal itself. */
function onSignal(signal: NodeJS.Signals): void {
  if (process.listenerCount(signal) > 1) return;
  removeDrafts();
  process.off(signal, onSignal).kill(process.pid, signal);
}

/** Returns the function that calls it off. */
function removeOnExit(draft: string): () => void {
  const listen = (method: "on" | "off") => {
    process[method]("exit", removeDrafts);
    for (const signal of SIGNALS) process[method](signal, onSignal);
  };
  if (drafts.size === 0) listen("on");
  drafts.add(draft);
  return () => {
    if (drafts.delete(draft) && drafts.size === 0) listen("off");
  };
}
