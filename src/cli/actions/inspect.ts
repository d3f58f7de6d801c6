import { loadPool } from "../../pool/file.js";
import { profileNotices } from "../../report/notices.js";
import { summarisePool } from "../../report/pool-summary.js";
import { formatPool } from "../../report/pool-text.js";
import { notice, printJson } from "../../report/terminal.js";

export async function run(path: string, flags: { json?: boolean }): Promise<void> {
  const pool = await loadPool(path);
  const summary = summarisePool(pool);
  const notices = profileNotices(pool);
  for (const text of notices) notice(text);
  if (flags.json) printJson({ ...summary, notices });
  else console.log(formatPool(summary));
}
