import type { Records } from "../batch.js";
import { foldName } from "../cells/text.js";
import { createVocabulary } from "../cells/vocabulary.js";
import { type Column, type Encoding, widthOf } from "../encoding.js";

/**
 * The columns that repeat the label, and would vouch for its every error: those whose values pair off exactly with
 * the classes, and those that spell the label itself in nearly every row. A strong predictor is neither.
 */
export function findLabelCopies(encoding: Encoding, records: Records): Column[] {
  let at = 0;
  return encoding.columns.filter((column) => {
    const feature = at;
    at += widthOf([column]);
    if (column.kind === "vector") return false;
    return (
      pairsWithClasses(records, feature, encoding.classes.length) || spellsLabel(column, feature, encoding, records)
    );
  });
}

function pairsWithClasses({ rows, x, labels, levels }: Records, feature: number, classCount: number): boolean {
  const valueOfClass = new Map<number, number>();
  let paired = 0;
  for (let row = 0; row < rows; row++) {
    const value = x[row * levels.length + feature];
    if (labels[row] < 0 || Number.isNaN(value)) continue;
    if ((valueOfClass.get(labels[row]) ?? value) !== value) return false;
    valueOfClass.set(labels[row], value);
    paired++;
  }
  return paired > rows / 2 && new Set(valueOfClass.values()).size === classCount;
}

/** Any flag may agree with a 0/1 or yes/no label, so such a column must also be named after the label. */
function spellsLabel(column: Column, feature: number, { label, classes }: Encoding, records: Records): boolean {
  const isNamedAfterLabel = foldName(column.name)
    .split(/[^\p{L}\d]+/u)
    .includes(foldName(label));
  const areGeneric = classes.every((name) => /^([-+\d.]+|true|false|yes|no|.)$/i.test(name));
  if (!isNamedAfterLabel && (areGeneric || column.kind !== "category")) return false;
  const codeOf = createVocabulary(classes);
  const classOfLevel = column.kind === "category" ? column.levels.map(codeOf) : undefined;
  const agreeing = new Float64Array(classes.length);
  const counts = new Float64Array(classes.length);
  for (let row = 0; row < records.rows; row++) {
    const given = records.labels[row];
    const value = records.x[row * records.levels.length + feature];
    if (given < 0) continue;
    counts[given]++;
    if (classOfLevel ? classOfLevel[value] === given : value === Number(classes[given])) agreeing[given]++;
  }
  return agreeing.reduce((sum, count, code) => sum + count / Math.max(1, counts[code]), 0) >= 0.98 * classes.length;
}
