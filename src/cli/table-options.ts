import { type Command, InvalidArgumentError, Option } from "commander";
import { collect } from "./repeated.js";

/** Adds the options of `ReadOptions`, under the same names. */
export function addReadOptions(command: Command): Command {
  const options = [
    new Option("--input-format <format>", "the input's format").choices(["csv", "jsonl", "json", "parquet", "arff"]),
    new Option("--delimiter <character>", 'what separates cells, such as ";" or tab').argParser(parseDelimiter),
    new Option("--decimal <mark>", "the decimal mark").choices([".", ","]),
    new Option("--dates <order>", "whether 01/02/2024 has the day or the month first").choices(["dmy", "mdy"]),
    new Option("--header-line <number>", "the line that names the columns").argParser(parseLine),
    new Option("--encoding <name>", "the text encoding if not UTF-8, such as windows-1252 or utf-16le"),
  ];
  for (const option of options) command.addOption(option.helpGroup("Reading (detected unless given):"));
  return command;
}

/** Adds the options of `ColumnOptions`, under the same names. */
export function addColumnOptions(command: Command): Command {
  return command
    .requiredOption("--label <column>", "the column that holds the label")
    .option("--ignore <columns>", "columns that are not features, with commas between them", collect)
    .option("--use <columns>", "features to keep although they look like ids, free text or the label", collect)
    .option("--id <column>", "the column that identifies a row")
    .option("--group <column>", "rows that share its value never vouch for each other")
    .option("--annotator <column>", "the column that says who gave the label")
    .option("--exact-labels", "labels that differ by case or spaces are different classes, and NA or ? is a class");
}

function parseDelimiter(text: string): string {
  if (text === "tab" || text === "\\t") return "\t";
  if (/^[\t !#-~]$/.test(text)) return text;
  throw new InvalidArgumentError('Give one ASCII character, or "tab".');
}

function parseLine(text: string): number {
  if (/^[1-9]\d{0,5}$/.test(text)) return Number(text);
  throw new InvalidArgumentError("Give a line number, from 1.");
}
