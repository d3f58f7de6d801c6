import { createHash } from "node:crypto";
import { appendFileSync, createReadStream } from "node:fs";
import { createInterface } from "node:readline";

const FORMAT = 1;

/**
 * Finished pieces of work, a JSON line each, so that a study can go on after an interruption. A piece is filed under a
 * hash of all that its result depends on: after a change of table or setting, old lines are simply not found.
 */
export class Journal {
  /** How many results came from the file. */
  reused = 0;

  private constructor(
    private readonly path: string,
    private readonly results: Map<string, unknown>,
  ) {}

  static async open(path: string): Promise<Journal> {
    // The line break keeps new lines apart from one that an interruption cut short.
    appendFileSync(path, "\n");
    const results = new Map<string, unknown>();
    for await (const line of createInterface({ input: createReadStream(path) })) {
      const entry = readEntry(line);
      if (entry?.format === FORMAT) results.set(entry.key, entry.result);
    }
    return new Journal(path, results);
  }

  find<Result>(inputs: unknown): Result | undefined {
    const result = this.results.get(keyOf(inputs)) as Result | undefined;
    if (result !== undefined) this.reused++;
    return result;
  }

  record(inputs: unknown, result: unknown): void {
    appendFileSync(this.path, `${JSON.stringify({ format: FORMAT, key: keyOf(inputs), result })}\n`);
  }
}

function keyOf(inputs: unknown): string {
  return createHash("sha256").update(JSON.stringify(inputs)).digest("base64url").slice(0, 22);
}

function readEntry(line: string): { format: number; key: string; result: unknown } | undefined {
  try {
    return JSON.parse(line);
  } catch {
    return undefined;
  }
}
