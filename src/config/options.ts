import { type Command, Option } from "commander";
import { describe, nameOf } from "./names.js";
import { CONNECTION_SECTIONS, type Key, reviewing, SERVICE_SECTIONS } from "./settings.js";

/** The flags of `run`. */
export function addConfigOptions(command: Command): Command {
  return addOptions(command, { ...CONNECTION_SECTIONS, ...SERVICE_SECTIONS });
}

/** The flags of the other commands that talk to Kafka. */
export function addConnectionOptions(command: Command): Command {
  return addOptions(command, CONNECTION_SECTIONS);
}

export function addReviewOptions(command: Command): Command {
  return addOptions(command, { ...CONNECTION_SECTIONS, "Shared with run": reviewing });
}

function addOptions(command: Command, sections: Record<string, object>): Command {
  command.option(
    "--config <file>",
    "A YAML file of settings. Each flag is also a key there, and a LABELSIEVE_ variable",
  );
  for (const [title, section] of Object.entries(sections)) {
    for (const key of Object.keys(section) as Key[]) {
      command.addOption(optionFor(key).helpGroup(`${title}:`));
      const isSwitch = describe(key).placeholder === undefined;
      if (isSwitch) command.addOption(new Option(`--no-${nameOf(key)}`, "The opposite").helpGroup(`${title}:`));
    }
  }
  return command;
}

/** Defaults stay out of commander, or they would win over the other sources. */
function optionFor(key: Key): Option {
  const { help, placeholder, accepts, fallback, separator, isSecret } = describe(key);
  const notes = [placeholder === "choice" && accepts, fallback && `default: ${fallback}`];
  const said = notes.some(Boolean) ? `${help} (${notes.filter(Boolean).join("; ")})` : help;
  const option = new Option(placeholder ? `--${nameOf(key)} <${placeholder}>` : `--${nameOf(key)}`, said);
  if (separator) option.argParser((value, earlier: string[] = []) => [...earlier, value]);
  // A secret has a hidden flag so that we refuse it: commander's "unknown option" would print the value.
  return option.hideHelp(isSecret === true);
}
