import { type Command, Option } from "commander";
import { GROUPS, TAXONOMY } from "../../noise/legends.js";

const legend = (meanings: Record<string, string>) =>
  Object.entries(meanings)
    .map(([code, meaning]) => `  ${code.padEnd(5)} ${meaning}`)
    .join("\n");

const HELP = `
Taxonomy:
${legend(TAXONOMY)}

Groups, for labels (L) and attributes (A):
${legend(GROUPS)}

Examples:
  labelsieve noises --taxonomy NNAR --group borderline
  labelsieve noises gau_bor_ln`;

export function define(command: Command): void {
  const codes = (text: string, earlier: string[] = []) => [...earlier, ...text.split(",")];
  command
    .argument("[model]", "an id, an alias or SELECTION+DISRUPTION to explain")
    .addOption(new Option("--type <type>", "only models that change this").choices(["label", "attribute", "combined"]))
    .option("--taxonomy <codes>", "only models of all these classes, such as NAR,DAR", codes)
    .option("--group <groups>", "only models in any of these groups, by code or name", codes)
    .option("--parts", "list the selections and disruptions, from which you can compose a model")
    .option("--json", "print JSON")
    .addHelpText("after", HELP);
}
