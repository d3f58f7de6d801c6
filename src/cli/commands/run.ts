import type { Command } from "commander";
import { addConfigOptions } from "../../config/options.js";

export function define(command: Command): void {
  command
    .option("--stop-at-end", "stop once all that the topic holds now is judged")
    .option("--json", "on stopping, print the counts and the shadow test as JSON");
  addConfigOptions(command).addHelpText(
    "after",
    `
Example:
  labelsieve run --pool model.pool --brokers 127.0.0.1:9092 --topic wines

Read its outputs with isolation.level=read_committed. SIGTERM stops it cleanly; SIGHUP reloads the pool and rule.`,
  );
}
