import { InputError } from "../../core/errors.js";
import { quotedList } from "../../data/cells/text.js";
import { createVocabulary } from "../../data/cells/vocabulary.js";
import type { Profile } from "../../pool/types.js";

/** A profile's transition matrix over a table's classes, matched by name. */
export function transitionFor(
  { encoding, calibration }: Pick<Profile, "encoding" | "calibration">,
  classes: string[],
): Float64Array {
  const known = classes.map(createVocabulary(encoding.classes));
  const strangers = classes.filter((_, label) => known[label] < 0);
  if (strangers.length > 0) {
    throw new InputError(
      `The pool knows nothing of the ${strangers.length === 1 ? "class" : "classes"} ${quotedList(strangers)}. ` +
        "Without --pool the matrix is estimated from the table itself.",
    );
  }
  const size = encoding.classes.length;
  return Float64Array.from(known.flatMap((from) => known.map((to) => calibration.transition[from * size + to])));
}
