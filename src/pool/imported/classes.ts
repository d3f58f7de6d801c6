import { didYouMean, InputError } from "../../core/errors.js";
import { quoted, quotedList } from "../../data/cells/text.js";
import { createVocabulary } from "../../data/cells/vocabulary.js";

const isCode = (label: string) => /^\d+$/.test(label);

/** The entries of `--model-classes`: one with commas between the names, or a name each. */
export function listedClasses(entries: string[]): string[] {
  return entries.length === 1 ? entries[0].split(",") : entries;
}

/**
 * For each of a model's labels, the pool's class or −1. Codes are never guessed at: a wrong guess would make a member that
 * is confidently wrong.
 */
export function matchClasses(
  labels: string[],
  given: string[] | undefined,
  classes: string[],
): { classOf: Int32Array; notices: string[] } {
  const names = given ? rename(labels, given) : labels;
  const codeOf = createVocabulary(classes);
  const classOf = Int32Array.from(names, (name) => Math.max(-1, codeOf(name)));
  const strangers = names.filter((_, place) => classOf[place] < 0);
  if (strangers.length === 0) return { classOf, notices: [] };
  if (names.length - strangers.length < 2 || (!given && labels.every(isCode))) {
    throw new InputError(
      `its classes are ${quotedList(names)}, and the table's are ${quotedList(classes)}. ` +
        "Give the table's names for them, in the model's order, with --model-classes",
    );
  }
  const notice = `the table has no class ${quotedList(strangers)}, so what it says of that is set aside.`;
  return { classOf, notices: [notice + didYouMean(strangers[0], classes)] };
}

function rename(labels: string[], given: string[]): string[] {
  if (labels.every((label) => isCode(label) && Number(label) < given.length))
    return labels.map((label) => given[Number(label)]);
  if (labels.length === given.length) return given;
  throw new InputError(
    `it has ${labels.length} classes, ${quotedList(labels)}, and --model-classes names ${given.length}`,
  );
}

/** The two classes of a field of one number: the other, then the one that the number is the chance of. */
export function classesOfChance(given: string[] | undefined, classes: string[]): string[] {
  if (classes.length !== 2) throw new InputError(`one number cannot give the chances of ${classes.length} classes`);
  const codeOf = createVocabulary(classes);
  const positive = given ? codeOf(given[given.length - 1]) : -1;
  if (positive >= 0) return [classes[1 - positive], classes[positive]];
  if (!given && /^(0 1|false true)$/i.test(classes.join(" "))) return classes;
  throw new InputError(
    `say with --model-classes whether it is the chance of ${quoted(classes[0])} or of ${quoted(classes[1])}`,
  );
}
