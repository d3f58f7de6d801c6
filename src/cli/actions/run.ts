import { fromEvent } from "rxjs";
import { loadConfig } from "../../config/load.js";

export async function run(flags: { stopAtEnd?: boolean; json?: boolean }): Promise<void> {
  const stopping = new AbortController();
  for (const signal of ["SIGTERM", "SIGINT"]) process.once(signal, () => stopping.abort());
  // Unheard while the service starts, it would end the process.
  process.on("SIGHUP", () => {});
  const config = loadConfig(flags);
  const { runService } = await import("../../service/run.js");
  const { outcomes, shadow } = await runService(config, {
    signal: stopping.signal,
    stopAtEnd: flags.stopAtEnd,
    readConfig: () => loadConfig(flags),
    forcedReloads: fromEvent(process, "SIGHUP"),
  });
  const { summariseShadow } = await import("../../pipeline/shadow/summary.js");
  const { formatShadow } = await import("../../report/shadow-table.js");
  const summary = shadow && summariseShadow(shadow);
  if (flags.json) console.log(JSON.stringify({ ...outcomes, shadow: summary }, null, 2));
  else if (summary) console.error(formatShadow(summary));
}
