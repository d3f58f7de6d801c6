import { type Command, Option } from "commander";
import { InputError } from "../core/errors.js";
import type { ImportSpec } from "../pool/imported/spec.js";

const HELP_GROUP = "Pretrained members (each import takes the options that follow it):";

/** Adds the options that build the flag `imports`, a list of `ImportSpec`. */
export function addImportOptions(command: Command): Command {
  const imports: ImportSpec[] = [];
  const add = (flags: string, help: string, act: (value: string, latest: () => ImportSpec) => void) => {
    const option = new Option(flags, help).helpGroup(HELP_GROUP);
    const latest = () => {
      if (imports.length === 0) throw new InputError(`${option.long} must follow --import or --import-field.`);
      return imports[imports.length - 1];
    };
    command.addOption(option).on(`option:${option.name()}`, (value) => act(value, latest));
  };
  const append = (key: "columns" | "classes" | "trainedOn") => (value: string, latest: () => ImportSpec) => {
    latest()[key] = [...(latest()[key] ?? []), value];
  };
  const set = (key: "unseen" | "trusted") => (_: string, latest: () => ImportSpec) => {
    latest()[key] = true;
  };
  add("--import <model>", "an ONNX classifier, or the JSON of ml-random-forest or ml-knn", (path) =>
    imports.push({ path }),
  );
  add("--import-field <column>", "class probabilities that each record carries", (field) => imports.push({ field }));
  add(
    "--trained-on <file>",
    "a table of the rows that it learnt from; it is weighed on the others",
    append("trainedOn"),
  );
  add("--unseen", "it learnt from no row of this table", set("unseen"));
  add("--model-columns <columns>", "the columns that it reads, in its order, with commas", append("columns"));
  add("--model-classes <names>", "this table's names for its classes, in its order, with commas", append("classes"));
  add("--trust-model", "accept it although it seems to know the labels by heart", set("trusted"));
  return command.setOptionValue("imports", imports);
}

/** The files that imports read, which no output may replace. */
export function importedFiles(imports: ImportSpec[] = []): string[] {
  return imports.flatMap((spec) => [...("path" in spec ? [spec.path] : []), ...(spec.trainedOn ?? [])]);
}
