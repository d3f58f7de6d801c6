import { InputError } from "../../core/errors.js";
import { LIMITS } from "../../core/limits.js";
import { foldValue, isGap, quoted, quotedList, withoutZeroFraction } from "../cells/text.js";
import { byName } from "../cells/vocabulary.js";
import { groupSpellings, type Spelling, type Tally, totalCount } from "./tally.js";

/** Each class is named by its commonest spelling. With `exactLabels`, only empty and null labels are gaps. */
export function chooseClasses(
  label: string,
  tally: Tally,
  exactLabels: boolean,
): { classes: string[]; notices: string[] } {
  const spellings = [...tally.counts.values()].filter(({ text }) => !/^(null)?$/i.test(text));
  const words = spellings.filter(({ text }) => !isGap(text));
  const gaps = exactLabels ? [] : spellings.filter(({ text }) => isGap(text) && !belongsAmong(text, words));
  const named = spellings.filter((spelling) => !gaps.includes(spelling));
  const groups = groupSpellings(named, exactLabels ? withoutZeroFraction : foldValue);
  refuseUnusable(label, groups, tally.overflow.count > 0);
  const notices = groups
    .filter((group) => new Set(group.map(({ text }) => withoutZeroFraction(text))).size > 1)
    .map(
      (group) =>
        `The labels ${quotedList(group.map(({ text }) => text))} differ only by case, spaces or a full stop, and are taken as one ` +
        "class. --exact-labels keeps them apart.",
    );
  if (gaps.length > 0) {
    const texts = quotedList(gaps.map(({ text }) => text));
    notices.push(`The label ${texts} is taken as a gap. --exact-labels makes it a class.`);
  }
  return { classes: groups.map((group) => group[0].text).sort(byName), notices };
}

/** `NA` beside `EU` and `AS` is a region, `Na` beside `Cl` an element, and `?` beside `!` a mark. */
function belongsAmong(gapWord: string, words: Spelling[]): boolean {
  if (words.length < 2) return false;
  const areAll = (pattern: RegExp) => words.every(({ text }) => pattern.test(text));
  if (gapWord === "NA") return areAll(/^[A-Z]{2}$/) && !words.some(({ text }) => text === "OK");
  if (gapWord === "Na") return areAll(/^[A-Z][a-z]?$/);
  return gapWord === "?" && areAll(/^[.,!;:]$/);
}

function refuseUnusable(label: string, groups: Spelling[][], hasMore: boolean): void {
  const column = `The label column ${quoted(label)}`;
  const rows = totalCount(groups.flat());
  if (rows === 0) throw new InputError(`${column} is empty in every row.`);
  if (hasMore || groups.length > LIMITS.classes) {
    throw new InputError(
      `${column} has more than ${LIMITS.classes} different values, the limit of classes. ` +
        "Is it a measurement or an id?",
    );
  }
  refuseTooFewRows(rows, "a label");
  if (groups.length === 1) {
    throw new InputError(`${column} has only one class, ${quoted(groups[0][0].text)}. At least two are needed.`);
  }
  if (groups.length > rows / 2) {
    throw new InputError(
      `${column} has ${groups.length} classes in ${rows} rows, too many to learn. Is it a measurement or an id?`,
    );
  }
}

export function refuseTooFewRows(rows: number, having: string): void {
  if (rows >= LIMITS.fewestTrainingRows) return;
  throw new InputError(`Too few rows: ${rows} have ${having}, and at least ${LIMITS.fewestTrainingRows} are needed.`);
}
