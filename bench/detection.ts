/** How well labelsieve finds wrong labels. The method is in docs/detection.md. */
import { Command } from "commander";
import { wholeNumber } from "../src/cli/whole-number.js";
import { runJobs } from "./common/jobs.js";
import { adaptation } from "./detection/adaptation.js";
import { cleanlab } from "./detection/cleanlab.js";
import { downstream } from "./detection/downstream.js";
import { rules } from "./detection/rules.js";
import { MOST_ROWS } from "./detection/trials.js";

const command = new Command("npm run bench:detection --")
  .description("Adds wrong labels to your tables, and grades how they are found.")
  .option("--rows <count>", `the most rows to take from a table (default: ${MOST_ROWS})`, wholeNumber());

await runJobs(command, { cleanlab, downstream, rules, adaptation }, new URL("../docs/detection.md", import.meta.url));
