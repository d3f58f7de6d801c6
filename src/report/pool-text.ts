import type { Column } from "../data/encoding.js";
import type { MemberSkill } from "../pool/types.js";
import { counted, listed, NO_FIGURE, percent, whole } from "./numbers.js";
import type { PoolSummary } from "./pool-summary.js";
import { paragraphs, safeText, titledTable } from "./terminal.js";

/** With more classes than this, the vote table names the hardest-hit class instead of giving each a column. */
const CLASS_COLUMNS = 6;

/** What `train` prints. */
export function formatTraining(summary: PoolSummary): string {
  return paragraphs(headline(summary), formatMembers(summary), noiseLine(summary));
}

/** What `inspect` prints. */
export function formatPool(summary: PoolSummary): string {
  return paragraphs(
    headline(summary),
    titledTable(
      "Features",
      ["column", "kind", ""],
      summary.features.map((column) => [column.name, column.kind, columnDetail(column)]),
    ),
    titledTable(
      "Classes",
      ["label", "rows", "share", "estimated wrong", ""],
      summary.classes.map(({ name, rows, rare, noiseRate }) => [
        name,
        whole(rows),
        percent(rows / summary.rows),
        rare || !summary.hasSkill ? NO_FIGURE : percent(noiseRate),
        rare ? "too rare to judge" : "",
      ]),
    ),
    formatMembers(summary),
    noiseLine(summary),
    titledTable(
      "Commonest mistakes in the training labels, estimated",
      ["labelled", "probably", "rows"],
      summary.hasSkill ? summary.confusions.map(({ given, actual, rows }) => [given, actual, whole(rows)]) : [],
    ),
    formatVotes(summary),
  );
}

function formatMembers({ members, accuracy }: { members: MemberSkill[]; accuracy: number }): string {
  return titledTable(
    "Agreement with the labels of held-out rows",
    ["member", "accuracy"],
    [...members, { name: "all combined", accuracy }].map((member) => [member.name, percent(member.accuracy)]),
  );
}

function headline({ version, label, rows, features, classes }: PoolSummary): string {
  const sizes = [
    counted(rows, "row"),
    counted(features.length, "feature"),
    counted(classes.length, "class", "classes"),
  ];
  return `Pool ${version} judges "${safeText(label)}". Trained on ${sizes.join(", ")}.`;
}

function noiseLine({ hasSkill, noiseRate, rows }: PoolSummary): string {
  if (!hasSkill) return "With no skill, the pool cannot estimate how many training labels are wrong.";
  return `An estimated ${percent(noiseRate)} of the training labels are wrong (${counted(noiseRate * rows, "row")}).`;
}

function columnDetail(column: Column): string {
  if (column.kind === "vector") return counted(column.length, "number");
  return column.kind === "category" ? listed(column.levels, 3) : "";
}

function formatVotes({ votes, classes, rows }: PoolSummary): string {
  const isWide = classes.length > CLASS_COLUMNS;
  const classCells = (byClass: number[]): string[] => {
    const shares = byClass.map((flagged, code) => flagged / Math.max(1, classes[code].rows));
    if (!isWide) return shares.map((share) => percent(share));
    const most = Math.max(...shares);
    return [most > 0 ? `${classes[shares.indexOf(most)].name} (${percent(most)})` : ""];
  };
  return titledTable(
    "What each vote threshold would flag in the training data",
    ["rule", "rows", "share", ...(isWide ? ["hardest-hit class"] : classes.map(({ name }) => `of ${name}`))],
    votes.map(({ threshold, flagged, byClass }) => [
      `votes:${threshold}`,
      whole(flagged),
      percent(flagged / rows),
      ...classCells(byClass),
    ]),
  );
}
