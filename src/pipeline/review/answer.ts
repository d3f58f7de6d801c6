import { InputError } from "../../core/errors.js";
import { cellText, foldValue, isGap, quoted } from "../../data/cells/text.js";

/** The columns of a review sheet, which are also the fields of an answer and of a reviewed record on Kafka. */
export const REVIEW_COLUMNS = {
  id: "sieve_id",
  outcome: "sieve_outcome",
  given: "sieve_given",
  suggested: "sieve_suggested",
  /** The share that a passed record was sampled at. */
  share: "sieve_review_share",
  /** The right label. */
  answer: "sieve_answer",
  /** Whether the given label is wrong: for a reviewer who cannot name the right one, or who names a new one. */
  wrong: "sieve_wrong",
} as const;

/** What a person said of one record. It has at least one of `label`, `gapWord` and `isWrong`. */
export interface Answer {
  label?: string;
  /** A word such as `NA`, which is no answer unless a class has that name: see `settleAnswer`. */
  gapWord?: string;
  isWrong?: boolean;
  /** Where it was read: a file's row or a topic's offset. */
  origin: string;
}

/** An answer, with the id of the verdict that it is on. */
export type IdentifiedAnswer = [id: string, answer: Answer];

const YES = new Set(["yes", "y", "true", "1", "x", "wrong"]);
const NO = new Set(["no", "n", "false", "0", "right"]);

/** Undefined if both cells are empty. Throws an InputError if `wrong` is neither a yes nor a no. */
export function readAnswer(label: unknown, wrong: unknown, origin: string): Answer | undefined {
  const [labelText, wrongText] = [cellText(label).trim(), foldValue(cellText(wrong))];
  const [hasLabel, hasWrong] = [!isGap(labelText), !isGap(wrongText)];
  if (hasWrong && !YES.has(wrongText) && !NO.has(wrongText)) {
    throw new InputError(`${origin}: ${REVIEW_COLUMNS.wrong} is ${quoted(cellText(wrong))}. Write yes or no.`);
  }
  // R writes NA in every empty cell, so the same word in both columns is no answer.
  const gapWord = hasLabel || ["", "?", wrongText].includes(foldValue(labelText)) ? undefined : labelText;
  if (!hasLabel && !hasWrong && !gapWord) return undefined;
  return {
    label: hasLabel ? labelText : undefined,
    gapWord,
    isWrong: hasWrong ? YES.has(wrongText) : undefined,
    origin,
  };
}

/** Takes a gap word as the label if a class has that name. Undefined if the answer then says nothing. */
export function settleAnswer({ gapWord, ...answer }: Answer, isClass: (name: string) => boolean): Answer | undefined {
  if (gapWord && isClass(gapWord)) return { ...answer, label: gapWord };
  return answer.label === undefined && answer.isWrong === undefined ? undefined : answer;
}
