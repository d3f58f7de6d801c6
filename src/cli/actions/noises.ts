import { describeNoise, listNoises, listParts, type NoiseFilter } from "../../noise/describe.js";
import { formatNoise, formatNoiseList, formatParts } from "../../report/noise-text.js";
import { printJson } from "../../report/terminal.js";

interface Flags extends Omit<NoiseFilter, "groups"> {
  group?: string[];
  parts?: boolean;
  json?: boolean;
}

export function run(model: string | undefined, flags: Flags): void {
  const show = <Value>(value: Value, format: (value: Value) => string) =>
    flags.json ? printJson(value) : console.log(format(value));
  if (model !== undefined) show(describeNoise(model), formatNoise);
  else if (flags.parts) show(listParts(), formatParts);
  else show(listNoises({ ...flags, groups: flags.group }), formatNoiseList);
}
