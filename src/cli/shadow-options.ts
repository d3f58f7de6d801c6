import type { Command } from "commander";
import { DEFAULT_SCENARIO } from "../pipeline/shadow/default-scenario.js";
import type { ShadowOptions } from "../pipeline/shadow/plan.js";
import { collect } from "./repeated.js";
import { parseShare } from "./share.js";

/** As a command line or the configuration gives them: the challenger is a path. */
export type ShadowFlags = Omit<ShadowOptions, "challenger"> & { challenger?: string };

export function addShadowOptions(command: Command): Command {
  return command
    .optionsGroup("Shadow test:")
    .option("--arm <rule>", "a rule to compare with --rule, or challenger:RULE; may be repeated", collect)
    .option(
      "--noise <id:level>",
      `noise to test the rules under; may be repeated (default ${DEFAULT_SCENARIO})`,
      collect,
    )
    .option("--challenger <pool>", "another pool to compare with --pool")
    .option("--shadow-sample <share>", "the share of records to test on (default all)", parseShare)
    .option("--seed <seed>", "seeds the injected noise")
    .optionsGroup("Options:");
}
