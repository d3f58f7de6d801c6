import type { Command } from "commander";
import { loadPool } from "../../pool/file.js";
import { profileNotices } from "../../report/notices.js";
import { summarisePool } from "../../report/pool-summary.js";
import { formatPool } from "../../report/pool-text.js";
import { notice, printJson } from "../../report/terminal.js";

export function define(command: Command): void {
  command
    .argument("<pool>", "a pool file written by train")
    .option("--json", "print the description as JSON")
    .addHelpText("after", "\nExample:\n  labelsieve inspect orders.pool")
    .action(async (path: string, flags: { json?: boolean }) => {
      const pool = await loadPool(path);
      const summary = summarisePool(pool);
      const notices = profileNotices(pool);
      for (const text of notices) notice(text);
      if (flags.json) printJson({ ...summary, notices });
      else console.log(formatPool(summary));
    });
}
