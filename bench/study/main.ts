/**
 * Runs the paper's study on a folder of its tables, and rewrites the comparison in docs/experiment.md. It goes ten
 * repeats at a time and rewrites the page after each ten, so it may be stopped at any point. Build first.
 *
 *   npx tsx bench/study/main.ts FOLDER --out STUDY [--repeats 100] [--minutes 90] [--label class]
 */
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { availableParallelism, cpus } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { openTable } from "../../src/data/table.js";
import { summariseStudy } from "../../src/experiment/analysis.js";
import { writeStudy } from "../../src/experiment/outputs.js";
import { runStudy } from "../../src/experiment/study.js";
import { compareWithPaper } from "./comparison.js";

const STEP = 10;
const PAGE = new URL("../../docs/experiment.md", import.meta.url);
const GENERATED = /(?<=<!-- comparison: start -->\n).*(?=<!-- comparison: end -->)/s;

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    out: { type: "string" },
    repeats: { type: "string", default: "100" },
    minutes: { type: "string", default: "90" },
    label: { type: "string", default: "class" },
  },
});
const [folder] = positionals;
const { out, label } = values;
if (!folder || !out) throw new Error("Give the folder of tables, and --out.");

const files = readdirSync(folder).filter((name) => name.endsWith(".csv"));
const tables = await Promise.all(files.sort().map((name) => openTable(join(folder, name), { reread: true })));
const minutes = () => performance.now() / 60_000;
let timing: string | undefined;

for (
  let repeats = 0, lastStep = 0;
  repeats < Number(values.repeats) && minutes() + lastStep < Number(values.minutes);
) {
  const started = minutes();
  repeats = Math.min(repeats + STEP, Number(values.repeats));
  const study = await runStudy(tables, { columns: { label }, out, repeats });
  const summary = summariseStudy(study);
  await writeStudy(study, summary, out);
  timing ??= study.resumedSplits === 0 ? describeTime(repeats) : "";
  const lead = `These figures are from ${repeats} repeats on ${tables.length} tables.${timing}`;
  const page = readFileSync(PAGE, "utf8");
  writeFileSync(
    PAGE,
    page.replace(GENERATED, () => `${lead}\n\n${compareWithPaper(study, summary)}\n`),
  );
  console.error(`${lead} ${minutes().toFixed(1)} minutes so far.`);
  lastStep = minutes() - started;
}

function describeTime(repeats: number): string {
  const { user, system } = process.cpuUsage();
  const machine = `${availableParallelism()} cores of ${cpus()[0].model}, Node ${process.versions.node}`;
  const cpuMinutes = (user + system) / 60e6;
  return ` The cleaning and the first ${repeats} repeats took ${minutes().toFixed(1)} minutes (${cpuMinutes.toFixed(1)} of CPU time) on ${machine}.`;
}
