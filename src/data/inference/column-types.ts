import { LIMITS } from "../../core/limits.js";
import { ambiguousDate, DAY, type DateOrder } from "../cells/dates.js";
import { foldValue, isGap, withoutZeroFraction } from "../cells/text.js";
import { byName } from "../cells/vocabulary.js";
import type { Column, Scaling } from "../encoding.js";
import type { ColumnSurvey, Extent } from "./column-survey.js";
import { groupSpellings, type Tally, totalCount } from "./tally.js";

const OTHER = "(other)";

/** A column as a feature, and why it had better not be one. With no `column` it cannot be one. */
export interface Choice {
  name: string;
  column?: Column;
  objection?: string;
}

export const CONSTANT = "constant";
const IDENTIFIER = "an id or row number";

/** A few stray words do not make a column of numbers categorical; a regular one among few numbers ("3+") does. */
export function kindOf(survey: ColumnSurvey): Column["kind"] {
  if (survey.isAllNumbers) return "number";
  const { numbers, others } = survey;
  const vectors = [...others.vectorLengths.values()].reduce((sum, count) => sum + count, 0);
  const filled = numbers.count + others.dates.count + vectors + others.words;
  if (vectors > filled / 2) return "vector";
  if (others.dates.count > 0.8 * filled) return "date";
  const isVaried = new Set(numbers.sample).size > 20;
  return numbers.count > (isVaried ? 0.5 : 0.98) * filled ? "number" : "category";
}

export function chooseNumber({ name, numbers }: ColumnSurvey, rows: number): Choice {
  if (numbers.count === 0) return { name, objection: "empty" };
  const column: Column = { kind: "number", name, ...scalingOf(numbers) };
  // Long ids that differ only in their last digits are all one double.
  if (hasIdName(name) && numbers.min > Number.MAX_SAFE_INTEGER) return { name, column, objection: IDENTIFIER };
  if (numbers.min === numbers.max && numbers.count >= rows) return { name, column, objection: CONSTANT };
  return { name, column, objection: isIdentifier(name, numbers, rows) ? IDENTIFIER : undefined };
}

/** Most columns need none. The offset is one of the column's own values, and the scale a power of two. */
function scalingOf({ min, max, sample }: Extent): Scaling {
  const nearest = min > 0 ? min : Math.max(0, -max);
  const span = max - min;
  const offset = span > 0 && nearest > (nearest > 2 ** 24 ? span : 4096 * span) ? sample[0] : 0;
  const scaling: Scaling = offset ? { offset } : {};
  if (Math.max(max, -min) < 1e15 && span > 1e-15) return scaling;
  const sizes = Float64Array.from(sample, (value) => Math.abs(value - offset)).filter((size) => size > 0);
  const typical = sizes.sort()[sizes.length >> 1];
  if (typical > 1e12 || typical < 1e-12) scaling.scale = 2 ** Math.min(1000, -Math.round(Math.log2(typical)));
  return scaling;
}

const ID_NAME = /(^|[^a-z])(id|uuid|guid|idx|row|rowid|rownum|rownames?|key|pk)$|^(index|level_0|no\.?|#|unnamed.*)$/i;

/** As a feature it would hide that several answers are about one item, and excuse an annotator's habits. */
const ANNOTATOR_NAME = /^(annotator|labell?er|labell?ed.?by)(.?(id|name))?$/i;

function hasIdName(name: string): boolean {
  return ID_NAME.test(name.replace(/([a-z])([A-Z])/g, "$1_$2"));
}

/**
 * Whole numbers that are named like an id and mostly differ, or that fill their range with far fewer repeats than
 * chance gives (the birthday bound). A measurement that merely has no repeats is neither.
 */
function isIdentifier(name: string, { areWhole, sample, min, max }: Extent, rows: number): boolean {
  if (!areWhole || max - min + 1 < sample.length / 4) return false;
  const isNamed = hasIdName(name);
  if (!isNamed && (max - min > 10 * rows || max - min + 1 < 0.9 * sample.length)) return false;
  const distinct = new Set<number>();
  let repeats = 0;
  for (const value of sample) {
    if (!distinct.has(value)) distinct.add(value);
    else if (++repeats > sample.length * (isNamed ? 0.75 : 0.1)) return false;
  }
  const repeatsByChance = sample.length ** 2 / (2 * (Math.max(...sample) - Math.min(...sample) + 1));
  const counts = sample.every((value, at) => value === sample[0] + at);
  return isNamed || counts || (repeatsByChance >= 8 && repeats <= repeatsByChance / 6);
}

/** Dates become days since the first. */
export function chooseDate({ name, others }: ColumnSurvey, rows: number, tableOrder?: DateOrder): Choice {
  const { dates, dateOrders } = others;
  const shown = (["dmy", "mdy"] as const).filter((order) => dateOrders.has(order));
  const order = shown.length === 1 ? shown[0] : tableOrder;
  const ambiguous = dateOrders.get("either");
  if (ambiguous && !order) throw ambiguousDate(name, ambiguous);
  // The survey read ambiguous dates day first; the year is the same either way.
  const offset = Date.UTC(new Date(dates.min).getUTCFullYear(), 0, 1);
  const latest = Date.UTC(new Date(dates.max).getUTCFullYear() + 1, 0, 1);
  const column: Column = { kind: "date", name, offset, latest, scale: 1 / DAY, ...(order && { order }) };
  return { name, column, objection: dates.min === dates.max && dates.count >= rows ? CONSTANT : undefined };
}

export function chooseVector({ name, others }: ColumnSurvey): Choice {
  const lengths = [...others.vectorLengths].sort((a, b) => b[1] - a[1]);
  const [length, count] = lengths[0];
  if (count < 0.9 * lengths.reduce((sum, entry) => sum + entry[1], 0)) {
    return { name, objection: "lists of differing lengths" };
  }
  return { name, column: { kind: "vector", name, length } };
}

/** Words and truth values fold their letter case. Short codes, such as the genotypes `Aa` and `aa`, keep it. */
function levelKey(text: string): string {
  return text.length <= 2 ? text : foldValue(text);
}

export function chooseCategory(name: string, tally: Tally, rows: number): Choice {
  const spellings = [...tally.counts.values()].filter(({ text }) => !isGap(text));
  const groups = groupSpellings(spellings, (text) => levelKey(withoutZeroFraction(text)))
    .map((group) => ({ text: group[0].text, count: totalCount(group) }))
    .sort((a, b) => b.count - a.count || byName(a.text, b.text));
  if (groups.length === 0) return { name, objection: "empty" };
  const hasOther = groups.length > LIMITS.levels || tally.overflow.count > 0;
  const listed = hasOther ? groups.slice(0, LIMITS.levels - 1) : groups;
  const levels = listed.map(({ text }) => text).sort(byName);
  const column: Column = hasOther
    ? { kind: "category", name, levels: [...levels, OTHER], hasOther }
    : { kind: "category", name, levels };
  const filled = totalCount(groups) + tally.overflow.count;
  if (groups.length === 1 && filled >= rows) return { name, column, objection: CONSTANT };
  if (ANNOTATOR_NAME.test(name)) return { name, column, objection: "it names who gave the label (see --annotator)" };
  const alone = groups.filter(({ count }) => count === 1).length + tally.overflow.count;
  const isProse =
    spellings.filter(({ text }) => /(\S+\s+){4}\S/.test(text.slice(0, 200))).length > spellings.length / 2;
  const isScattered = alone > filled / 2 || (hasOther && totalCount(listed) < 0.05 * filled);
  const isKey = (isProse || hasIdName(name)) && groups.length > filled / 4 && groups.length > 20;
  if (groups.length < 10 || !(isScattered || isKey)) return { name, column };
  return { name, column, objection: isProse ? "free text" : "an id or text that seldom repeats" };
}
