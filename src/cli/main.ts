#!/usr/bin/env node
import { createRequire } from "node:module";
import { Command, CommanderError } from "commander";
import { InputError, messageOf } from "../core/errors.js";

/**
 * Each has a file in `commands/` that exports `define(command)`, for its options and help, and one in `actions/` that
 * exports `run`. Only the one called is loaded, and its action only once the arguments are accepted.
 */
const COMMANDS: Record<string, string> = {
  demo: "See it work on a bundled table",
  train: "Fit and calibrate a pool from a labelled table",
  inspect: "Describe a pool",
  run: "Filter a Kafka topic",
  filter: "Filter a file or standard input",
  audit: "Find wrong labels in a table, with no pool",
  review: "Measure precision and recall from reviewers' answers",
  produce: "Load a table into Kafka",
  export: "Save a topic as a table",
  inject: "Add noise to a table",
  noises: "List or explain the noise models",
  experiment: "Run the ensemble-filter study on tables",
};

async function main(args: string[]): Promise<void> {
  const program = new Command("labelsieve")
    .description("Finds wrong labels in a Kafka stream or a table.")
    .version(createRequire(import.meta.url)("../../package.json").version)
    .exitOverride();
  const called = args[0] === "help" ? args[1] : args[0];
  for (const [name, summary] of Object.entries(COMMANDS)) {
    const command = program.command(name).summary(summary).description(summary);
    if (name !== called) continue;
    (await import(`./commands/${name}.js`)).define(command);
    command.action(async (...given) => (await import(`./actions/${name}.js`)).run(...given));
  }
  await program.parseAsync(args, { from: "user" });
}

function fail(error: unknown): void {
  const showsStack = process.env.LABELSIEVE_DEBUG && error instanceof Error;
  console.error(`labelsieve: ${showsStack ? error.stack : messageOf(error)}`);
  process.exitCode = error instanceof InputError ? 2 : 1;
}

// A reader that has seen enough, as `head` does, is no failure. Commands that write much notice it and stop early.
for (const stream of [process.stdout, process.stderr]) {
  stream.on("error", (error: NodeJS.ErrnoException) => {
    if (error.code === "EPIPE") return;
    // The command may be about to report the same failure.
    process.once("beforeExit", () => process.exitCode || fail(error));
  });
}

try {
  await main(process.argv.slice(2));
} catch (error) {
  if (error instanceof CommanderError) process.exitCode = error.exitCode === 0 ? 0 : 2;
  else fail(error);
}
