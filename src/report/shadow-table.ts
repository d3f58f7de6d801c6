import type { Quality } from "../pipeline/shadow/comparison.js";
import type { ArmFigures, ArmSummary, ShadowSummary } from "../pipeline/shadow/summary.js";
import { counted, percent, signedPoints } from "./numbers.js";
import { paragraphs, titledTable } from "./terminal.js";

/** With more classes than this the table by class would bury the verdicts. The JSON summary always has it. */
const MOST_CLASSES_SHOWN = 10;

const QUALITY = ["precision", "recall", "F1"];
const INJECTION = [...QUALITY, "untouched labels flagged"];

function qualityCells({ precision, recall, f1 }: Quality): string[] {
  return [precision, recall, f1].map((share) => percent(share));
}

function injectionCells(figures: ArmFigures): string[] {
  return [...qualityCells(figures.fromInjection), percent(figures.untouchedFlagRate)];
}

function verdictCells({ versusProduction }: ArmSummary): string[] {
  if (!versusProduction) return ["", "", "", "in production"];
  const { difference, low, high, verdict } = versusProduction;
  return [...[difference, low, high].map(signedPoints), verdict];
}

function classTable(arms: ArmSummary[]): string {
  if (arms[0].classes.length > MOST_CLASSES_SHOWN) return "";
  const rows = arms[0].classes.flatMap(({ label }, at) =>
    arms.map(({ arm, classes }) => [label, arm, ...injectionCells(classes[at]), percent(classes[at].estimated.f1)]),
  );
  return titledTable("The same by the label shown", ["label", "rule", ...INJECTION, "estimated F1"], rows);
}

/** The tables of a shadow test, for a terminal. */
export function formatShadow(summary: ShadowSummary, { byClass = true } = {}): string {
  const { estimate, least, most } = summary.realNoise;
  const opening =
    `Shadow test on ${counted(summary.records, "record")}. An estimated ${percent(estimate)} of their labels ` +
    `(${percent(least)} to ${percent(most)}) were wrong before any injection.\n` +
    "Estimates and verdicts assume that those errors do not depend on the features.";
  const tables = summary.scenarios.flatMap(({ scenario, injected, arms }) => [
    titledTable(
      `Under ${scenario}, from injection (${counted(injected, "label")} changed; precision is a lower bound)`,
      ["rule", ...INJECTION],
      arms.map((arm) => [arm.arm, ...injectionCells(arm)]),
    ),
    byClass ? classTable(arms) : "",
    titledTable(
      `Under ${scenario}, estimated by the model (real errors count too; 95% interval, valid at every look)`,
      ["rule", ...QUALITY, "F1 difference", "from", "to", "verdict"],
      arms.map((arm) => [arm.arm, ...qualityCells(arm.estimated), ...verdictCells(arm)]),
    ),
  ]);
  return paragraphs(opening, ...tables);
}
