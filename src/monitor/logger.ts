import { type DestinationStream, type Logger, pino } from "pino";
import { SECRET_KEYS } from "../config/names.js";
import type { Config } from "../config/settings.js";

export type { Logger };

/** One JSON object a line, on standard error. Writes are synchronous, so a crash or a worker's exit loses none. */
export function createLogger(level: Config["logLevel"], destination?: DestinationStream): Logger {
  return pino(
    {
      level,
      base: undefined,
      timestamp: pino.stdTimeFunctions.isoTime,
      formatters: { level: (name) => ({ level: name }) },
      redact: SECRET_KEYS.flatMap((key) => [key, `*.${key}`]),
    },
    destination ?? pino.destination({ fd: 2, sync: true }),
  );
}
