/** labelsieve's speed beside its peers'. The method is in docs/benchmarks.md. */
import { Command } from "commander";
import { wholeNumber } from "../src/cli/whole-number.js";
import { runJobs } from "./common/jobs.js";
import { commands } from "./speed/commands.js";
import { exact } from "./speed/exact.js";
import { audit, filter } from "./speed/files.js";
import { capacity, kafka, latency } from "./speed/kafka.js";
import { mljs } from "./speed/mljs.js";
import { scale } from "./speed/scale.js";
import { scoring } from "./speed/scoring.js";

const command = new Command("npm run bench --")
  .description("Times each job beside its best peer, and says whether its goals hold.")
  .option("--rounds <count>", "times to run each contender (default: as the job has time for)", wholeNumber());

const jobs = { scoring, exact, mljs, filter, audit, scale, commands, kafka, capacity, latency };
await runJobs(command, jobs, new URL("../docs/benchmarks.md", import.meta.url));
