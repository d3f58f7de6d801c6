import type { Profile } from "../pool/types.js";
import { counted, listed, percent } from "./numbers.js";

/** What a pool cannot judge: its rare classes, or everything if it has no skill. */
export function profileNotices({ encoding, classCounts, rareClasses, hasSkill, accuracy }: Profile): string[] {
  const notices: string[] = [];
  const rare = encoding.classes.flatMap((name, code) =>
    rareClasses[code] ? `${JSON.stringify(name)} (${counted(classCounts[code], "row")})` : [],
  );
  if (rare.length > 0) {
    notices.push(`Too few rows to learn from, so rows with these labels are unjudged: ${listed(rare, 20)}.`);
  }
  if (!hasSkill) {
    notices.push(
      `The pool has no skill: the features tell no more about ${JSON.stringify(encoding.label)} than the class sizes ` +
        `do (held-out accuracy ${percent(accuracy)}). The auto rule flags nothing, and a vote rule's flags mean nothing.`,
    );
  }
  return notices;
}
