import { InputError } from "../../core/errors.js";

/** Refuses a saved model. `fault` completes the sentence "Cannot import FILE: …". */
export function demand(holds: boolean, fault: string): asserts holds {
  if (!holds) throw new InputError(fault);
}

export function isPlace(value: unknown): value is number {
  return Number.isInteger(value) && (value as number) >= 0;
}
