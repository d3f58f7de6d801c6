import { join } from "node:path";
import { writeFileAtomically } from "../data/atomic-file.js";
import { defuseFormula } from "../data/cells/text.js";
import type { Row } from "../data/chunk.js";
import { studyPage } from "../report/html/study-page.js";
import { saveRows } from "../transport/rows.js";
import type { StudySummary } from "./analysis.js";
import type { Study } from "./study.js";

export const OUTPUT_FILES = { results: "results.csv", summary: "summary.json", report: "report.html" };

export async function writeStudy(study: Study, summary: StudySummary, folder: string): Promise<void> {
  await saveRows(join(folder, OUTPUT_FILES.results), resultRows(study));
  await writeFileAtomically(join(folder, OUTPUT_FILES.summary), `${JSON.stringify(summary)}\n`);
  await writeFileAtomically(join(folder, OUTPUT_FILES.report), studyPage(summary));
}

function resultRows({ cells, rules }: Study): Row[] {
  return cells.flatMap(({ dataset, imbalance, level, ratio, grades }) =>
    grades.map(({ precision, recall, f1 }, rule) => ({
      dataset: defuseFormula(dataset),
      imbalance,
      level: level.toLocaleString("en-US", { minimumFractionDigits: 2, maximumFractionDigits: 12 }),
      ratio,
      rule: rules[rule],
      precision: precision.toFixed(6),
      recall: recall.toFixed(6),
      f1: f1.toFixed(6),
    })),
  );
}
